/* What the files that change a tensor share. Elements here are as the file stores them. */
#ifndef TENLODE_STORES_HDF5_OPEN_TENSOR_H
#define TENLODE_STORES_HDF5_OPEN_TENSOR_H

#include "stores/hdf5/chunk_overlap.h"
#include "stores/hdf5/format/fill_value.h"
#include "stores/hdf5/state.h"

typedef struct open_tensor {
    chunk_link chunks; /* comes first, so that a chunk's `owner` is its tensor */
    stored_tensor stored;
    fill_rules rules;
    buffer fill; /* one element, or empty for zeros */
    arena memory;
    bool has_handles;
    bool is_lossy;    /* its filters round */
    bool is_writable; /* the checks before a first change have passed */
    bool is_reshaped; /* since the last flush */
    bool is_half_changed;
    bool may_have_deferred;
    data_layout flushed;
    uint32_t compact_at;   /* where the elements are in the layout message */
    uint64_t filled;       /* contiguous storage holds no old bytes below this element */
    uint64_t last_written; /* likewise the first element of the last write */
    bool is_hopping;       /* that write was small, and far from the one before it */
    uint64_t stored_rows;  /* the index has no chunk from this cell of the first axis on */
    store_value value;     /* a contiguous one has bands of its storage as `chunk` */
} open_tensor;

/* Where the elements of a slice come from. A `pitch` of 0 repeats the first. */
typedef struct element_source {
    const uint8_t *bytes;
    size_t pitch;
} element_source;

static inline open_tensor *tensor_of_chunk(const cached_chunk *chunk)
{
    return (open_tensor *)chunk->owner;
}

/* Whether its elements can be changed where they are stored. */
static inline bool chunk_is_plain_in_file(const cached_chunk *chunk)
{
    return tensor_of_chunk(chunk)->value.filter_count == 0 &&
           chunk->place.address != HDF5_UNDEFINED;
}

#endif
