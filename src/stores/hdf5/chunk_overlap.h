/* The part of one chunk that a slice takes, and where in the slice it goes. */
#ifndef TENLODE_STORES_HDF5_CHUNK_OVERLAP_H
#define TENLODE_STORES_HDF5_CHUNK_OVERLAP_H

#include "stores/store.h"

/* Runs of `length` elements, `stride` apart in the chunk and next to each other in the slice. */
typedef struct chunk_overlap {
    uint64_t first; /* the first and last elements taken, counted in the chunk */
    uint64_t last;
    uint64_t index; /* of the first, counted in the slice */
    uint64_t length;
    uint64_t stride;
    bool is_whole; /* nothing of the chunk is left for another slice */
    uint32_t rank; /* of the axes that tell runs apart, innermost first */
    uint64_t counts[TENLODE_MAX_RANK];
    uint64_t chunk_jumps[TENLODE_MAX_RANK];
    uint64_t slice_jumps[TENLODE_MAX_RANK];
} chunk_overlap;

/* The slice touches the chunk at `cell`. */
void chunk_overlap_init(chunk_overlap *overlap, const store_value *value,
                        const tenlode_range *slice, const uint64_t *cell);

/* `first` points to the first element taken. With a `pitch` of 0 it stands for all of them. */
void chunk_overlap_deliver(const chunk_overlap *overlap, const uint8_t *first, size_t pitch,
                           store_sink *sink);

#endif
