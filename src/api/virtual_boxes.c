#include "api/virtual_boxes.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"
#include "stores/region_pairs.h"

typedef struct box_pass {
    uint32_t rank;
    store_box_visitor *visit;
    void *context;
} box_pass;

static uint64_t end_of(tenlode_range range)
{
    return range.start + range.count;
}

static int compare_starts(const void *a, const void *b, void *axis)
{
    const uint64_t first = ((const tenlode_range *)a)[*(uint32_t *)axis].start;
    const uint64_t second = ((const tenlode_range *)b)[*(uint32_t *)axis].start;
    return (first > second) - (first < second);
}

static tenlode_status visit_joined(const box_pass *pass, tenlode_range *boxes, size_t count,
                                   tenlode_error *err)
{
    for (size_t i = pass->rank; i < count * pass->rank; i++) {
        tenlode_range *joined = &boxes[i % pass->rank];
        const uint64_t end = max_u64(end_of(*joined), end_of(boxes[i]));
        joined->start = min_u64(joined->start, boxes[i].start);
        joined->count = end - joined->start;
    }
    return pass->visit(pass->context, boxes, err);
}

/* Parts the boxes wherever none crosses `axis`, and each part on the next axes. */
static tenlode_status visit_apart(const box_pass *pass, tenlode_range *boxes, size_t count,
                                  uint32_t axis, tenlode_error *err)
{
    const uint32_t rank = pass->rank;
    if (axis == rank || count == 1)
        return visit_joined(pass, boxes, count, err);
    qsort_r(boxes, count, rank * sizeof *boxes, compare_starts, &axis);
    for (size_t first = 0, next; first < count; first = next) {
        uint64_t end = end_of(boxes[first * rank + axis]);
        for (next = first + 1; next < count && boxes[next * rank + axis].start < end; next++)
            end = max_u64(end, end_of(boxes[next * rank + axis]));
        TRY(visit_apart(pass, boxes + first * rank, next - first, axis + 1, err));
    }
    return TENLODE_OK;
}

static tenlode_status add_box(const virtual_plan *plan, const virtual_piece *piece, uint32_t rank,
                              buffer *boxes, tenlode_error *err)
{
    numbered_region target;
    tenlode_range box[TENLODE_MAX_RANK];
    const tenlode_status status = region_number(&piece->mapping.target, rank, plan->shape,
                                                piece->unlimited_count, &target, err);
    numbered_region_free(&target);
    if (status != TENLODE_OK || target.total == 0)
        return status;
    region_bounds(&target, box);
    for (uint32_t axis = 0; axis < rank; axis++) {
        if (box[axis].start >= plan->shape[axis])
            return TENLODE_OK;
        box[axis].count = min_u64(box[axis].count, plan->shape[axis] - box[axis].start);
    }
    return buffer_append(boxes, box, target.rank * sizeof *box) ? TENLODE_OK : error_memory(err);
}

tenlode_status virtual_boxes(const virtual_plan *plan, uint32_t rank, store_box_visitor *visit,
                             void *context, tenlode_error *err)
{
    const virtual_piece *pieces = (const virtual_piece *)plan->pieces.bytes;
    const box_pass pass = {rank ? rank : 1, visit, context};
    buffer boxes = {0};
    tenlode_status status = TENLODE_OK;
    for (size_t i = 0; status == TENLODE_OK && i < plan->pieces.size / sizeof *pieces; i++)
        status = add_box(plan, &pieces[i], rank, &boxes, err);
    if (status == TENLODE_OK && boxes.size)
        status = visit_apart(&pass, (tenlode_range *)boxes.bytes,
                             boxes.size / (pass.rank * sizeof(tenlode_range)), 0, err);
    buffer_free(&boxes);
    return status;
}
