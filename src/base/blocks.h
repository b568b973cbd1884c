/* Cuts a slice into blocks of bounded size, for streaming a tensor larger than memory. */
#ifndef TENLODE_BASE_BLOCKS_H
#define TENLODE_BASE_BLOCKS_H

#include <stdbool.h>

#include "tenlode/tenlode.h"

typedef struct blocks {
    uint32_t rank;
    bool is_done;
    uint64_t largest; /* elements of the largest block */
    tenlode_range whole[TENLODE_MAX_RANK];
    uint64_t extent[TENLODE_MAX_RANK];
    uint64_t position[TENLODE_MAX_RANK];
} blocks;

/*
 * Blocks of at most `limit` elements that follow one another in row-major order. They end on chunk
 * borders where that fits the limit. `slice` is settled; `chunk` may be NULL.
 */
void blocks_in_order(blocks *b, uint32_t rank, const tenlode_range *slice, const uint64_t *chunk,
                     uint64_t limit);

/* Blocks of whole chunks, so that each is decoded once: at most `limit` elements, or one chunk. */
void blocks_by_chunk(blocks *b, uint32_t rank, const tenlode_range *slice, const uint64_t *chunk,
                     uint64_t limit);

/* The elements of a slice that one chunk holds. */
uint64_t blocks_grain_count(uint32_t rank, const tenlode_range *slice, const uint64_t *chunk);

/* Narrows the extents of a dense array, with elements of `size` bytes, to those of one page. */
void blocks_narrow_to_run(uint32_t rank, uint64_t *extent, uint64_t size, bool is_column_major);

/*
 * The largest box of at most `limit` elements that follows the first `done` of `box` in row-major
 * order, and its number of elements.
 */
uint64_t blocks_part_from(uint32_t rank, const tenlode_range *box, uint64_t done, uint64_t limit,
                          tenlode_range *part);

/* Starts a slice that is not empty again. */
void blocks_rewind(blocks *b);

/* Gives the next block's `rank` ranges and its number of elements, which is 0 at the end. */
uint64_t blocks_next(blocks *b, tenlode_range *block);

#endif
