/* Writes a slice of a tensor, chunk by chunk or band by band. */
#ifndef TENLODE_STORES_HDF5_CHUNK_WRITER_H
#define TENLODE_STORES_HDF5_CHUNK_WRITER_H

#include "stores/hdf5/open_tensor.h"

/*
 * Refuses a slice that takes a part of a stored chunk, for a tensor that `is_lossy`: the rest of
 * that chunk would be rounded a second time. With `is_any`, a whole chunk is refused too.
 */
TENLODE_NODISCARD tenlode_status chunks_check_lossless(hdf5_store *h, open_tensor *t,
                                                       const tenlode_range *slice, bool is_any,
                                                       tenlode_error *err);

/* Whether a write has many short runs, so that it had better wait for others in the cache. */
bool write_is_scattered(const open_tensor *t, const chunk_overlap *overlap);

/* `slice` is never NULL. */
TENLODE_NODISCARD tenlode_status chunks_write(hdf5_store *h, open_tensor *t,
                                              const tenlode_range *slice, element_source from,
                                              tenlode_error *err);

/* Writes the part of a slice that lies in one chunk. */
TENLODE_NODISCARD tenlode_status chunk_write(hdf5_store *h, open_tensor *t, const uint64_t *cell,
                                             const tenlode_range *slice, element_source from,
                                             tenlode_error *err);

#endif
