#include "base/blocks.h"

#include "base/checked.h"
#include "base/slice.h"

/* From here on, one read costs little more than its bytes. */
#define RUN_BYTES 4096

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

uint64_t blocks_grain_count(uint32_t rank, const tenlode_range *slice, const uint64_t *chunk)
{
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < rank; axis++)
        count *= per_chunk(&slice[axis], chunk, axis);
    return count;
}

void blocks_narrow_to_run(uint32_t rank, uint64_t *extent, uint64_t size, bool is_column_major)
{
    uint64_t wanted = ceil_div(RUN_BYTES, size);
    for (uint32_t i = 0; i < rank; i++) {
        uint64_t *own = &extent[is_column_major ? i : rank - 1 - i];
        *own = max_u64(min_u64(*own, wanted), 1);
        wanted = ceil_div(wanted, *own);
    }
}

uint64_t blocks_part_from(uint32_t rank, const tenlode_range *box, uint64_t done, uint64_t limit,
                          tenlode_range *part)
{
    uint64_t count = 1;
    bool is_whole = true; /* on the later axes */
    for (uint32_t axis = rank; axis-- > 0; done /= box[axis].count) {
        const uint64_t position = done % box[axis].count;
        const uint64_t extent = is_whole ? min_u64(limit / count, box[axis].count - position) : 1;
        part[axis] =
            (tenlode_range){box[axis].start + position * box[axis].step, extent, box[axis].step};
        is_whole &= extent == box[axis].count;
        count *= extent;
    }
    return count;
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
