#include "base/blocks.h"

#include "base/checked.h"
#include "base/slice.h"

static void start(blocks *b, uint32_t rank, const tenlode_range *slice)
{
    b->rank = rank;
    b->is_done = slice_count(rank, slice) == 0;
    b->largest = 1;
    for (uint32_t axis = 0; axis < rank; axis++) {
        b->whole[axis] = slice[axis];
        b->position[axis] = 0;
        b->extent[axis] = 1;
    }
}

/* How many of a range's indices one chunk holds. */
static uint64_t per_chunk(const tenlode_range *range, const uint64_t *chunk, uint32_t axis)
{
    return chunk ? min_u64(max_u64(chunk[axis] / range->step, 1), range->count) : 1;
}

/* Widens the block from the last axis on, until one of them does not fit whole. */
static void widen(blocks *b, const uint64_t *chunk, uint64_t limit)
{
    for (uint32_t axis = b->rank; axis-- > 0;) {
        const uint64_t others = b->largest / b->extent[axis];
        const uint64_t unit = per_chunk(&b->whole[axis], chunk, axis);
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no axis is empty here */
        uint64_t extent = max_u64(limit / others, b->extent[axis]);
        if (extent >= b->whole[axis].count)
            extent = b->whole[axis].count;
        else if (extent > unit)
            extent -= extent % unit;
        b->extent[axis] = extent;
        b->largest = others * extent;
        if (extent < b->whole[axis].count)
            return;
    }
}

void blocks_in_order(blocks *b, uint32_t rank, const tenlode_range *slice, const uint64_t *chunk,
                     uint64_t limit)
{
    start(b, rank, slice);
    if (!b->is_done)
        widen(b, chunk, limit);
}

void blocks_by_chunk(blocks *b, uint32_t rank, const tenlode_range *slice, const uint64_t *chunk,
                     uint64_t limit)
{
    start(b, rank, slice);
    if (b->is_done)
        return;
    for (uint32_t axis = 0; axis < rank; axis++) {
        b->extent[axis] = per_chunk(&slice[axis], chunk, axis);
        b->largest *= b->extent[axis];
    }
    widen(b, chunk, limit);
}

void blocks_rewind(blocks *b)
{
    b->is_done = false;
    for (uint32_t axis = 0; axis < b->rank; axis++)
        b->position[axis] = 0;
}

uint64_t blocks_next(blocks *b, tenlode_range *block)
{
    if (b->is_done)
        return 0;
    for (uint32_t axis = 0; axis < b->rank; axis++) {
        const tenlode_range *whole = &b->whole[axis];
        const uint64_t count = min_u64(b->extent[axis], whole->count - b->position[axis]);
        block[axis] =
            (tenlode_range){whole->start + b->position[axis] * whole->step, count, whole->step};
    }
    b->is_done = true;
    for (uint32_t axis = b->rank; b->is_done && axis-- > 0;) {
        b->position[axis] += block[axis].count;
        b->is_done = b->position[axis] == b->whole[axis].count;
        if (b->is_done)
            b->position[axis] = 0;
    }
    return slice_count(b->rank, block);
}
