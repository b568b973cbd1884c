#include "base/sparse.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/map.h"
#include "base/slice.h"

typedef struct cutter {
    uint32_t rank;
    region_visitor *visit;
    void *context;
    tenlode_error *err;
} cutter;

/* Moves the boxes that reach into `region` to the front, and returns their number. */
static size_t gather_overlapping(const cutter *s, const tenlode_range *region,
                                 const tenlode_range **boxes, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const tenlode_range *box = boxes[i];
        bool overlaps = true;
        for (uint32_t axis = 0; overlaps && axis < s->rank; axis++)
            overlaps = box[axis].start < region[axis].start + region[axis].count &&
                       region[axis].start < box[axis].start + box[axis].count;
        if (overlaps) {
            boxes[i] = boxes[kept];
            boxes[kept++] = box;
        }
    }
    return kept;
}

/* Finds a border of `box` that runs through `region`; false if the box covers all of it. */
static bool find_border(const cutter *s, const tenlode_range *region, const tenlode_range *box,
                        uint32_t *axis, uint64_t *border)
{
    for (*axis = 0; *axis < s->rank; ++*axis) {
        const tenlode_range *own = &region[*axis];
        *border =
            box[*axis].start > own->start ? box[*axis].start : box[*axis].start + box[*axis].count;
        if (*border < own->start + own->count)
            return true;
    }
    return false;
}

/*
 * Cuts `region` along the borders of stored boxes until each piece is all stored or all unwritten.
 * Recursing only into the half with fewer boxes keeps the stack shallow.
 */
static tenlode_status visit_region(const cutter *s, const tenlode_range *region,
                                   const tenlode_range **boxes, size_t count)
{
    tenlode_range halves[2][TENLODE_MAX_RANK];
    const size_t size = s->rank * sizeof *region;
    memcpy(halves[0], region, size);
    while ((count = gather_overlapping(s, halves[0], boxes, count))) {
        uint32_t axis;
        uint64_t border;
        const tenlode_range *any = boxes[hash_bytes(halves[0], size, count) % count];
        if (!find_border(s, halves[0], any, &axis, &border))
            return s->visit(s->context, halves[0], true, s->err);
        const tenlode_range whole = halves[0][axis];
        const tenlode_range low = {whole.start, border - whole.start, 1};
        const tenlode_range high = {border, whole.count - low.count, 1};
        size_t low_count = 0, high_count = 0;
        for (size_t i = 0; i < count; i++) {
            low_count += boxes[i][axis].start < border;
            high_count += boxes[i][axis].start + boxes[i][axis].count > border;
        }
        memcpy(halves[1], halves[0], size);
        halves[0][axis] = low_count < high_count ? high : low;
        halves[1][axis] = low_count < high_count ? low : high;
        TRY(visit_region(s, halves[1], boxes, count));
    }
    return s->visit(s->context, halves[0], false, s->err);
}

static tenlode_status visit_by_boxes(const cutter *s, const tenlode_range *all,
                                     tenlode_range *const stored[2], const uint64_t counts[2])
{
    const uint64_t half = slice_count(s->rank, all) / 2;
    for (int side = 0; side < 2; side++) {
        uint64_t elements = 0;
        for (uint64_t i = 0; i < counts[side]; i++)
            elements += slice_count(s->rank, stored[side] + i * s->rank);
        if (elements > half)
            return s->visit(s->context, all, true, s->err);
    }
    const tenlode_range **boxes = calloc((size_t)(counts[0] + counts[1] + 1), sizeof(void *));
    if (!boxes)
        return error_memory(s->err);
    size_t count = 0;
    for (int side = 0; side < 2; side++)
        for (uint64_t i = 0; i < counts[side]; i++)
            boxes[count++] = stored[side] + i * s->rank;
    const tenlode_status status = visit_region(s, all, boxes, count);
    free(boxes);
    return status;
}

tenlode_status sparse_visit(const tenlode_node *tensors, size_t tensor_count, uint32_t rank,
                            const uint64_t *shape, region_visitor *visit, void *context,
                            tenlode_error *err)
{
    tenlode_range *stored[2] = {NULL, NULL};
    uint64_t counts[2] = {0, 0};
    tenlode_status status = TENLODE_OK;
    for (size_t i = 0; i < tensor_count && status == TENLODE_OK; i++) {
        tenlode_info info;
        status = tenlode_describe(tensors[i], NULL, &info, err);
        if (status == TENLODE_OK)
            status = tenlode_stored_boxes(tensors[i], NULL, &stored[i], &counts[i], err);
        for (uint64_t box = 1; status == TENLODE_OK && rank < info.rank && box < counts[i]; box++)
            memmove(stored[i] + box * rank, stored[i] + box * info.rank, rank * sizeof **stored);
    }
    tenlode_range all[TENLODE_MAX_RANK];
    slice_of_all(rank, shape, all);
    if (status == TENLODE_OK)
        status = visit_by_boxes(&(cutter){rank, visit, context, err}, all, stored, counts);
    tenlode_free(stored[0]);
    tenlode_free(stored[1]);
    return status;
}
