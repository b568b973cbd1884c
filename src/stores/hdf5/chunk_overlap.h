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
    uint64_t taken; /* elements */
    uint64_t left;  /* those within the shape that are not taken */
    uint32_t rank;  /* of the axes that tell runs apart, innermost first */
    uint64_t counts[TENLODE_MAX_RANK];
    uint64_t chunk_jumps[TENLODE_MAX_RANK];
    uint64_t slice_jumps[TENLODE_MAX_RANK];
    /* On each axis of the chunk: the first index taken, and how many lie from it to the last. */
    uint64_t offsets[TENLODE_MAX_RANK];
    uint64_t spans[TENLODE_MAX_RANK];
} chunk_overlap;

/* All that a chunk has at `count` indices of one axis. */
typedef struct chunk_part {
    uint32_t axis;
    uint32_t from;
    uint32_t count;
} chunk_part;

/* The slice touches the chunk at `cell`. With NULL, the whole tensor stands for the chunk. */
void chunk_overlap_init(chunk_overlap *overlap, const store_value *value,
                        const tenlode_range *slice, const uint64_t *cell);

/* Likewise for a dense copy of a part of the chunk, which has all that the slice takes. */
void chunk_overlap_init_part(chunk_overlap *overlap, const store_value *value,
                             const tenlode_range *slice, const uint64_t *cell, chunk_part part);

/* The number of stretches of elements that are neighbours in the chunk. */
static inline uint64_t chunk_overlap_runs(const chunk_overlap *overlap)
{
    if (overlap->stride > 1)
        return overlap->taken;
    return overlap->rank ? overlap->taken / overlap->length : 1;
}

/* `first` points to the first element taken. With a `pitch` of 0 it stands for all of them. */
void chunk_overlap_deliver(const chunk_overlap *overlap, const uint8_t *first, size_t pitch,
                           store_sink *sink);

/* Receives where a run starts in the chunk and in the slice, counted in elements. */
typedef tenlode_status run_visitor(void *context, uint64_t first, uint64_t index,
                                   tenlode_error *err);

TENLODE_NODISCARD tenlode_status chunk_overlap_visit(const chunk_overlap *overlap,
                                                     run_visitor *visit, void *context,
                                                     tenlode_error *err);

/* Copies `count` elements of `size` bytes, which lie the given numbers of bytes apart. */
void copy_spaced(uint8_t *dst, size_t dst_stride, const uint8_t *src, size_t src_stride,
                 size_t size, uint64_t count);

/* The reverse of delivering: `elements` are those of the whole slice, and `pitch` is as above. */
void chunk_overlap_put(const chunk_overlap *overlap, uint8_t *chunk, size_t size,
                       const uint8_t *elements, size_t pitch);

/* Whether that would change nothing. It only knows for runs without a stride. */
bool chunk_overlap_holds(const chunk_overlap *overlap, const uint8_t *chunk, size_t size,
                         const uint8_t *elements);

#endif
