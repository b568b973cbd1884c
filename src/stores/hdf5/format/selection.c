#include "stores/hdf5/format/selection.h"

#include "base/checked.h"
#include "base/error.h"

enum { SELECT_NONE = 0, SELECT_POINTS = 1, SELECT_SLABS = 2, SELECT_ALL = 3 };
enum { SLABS_ARE_REGULAR = 1 };

/* One slab of more blocks than this is not written as a list. */
#define MOST_LISTED_BLOCKS 1024

/* ---- Decoding -------------------------------------------------------------------------------- */

static tenlode_status error_selection(tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_CORRUPT, "damaged selection");
}

static uint64_t take_extent(cursor *c, unsigned width)
{
    const uint64_t value = cursor_uint(c, width);
    return value == UINT64_MAX >> (64 - 8 * width) ? TENLODE_UNLIMITED : value;
}

/* Makes one slab of single blocks that are a grid in row-major order. */
static void join_grid(tenlode_span *blocks, tenlode_region *region)
{
    const uint32_t rank = region->rank;
    tenlode_span grid[TENLODE_MAX_RANK];
    uint64_t period = 1;

    for (uint32_t axis = rank; axis-- > 0; period *= grid[axis].count) {
        tenlode_span *span = &grid[axis];
        *span = blocks[axis];
        for (uint64_t i = period; i < region->count; i += period, span->count++) {
            const uint64_t start = blocks[i * rank + axis].start;
            if (start <= span->start)
                break;
            if (span->count == 1)
                span->stride = start - span->start;
        }
        if (span->count > 1 && span->stride < span->block)
            return;
    }
    if (period != region->count)
        return;
    for (uint64_t i = 0; i < region->count; i++) {
        uint64_t rest = i;
        for (uint32_t axis = rank; axis-- > 0; rest /= grid[axis].count) {
            const tenlode_span *block = &blocks[i * rank + axis], *span = &grid[axis];
            if (block->block != span->block ||
                block->start != span->start + rest % span->count * span->stride)
                return;
        }
    }
    memcpy(blocks, grid, rank * sizeof *grid);
    region->count = 1;
}

static tenlode_status decode_slabs(cursor *c, unsigned width, bool is_regular, arena *memory,
                                   tenlode_region *region, tenlode_error *err)
{
    const uint32_t rank = region->rank;
    tenlode_span *spans = arena_alloc(memory, region->count * rank * sizeof *spans);
    if (!(region->spans = spans))
        return error_memory(err);

    if (is_regular) {
        for (uint32_t axis = 0; axis < rank; axis++) {
            spans[axis].start = cursor_uint(c, width);
            spans[axis].stride = cursor_uint(c, width);
            spans[axis].count = take_extent(c, width);
            spans[axis].block = take_extent(c, width);
        }
        return TENLODE_OK;
    }
    for (tenlode_span *block = spans; block < spans + region->count * rank; block += rank) {
        for (uint32_t axis = 0; axis < rank; axis++)
            block[axis] = (tenlode_span){cursor_uint(c, width), 1, 1, 0};
        for (uint32_t axis = 0; axis < rank; axis++) {
            const uint64_t last = cursor_uint(c, width);
            if (last < block[axis].start || last >= TENLODE_UNLIMITED - 1)
                return error_selection(err);
            block[axis].block = last - block[axis].start + 1;
        }
    }
    if (region->count > 1)
        join_grid(spans, region);
    return TENLODE_OK;
}

static tenlode_status decode_points(cursor *c, unsigned width, arena *memory,
                                    tenlode_region *region, tenlode_error *err)
{
    const uint64_t count = region->count * region->rank;
    uint64_t *points = arena_alloc(memory, count * sizeof *points);
    if (!(region->points = points))
        return error_memory(err);
    for (uint64_t i = 0; i < count; i++)
        points[i] = cursor_uint(c, width);
    return TENLODE_OK;
}

tenlode_status selection_decode(cursor *c, arena *memory, tenlode_region *region,
                                tenlode_error *err)
{
    const uint32_t kind = cursor_u32(c), version = cursor_u32(c);
    const bool is_slabs = kind == SELECT_SLABS, is_points = kind == SELECT_POINTS;
    unsigned flags = 0, width = 4;

    if (kind > SELECT_ALL || version == 0 || version > (is_slabs ? 3u : is_points ? 2u : 1u))
        return error_selection(err);
    if (version == 1) {
        cursor_skip(c, 8);
    } else if (is_slabs && version == 2) {
        flags = cursor_u8(c);
        width = 8;
        cursor_skip(c, 4);
    } else {
        flags = is_slabs ? cursor_u8(c) : 0;
        width = cursor_u8(c);
    }
    *region =
        (tenlode_region){.kind = kind == SELECT_ALL ? TENLODE_REGION_ALL : TENLODE_REGION_NONE};
    if (c->overrun || flags > SLABS_ARE_REGULAR || (width != 2 && width != 4 && width != 8))
        return error_selection(err);
    if (!is_slabs && !is_points)
        return TENLODE_OK;

    region->kind = is_slabs ? TENLODE_REGION_SLABS : TENLODE_REGION_POINTS;
    region->rank = cursor_u32(c);
    region->count = flags ? 1 : cursor_uint(c, width);
    const unsigned fields = flags ? 4 : is_slabs ? 2 : 1;
    if (c->overrun || region->rank == 0 || region->rank > TENLODE_MAX_RANK ||
        region->count > c->left / (region->rank * fields * width))
        return error_selection(err);
    TRY(is_slabs ? decode_slabs(c, width, flags, memory, region, err)
                 : decode_points(c, width, memory, region, err));
    if (region_check(region, region->rank, NULL, true, NULL) != TENLODE_OK)
        return error_selection(err);
    return TENLODE_OK;
}

/* ---- Encoding -------------------------------------------------------------------------------- */

static uint8_t *put(uint8_t *at, uint64_t value, unsigned width)
{
    store_le(at, value, width);
    return at + width;
}

/* UINT64_MAX if there are more, or if it is unlimited. */
static uint64_t count_blocks(const tenlode_span *slab, uint32_t rank)
{
    uint64_t blocks = 1;
    for (uint32_t axis = 0; axis < rank; axis++) {
        if (slab[axis].count == 0 || slab[axis].block == 0)
            return 0;
        const uint64_t count = slab[axis].stride == slab[axis].block ? 1 : slab[axis].count;
        if (span_is_unlimited(&slab[axis]) || !checked_mul(blocks, count, &blocks))
            blocks = UINT64_MAX;
    }
    return blocks;
}

static uint8_t *put_blocks(uint8_t *at, const tenlode_span *slab, uint32_t rank, unsigned width)
{
    const uint64_t blocks = count_blocks(slab, rank);
    for (uint64_t i = 0; i < blocks; i++, at += 2 * rank * width) {
        uint64_t rest = i;
        for (uint32_t axis = rank; axis-- > 0;) {
            tenlode_span span = slab[axis];
            if (span.stride == span.block)
                span = (tenlode_span){span.start, 1, 1, span.count * span.block};
            const uint64_t first = span.start + rest % span.count * span.stride;
            store_le(at + axis * width, first, width);
            store_le(at + (rank + axis) * width, first + span.block - 1, width);
            rest /= span.count;
        }
    }
    return at;
}

/* The points or blocks of a region, and whether 32 bits hold their indices. */
static uint64_t measure(const tenlode_region *region, bool *is_narrow)
{
    const uint32_t rank = region->rank;
    uint64_t count = region->kind == TENLODE_REGION_POINTS ? region->count : 0;

    for (uint64_t i = 0; i < count * rank; i++)
        *is_narrow &= region->points[i] <= UINT32_MAX;
    for (uint64_t i = 0; region->kind == TENLODE_REGION_SLABS && i < region->count; i++) {
        const tenlode_span *slab = &region->spans[i * rank];
        const uint64_t blocks = count_blocks(slab, rank);
        if (!checked_add(count, blocks, &count))
            return UINT64_MAX;
        for (uint32_t axis = 0; blocks && axis < rank; axis++)
            *is_narrow &= span_end(&slab[axis]) <= UINT32_MAX;
    }
    return count;
}

static tenlode_status encode_regular(const tenlode_region *region, buffer *out, tenlode_error *err)
{
    const uint32_t size = 4 + 32 * region->rank;
    uint8_t *at = buffer_extend(out, 13 + size);
    if (!at)
        return error_memory(err);
    at = put(put(put(at, SELECT_SLABS, 4), 2, 4), SLABS_ARE_REGULAR, 1);
    at = put(put(at, size, 4), region->rank, 4);
    for (const tenlode_span *span = region->spans; span < region->spans + region->rank; span++) {
        at = put(put(at, span->start, 8), max_u64(span->stride, 1), 8);
        at = put(put(at, span->count, 8), span->block, 8);
    }
    return TENLODE_OK;
}

tenlode_status selection_encode(const tenlode_region *region, buffer *out, tenlode_error *err)
{
    const bool is_slabs = region->kind == TENLODE_REGION_SLABS;
    const uint32_t rank = region->rank;
    bool is_narrow = true;
    const uint64_t count = measure(region, &is_narrow);
    if (is_slabs && region->count == 1 && (!is_narrow || count > MOST_LISTED_BLOCKS))
        return encode_regular(region, out, err);

    const unsigned width = is_narrow ? 4 : 8;
    uint64_t size;
    if (!checked_mul(count, (uint64_t)rank * width << is_slabs, &size) || size > TENLODE_MAX_STRING)
        return error_set(err, TENLODE_ERR_LIMIT, "the region has too many points or blocks");
    uint8_t *at = buffer_reserve(out, 24 + size) ? out->bytes + out->size : NULL;
    if (!at)
        return error_memory(err);

    if (count == 0) {
        at = put(at, region->kind == TENLODE_REGION_ALL ? SELECT_ALL : SELECT_NONE, 4);
        at = put(put(at, 1, 4), 0, 8);
    } else {
        at = put(at, is_slabs ? SELECT_SLABS : SELECT_POINTS, 4);
        if (is_narrow)
            at = put(put(put(at, 1, 4), 0, 4), 8 + size, 4);
        else
            at = put(is_slabs ? put(put(at, 3, 4), 0, 1) : put(at, 2, 4), width, 1);
        at = put(put(at, rank, 4), count, width);
        for (uint64_t i = 0; is_slabs && i < region->count; i++)
            at = put_blocks(at, &region->spans[i * rank], rank, width);
        for (uint64_t i = 0; !is_slabs && i < count * rank; i++)
            at = put(at, region->points[i], width);
    }
    out->size = (size_t)(at - out->bytes);
    return TENLODE_OK;
}
