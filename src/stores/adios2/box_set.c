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

static bool meets(const box_set *set, uint32_t rank, const tenlode_range *box)
{
    for (size_t first = 0; first < set->count; first += RUN_LENGTH) {
        if (!box_overlap(rank, bound_of(set, rank, first), box))
            continue;
        for (size_t i = first; i < min_u64(set->count, first + RUN_LENGTH); i++) {
            if (box_overlap(rank, box_set_get(set, rank, i), box))
                return true;
        }
    }
    return false;
}

tenlode_status box_set_add(box_set *set, uint32_t rank, const tenlode_range *box, bool *overlaps,
                           tenlode_error *err)
{
    *overlaps = meets(set, rank, box);
    if (*overlaps || slice_count(rank, box) == 0)
        return TENLODE_OK;
    const size_t size = rank * sizeof *box;
    if (!buffer_reserve(&set->boxes, size) ||
        (set->count % RUN_LENGTH == 0 && !buffer_append(&set->bounds, box, size)))
        return error_memory(err);
    buffer_append(&set->boxes, box, size);
    box_widen(rank, bound_of(set, rank, set->count++), box);
    return TENLODE_OK;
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
