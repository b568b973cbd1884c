#include "base/slice.h"

#include <stdio.h>
#include <string.h>

#include "base/checked.h"
#include "base/error.h"

static tenlode_status settle_range(tenlode_range *range, uint32_t axis, uint64_t extent,
                                   tenlode_error *err)
{
    range->step = max_u64(range->step, 1);
    const uint64_t room = range->start < extent ? ceil_div(extent - range->start, range->step) : 0;
    if (range->start > extent)
        return error_set(err, TENLODE_ERR_SHAPE,
                         "the slice starts at %" PRIu64 ", but axis %u has %" PRIu64 " elements",
                         range->start, axis, extent);
    if (range->count == TENLODE_TO_END)
        range->count = room;
    if (range->count > room)
        return error_set(err, TENLODE_ERR_SHAPE,
                         "the slice (start %" PRIu64 ", count %" PRIu64 ", step %" PRIu64
                         ") runs past the %" PRIu64 " elements of axis %u",
                         range->start, range->count, range->step, extent, axis);
    if (range->count <= 1)
        range->step = 1;
    return TENLODE_OK;
}

tenlode_status slice_settle(const tenlode_range *given, uint32_t given_rank, uint32_t rank,
                            const uint64_t *shape, tenlode_range *slice, uint64_t *count,
                            tenlode_error *err)
{
    if (given_rank > rank)
        return error_set(err, TENLODE_ERR_SHAPE, "the slice has %u axes, but the value has %u",
                         given_rank, rank);
    if (given_rank && !given)
        return error_set(err, TENLODE_ERR_ARGUMENT, "slice_rank is set, but slice is NULL");
    slice_of_all(rank, shape, slice);
    for (uint32_t axis = 0; axis < given_rank; axis++) {
        slice[axis] = given[axis];
        TRY(settle_range(&slice[axis], axis, shape[axis], err));
    }
    *count = slice_count(rank, slice);
    return TENLODE_OK;
}

void slice_of_all(uint32_t rank, const uint64_t *shape, tenlode_range *slice)
{
    for (uint32_t axis = 0; axis < rank; axis++)
        slice[axis] = (tenlode_range){0, shape[axis], 1};
}

bool slice_is_all(uint32_t rank, const uint64_t *shape, const tenlode_range *slice)
{
    for (uint32_t axis = 0; axis < rank; axis++)
        if (slice[axis].count != shape[axis])
            return false;
    return true;
}

uint64_t slice_count(uint32_t rank, const tenlode_range *slice)
{
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < rank; axis++)
        count *= slice[axis].count;
    return count;
}

void slice_runs_init(slice_runs *runs, uint32_t rank, const uint64_t *shape,
                     const tenlode_range *slice)
{
    runs->total = runs->length = runs->stride = 1;
    runs->first = 0;
    runs->rank = 0;

    uint64_t pitch = 1;
    for (uint32_t axis = rank; axis-- > 0; pitch *= shape[axis]) {
        const tenlode_range range = slice ? slice[axis] : (tenlode_range){0, shape[axis], 1};
        const uint64_t jump = range.step * pitch;
        runs->first += range.start * pitch;
        if (range.count == 1)
            continue;
        if (runs->rank == 0 && runs->length == 1) {
            runs->length = range.count;
            runs->stride = jump;
        } else if (runs->rank == 0 && jump == runs->length * runs->stride) {
            runs->length *= range.count;
        } else {
            runs->counts[runs->rank] = range.count;
            runs->jumps[runs->rank++] = jump;
            runs->total *= range.count;
        }
    }
    if (runs->length == 0)
        runs->total = 0;
}

uint64_t slice_run_start(const slice_runs *runs, uint64_t run)
{
    uint64_t start = runs->first;
    for (uint32_t i = 0; i + 1 < runs->rank; i++) {
        start += run % runs->counts[i] * runs->jumps[i];
        run /= runs->counts[i];
    }
    return runs->rank ? start + run * runs->jumps[runs->rank - 1] : start;
}

void slice_scatter(const slice_runs *runs, size_t size, const void *elements, void *tensor)
{
    const uint64_t at_once = runs->stride == 1 ? runs->length : 1;
    const uint8_t *next = elements;
    for (uint64_t run = 0; run < runs->total; run++) {
        uint8_t *first = (uint8_t *)tensor + slice_run_start(runs, run) * size;
        for (uint64_t i = 0; i < runs->length; i += at_once, next += at_once * size)
            memcpy(first + i * runs->stride * size, next, (size_t)at_once * size);
    }
}

const char *shape_text(uint32_t rank, const uint64_t *shape, char text[SHAPE_TEXT_SIZE])
{
    size_t used = 0;
    text[used++] = '(';
    for (uint32_t axis = 0; axis < rank; axis++)
        used += (size_t)snprintf(text + used, SHAPE_TEXT_SIZE - used, "%s%" PRIu64,
                                 axis ? ", " : "", shape[axis]);
    text[used++] = ')';
    text[used] = 0;
    return text;
}
