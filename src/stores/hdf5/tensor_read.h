/* Describes and reads the current value. */
#ifndef TENLODE_STORES_HDF5_TENSOR_READ_H
#define TENLODE_STORES_HDF5_TENSOR_READ_H

#include "stores/hdf5/open_tensor.h"

/* A clone shares the chunk cache of its `origin`. Without one, 0 is the default budget. */
void tensors_init(hdf5_store *h, const hdf5_store *origin, uint64_t cache_memory);

/* Describes the tensor of any header, in a value that is all zeros up to its `shape`. */
TENLODE_NODISCARD tenlode_status tensor_decode(hdf5_store *h, const object_header *header,
                                               store_value *value, stored_tensor *tensor,
                                               tenlode_error *err);

/* Where the elements of the current tensor are, unless it is compact. */
static inline const stored_tensor *current_tensor(const hdf5_store *h)
{
    return h->open ? &h->open->stored : &h->tensor;
}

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

/* Drops what is remembered of chunks, once the file may change. */
void tensors_forget(hdf5_store *h);

void tensors_free(hdf5_store *h);

/* Whether all that it owns, beside its header and attributes, is at most one run of elements. */
static inline bool tensor_is_plain(const store_value *value)
{
    return (value->layout == TENLODE_LAYOUT_COMPACT ||
            value->layout == TENLODE_LAYOUT_CONTIGUOUS) &&
           !type_has_handles(value->type) && !value->is_external;
}

#endif
