#include "stores/adios2/box_set.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/slice.h"

#define RUN_LENGTH 256

uint64_t box_overlap(uint32_t rank, const tenlode_range *a, const tenlode_range *b)
{
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < rank && count; axis++) {
        const uint64_t start = max_u64(a[axis].start, b[axis].start);
        const uint64_t end = min_u64(a[axis].start + a[axis].count, b[axis].start + b[axis].count);
        count *= end > start ? end - start : 0;
    }
    return count;
}

void box_widen(uint32_t rank, tenlode_range *bound, const tenlode_range *box)
{
    for (uint32_t axis = 0; axis < rank; axis++) {
        const uint64_t end =
            max_u64(bound[axis].start + bound[axis].count, box[axis].start + box[axis].count);
        bound[axis].start = min_u64(bound[axis].start, box[axis].start);
        bound[axis].count = end - bound[axis].start;
    }
}

static tenlode_range *bound_of(const box_set *set, uint32_t rank, size_t index)
{
    return (tenlode_range *)(void *)set->bounds.bytes + index / RUN_LENGTH * rank;
}

size_t box_set_find(const box_set *set, uint32_t rank, const tenlode_range *box)
{
    for (size_t first = 0; first < set->count; first += RUN_LENGTH) {
        if (set->count > 1 && !box_overlap(rank, bound_of(set, rank, first), box))
            continue;
        for (size_t i = first; i < min_u64(set->count, first + RUN_LENGTH); i++) {
            if (box_overlap(rank, box_set_get(set, rank, i), box))
                return i;
        }
    }
    return set->count;
}

tenlode_status box_set_add(box_set *set, uint32_t rank, const tenlode_range *box, bool *overlaps,
                           tenlode_error *err)
{
    *overlaps = box_set_find(set, rank, box) < set->count;
    if (*overlaps || slice_count(rank, box) == 0)
        return TENLODE_OK;
    const size_t size = rank * sizeof *box;
    const size_t index = set->count;
    if (!buffer_reserve(&set->boxes, size) ||
        (index == 1 && !buffer_append(&set->bounds, set->boxes.bytes, size)) ||
        (index && index % RUN_LENGTH == 0 && !buffer_append(&set->bounds, box, size)))
        return error_memory(err);
    buffer_append(&set->boxes, box, size);
    if (set->count++)
        box_widen(rank, bound_of(set, rank, index), box);
    return TENLODE_OK;
}

/* Appends the boxes that make up `box` without `hole`, which overlaps it. That uses `box` up. */
static bool append_difference(buffer *boxes, uint32_t rank, tenlode_range *box,
                              const tenlode_range *hole)
{
    for (uint32_t axis = 0; axis < rank; axis++) {
        const uint64_t start = box[axis].start;
        const uint64_t end = start + box[axis].count;
        const uint64_t low = max_u64(start, hole[axis].start);
        const uint64_t high = min_u64(end, hole[axis].start + hole[axis].count);
        const tenlode_range sides[] = {{start, low - start, 1}, {high, end - high, 1}};
        for (size_t side = 0; side < COUNT_OF(sides); side++) {
            box[axis] = sides[side];
            if (box[axis].count && !buffer_append(boxes, box, rank * sizeof *box))
                return false;
        }
        box[axis] = (tenlode_range){low, high - low, 1};
    }
    return true;
}

tenlode_status box_set_cover(box_set *set, uint32_t rank, const tenlode_range *box,
                             uint64_t *cuts_left, tenlode_error *err)
{
    const size_t size = rank * sizeof *box;
    tenlode_range part[TENLODE_MAX_RANK];
    buffer waiting = {0};
    tenlode_status status = TENLODE_OK;
    memcpy(part, box, size);
    while (*cuts_left) {
        bool overlaps = false;
        status = box_set_add(set, rank, part, &overlaps, err);
        if (overlaps && !append_difference(&waiting, rank, part,
                                           box_set_get(set, rank, box_set_find(set, rank, part))))
            status = error_memory(err);
        *cuts_left -= overlaps;
        if (status != TENLODE_OK || waiting.size == 0)
            break;
        waiting.size -= size;
        memcpy(part, waiting.bytes + waiting.size, size);
    }
    buffer_free(&waiting);
    return status;
}

void box_set_clear(box_set *set)
{
    set->count = set->boxes.size = set->bounds.size = 0;
}

void box_set_free(box_set *set)
{
    buffer_free(&set->boxes);
    buffer_free(&set->bounds);
    set->count = 0;
}
