/* Describes and reads the current value. */
#ifndef TENLODE_STORES_HDF5_TENSOR_READ_H
#define TENLODE_STORES_HDF5_TENSOR_READ_H

#include "stores/hdf5/state.h"

/* These two fill in `current.value` from `header`. */
TENLODE_NODISCARD tenlode_status hdf5_describe_type(hdf5_store *h, tenlode_error *err);
TENLODE_NODISCARD tenlode_status hdf5_describe_tensor(hdf5_store *h, tenlode_error *err);

/* The operations of store.h. */
tenlode_status hdf5_read(store *s, const tenlode_range *slice, store_sink *sink,
                         tenlode_error *err);
tenlode_status hdf5_boxes(store *s, store_box_visitor *visit, void *context, tenlode_error *err);
tenlode_status hdf5_fill(store *s, const void **element, tenlode_error *err);
tenlode_status hdf5_chunks(store *s, store_chunk_visitor *visit, void *context, tenlode_error *err);
tenlode_status hdf5_storage(store *s, bool measure, tenlode_storage *storage, tenlode_error *err);

/* Drops what is remembered of chunks, for a reader that moves on to another commit. */
void tensors_forget(hdf5_store *h);

void tensors_free(hdf5_store *h);

#endif
