/* Writes a slice of a chunked tensor. */
#ifndef TENLODE_STORES_HDF5_CHUNK_WRITER_H
#define TENLODE_STORES_HDF5_CHUNK_WRITER_H

#include "stores/hdf5/open_tensor.h"

/* `slice` is never NULL. */
TENLODE_NODISCARD tenlode_status chunks_write(hdf5_store *h, open_tensor *t,
                                              const tenlode_range *slice, element_source from,
                                              tenlode_error *err);

/* Writes the part of a slice that lies in one chunk. */
TENLODE_NODISCARD tenlode_status chunk_write(hdf5_store *h, open_tensor *t, const uint64_t *cell,
                                             const tenlode_range *slice, element_source from,
                                             tenlode_error *err);

#endif
