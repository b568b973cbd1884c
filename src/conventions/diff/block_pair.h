/* Parts of two values of one shape, and where they lie in the whole. */
#ifndef TENLODE_DIFF_BLOCK_PAIR_H
#define TENLODE_DIFF_BLOCK_PAIR_H

#include <stdbool.h>
#include <stddef.h>

#include "base/checked.h"
#include "tenlode/tenlode.h"

/* The elements of one box of both values. */
typedef struct block_pair {
    const tenlode_range *box; /* NULL for the whole */
    uint32_t rank;
    const void *elements[2];
    uint64_t count;
    bool is_uniform; /* only the first element of each is given: all the others equal it */
} block_pair;

enum { BATCH = 512, LANES = 4 };

/* A loop that the compiler can make one vector instruction of, unless it unrolls it first. */
#define FOR_EACH_LANE(lane) _Pragma("GCC unroll 1") for (size_t lane = 0; (lane) < LANES; (lane)++)

/* Some of them as doubles. An error is 0 only between equal elements, and NaN beside a lone NaN. */
typedef struct batch {
    uint64_t first; /* within the block */
    size_t count;
    double values[2][BATCH];
    double errors[BATCH];
} batch;

/* The row-major index, in the whole value, of a block's element. */
static inline uint64_t block_index(const block_pair *block, const uint64_t *shape, uint64_t index)
{
    if (!block->box)
        return index;
    uint64_t whole = 0;
    uint64_t stride = 1;
    for (uint32_t axis = block->rank; axis-- > 0; stride *= shape[axis]) {
        whole += (block->box[axis].start + index % block->box[axis].count) * stride;
        index /= block->box[axis].count;
    }
    return whole;
}

/* A block consists of runs of this many elements, which are neighbours in the whole value too. */
static inline uint64_t block_run_length(const block_pair *block, const uint64_t *shape)
{
    uint64_t length = block->box ? 1 : block->count;
    for (uint32_t axis = block->rank; block->box && axis-- > 0;) {
        length *= block->box[axis].count;
        if (block->box[axis].count != shape[axis])
            break;
    }
    return length;
}

/* The distance between neighbours along `axis`. */
static inline uint64_t axis_stride(uint32_t rank, const uint64_t *shape, uint32_t axis)
{
    uint64_t stride = 1;
    while (++axis < rank)
        stride *= shape[axis];
    return stride;
}

/* An axis as users name it, where -1 is the last. Returns whether there is one. */
static inline bool axis_named(int32_t number, uint32_t rank, uint32_t *axis)
{
    *axis = (uint32_t)number + (number < 0 ? rank : 0);
    return *axis < rank;
}

#endif
