#include "stores/region.h"

#include "base/checked.h"
#include "base/error.h"

static tenlode_status check_end(uint64_t last, uint32_t axis, const uint64_t *shape,
                                tenlode_error *err)
{
    if (shape && last >= shape[axis])
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "the region has index %" PRIu64 " on axis %" PRIu32
                         ", whose length is %" PRIu64,
                         last, axis, shape[axis]);
    return TENLODE_OK;
}

static tenlode_status check_span(const tenlode_span *span, uint32_t axis, const uint64_t *shape,
                                 bool *may_be_unlimited, tenlode_error *err)
{
    if (span->count > 1 && (span->stride < span->block || span->stride == 0))
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "the blocks of the region overlap on axis %" PRIu32, axis);
    if (span_is_unlimited(span)) {
        if (!*may_be_unlimited || (span->block == TENLODE_UNLIMITED && span->count != 1))
            return error_set(err, TENLODE_ERR_ARGUMENT,
                             "the region cannot be unlimited on axis %" PRIu32, axis);
        *may_be_unlimited = false;
        return TENLODE_OK;
    }
    uint64_t end;
    if (span->count == 0 || span->block == 0)
        return TENLODE_OK;
    if (!checked_mul(span->count - 1, span->stride, &end) || !checked_add(end, span->start, &end) ||
        !checked_add(end, span->block, &end))
        return error_set(err, TENLODE_ERR_ARGUMENT, "the region has no end on axis %" PRIu32, axis);
    return check_end(end - 1, axis, shape, err);
}

tenlode_status region_check(const tenlode_region *region, uint32_t rank, const uint64_t *shape,
                            bool may_be_unlimited, tenlode_error *err)
{
    if (region->kind == TENLODE_REGION_ALL || region->kind == TENLODE_REGION_NONE)
        return TENLODE_OK;
    const bool is_points = region->kind == TENLODE_REGION_POINTS;
    if ((!is_points && region->kind != TENLODE_REGION_SLABS) ||
        (region->count && (is_points ? !region->points : !region->spans)))
        return error_set(err, TENLODE_ERR_ARGUMENT, "the region has neither points nor slabs");
    if (region->rank != rank || rank == 0 || rank > TENLODE_MAX_RANK)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "a region of %" PRIu32 " axes does not fit a tensor of %" PRIu32,
                         region->rank, rank);

    may_be_unlimited &= region->count == 1;
    for (uint64_t i = 0; i < region->count; i++)
        for (uint32_t axis = 0; axis < rank; axis++)
            TRY(is_points ? check_end(region->points[i * rank + axis], axis, shape, err)
                          : check_span(&region->spans[i * rank + axis], axis, shape,
                                       &may_be_unlimited, err));
    return TENLODE_OK;
}

int region_unlimited_axis(const tenlode_region *region)
{
    if (region->kind == TENLODE_REGION_SLABS && region->count == 1)
        for (uint32_t axis = 0; axis < region->rank; axis++)
            if (span_is_unlimited(&region->spans[axis]))
                return (int)axis;
    return -1;
}

bool region_keep(tenlode_region *region, arena *memory)
{
    const size_t count = (size_t)region->count * region->rank;
    if (region->kind == TENLODE_REGION_POINTS)
        return (region->points = arena_copy(memory, region->points, count * sizeof(uint64_t)));
    if (region->kind == TENLODE_REGION_SLABS)
        return (region->spans = arena_copy(memory, region->spans, count * sizeof(tenlode_span)));
    return true;
}
