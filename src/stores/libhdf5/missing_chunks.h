/* Stores a tensor's missing chunks before a write, where libhdf5 would get them wrong. */
#ifndef TENLODE_STORES_LIBHDF5_MISSING_CHUNKS_H
#define TENLODE_STORES_LIBHDF5_MISSING_CHUNKS_H

#include "stores/libhdf5/session.h"

/* Leaves *out alone unless the tensor has a fill value of its own. */
TENLODE_NODISCARD tenlode_status h5_get_fill(h5_store *s, const h5_target *target, const void **out,
                                             tenlode_error *err);

/* libhdf5 writes part of a new chunk that is too large for its cache among whatever was there. */
TENLODE_NODISCARD tenlode_status h5_clear_large_chunks(h5_store *s, const h5_target *target,
                                                       const tenlode_range *slice,
                                                       tenlode_error *err);

/*
 * A tensor that was made without MPI may lack chunks. Unless it has filters, parallel HDF5 would
 * give the ranks' chunks all the same space. So all ranks first store the same ones.
 */
TENLODE_NODISCARD tenlode_status h5_give_chunks_space(h5_store *s, const h5_target *target,
                                                      const tenlode_range *slice,
                                                      tenlode_error *err);

#endif
