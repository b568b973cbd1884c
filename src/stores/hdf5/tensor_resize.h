/* Changes to a tensor that go through its chunk index. */
#ifndef TENLODE_STORES_HDF5_TENSOR_RESIZE_H
#define TENLODE_STORES_HDF5_TENSOR_RESIZE_H

#include "stores/hdf5/open_tensor.h"

/* Refuses to move an edge from, or to, the inside of a stored chunk: see chunks_check_lossless().
 */
TENLODE_NODISCARD tenlode_status chunks_check_lossless_resize(hdf5_store *h, open_tensor *t,
                                                              const uint64_t *shape,
                                                              tenlode_error *err);

TENLODE_NODISCARD tenlode_status chunks_resize(hdf5_store *h, open_tensor *t, const uint64_t *shape,
                                               tenlode_error *err);

/*
 * A tensor may leave the chunks on its edges unfiltered, which only its shape then tells. This
 * gives them skip masks instead, so that they are like all others whatever the shape becomes.
 */
TENLODE_NODISCARD tenlode_status chunks_mark_edges(hdf5_store *h, open_tensor *t,
                                                   tenlode_error *err);

/* Releases all chunks, what their handles lead to, and the index. */
TENLODE_NODISCARD tenlode_status chunks_release(hdf5_store *h, open_tensor *t, tenlode_error *err);

#endif
