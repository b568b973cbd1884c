#include "stores/hdf5/format/chunk_scan.h"

uint32_t chunk_skip_mask(const stored_tensor *tensor, const uint64_t *cell,
                         const chunk_place *place)
{
    const store_value *value = tensor->value;

    if (tensor->layout.chunk_flags & HDF5_CHUNKS_EDGES_UNFILTERED)
        for (uint32_t axis = 0; axis < value->rank; axis++)
            if (value->shape[axis] - cell[axis] * value->chunk[axis] < value->chunk[axis])
                return chunk_unfiltered_mask(tensor);
    return place->skip_mask & chunk_unfiltered_mask(tensor);
}

tenlode_status chunk_check(const hdf5_extent *file, const stored_tensor *tensor,
                           const chunk_place *place, uint32_t skip_mask, uint64_t *budget,
                           tenlode_error *err)
{
    const bool is_filtered = skip_mask != chunk_unfiltered_mask(tensor);

    TRY(extent_check(file, place->address, place->size, "chunk", err));
    if (place->size == 0 || (!is_filtered && place->size != tensor->layout.chunk_size))
        return error_damaged_at(err, "chunk", place->address, "has the wrong size");
    TRY(chunk_check_size(place->size, err));
    return budget_spend(budget, place->size, "chunk", place->address, err);
}

/* Finds the first cell from `from` on that the slice touches along one axis. */
static bool next_on_axis(const chunk_scan *scan, uint32_t axis, uint64_t from, uint64_t *cell)
{
    const tenlode_range *range = &scan->slice[axis];
    const uint64_t extent = scan->tensor->value->chunk[axis];
    uint64_t element = 0;

    if (!checked_mul(from, extent, &element))
        return false;
    if (range->step == 1 && element >= range->start) {
        *cell = from;
        return element - range->start < range->count;
    }
    const uint64_t index =
        element <= range->start ? 0 : ceil_div(element - range->start, range->step);
    *cell = (range->start + index * range->step) / extent;
    return index < range->count;
}

/* Puts the axes from position `first` on at their first cells. */
static void rewind_axes(chunk_scan *scan, uint32_t first)
{
    for (uint32_t i = first; i < scan->rank; i++) {
        const uint32_t axis = scan->axes[i];
        scan->wanted[axis] = scan->slice[axis].start / scan->tensor->value->chunk[axis];
    }
}

/* Moves past all cells that share the first `count` axes with the wanted one. */
static void advance(chunk_scan *scan, uint32_t count)
{
    for (uint32_t i = count; i-- > 0;) {
        const uint32_t axis = scan->axes[i];
        if (next_on_axis(scan, axis, scan->wanted[axis] + 1, &scan->wanted[axis])) {
            rewind_axes(scan, i + 1);
            return;
        }
    }
    scan->is_done = true;
}

/* Moves to the first wanted cell from `cell` on, however far that is. */
static void jump(chunk_scan *scan, const uint64_t *cell)
{
    for (uint32_t i = 0; i < scan->rank; i++) {
        const uint32_t axis = scan->axes[i];
        if (!next_on_axis(scan, axis, cell[axis], &scan->wanted[axis])) {
            advance(scan, i);
            return;
        }
        if (scan->wanted[axis] > cell[axis]) {
            rewind_axes(scan, i + 1);
            return;
        }
    }
}

uint32_t chunk_leading_axis(const stored_tensor *tensor)
{
    if (tensor->layout.index_type == HDF5_INDEX_EXTENSIBLE_ARRAY)
        for (uint32_t axis = 0; axis < tensor->value->rank; axis++)
            if (tensor->value->max_shape[axis] == HDF5_UNDEFINED)
                return axis;
    return 0;
}

tenlode_status chunk_scan_start(chunk_scan *scan, tenlode_error *err)
{
    const uint32_t leading_axis = chunk_leading_axis(scan->tensor);

    scan->rank = scan->tensor->value->rank;
    scan->is_done = false;
    for (uint32_t i = 0; i < scan->rank; i++)
        scan->axes[i] = (uint8_t)chunk_axis_at(i, leading_axis);
    rewind_axes(scan, 0);
    for (bool is_known = scan->try_known; is_known && !scan->is_done;) {
        TRY(scan->try_known(scan->context, scan->wanted, &is_known, err));
        if (is_known)
            advance(scan, scan->rank);
    }
    return TENLODE_OK;
}

tenlode_status chunk_cells_visit(const stored_tensor *tensor, const tenlode_range *slice,
                                 chunk_visitor *visit, void *context, tenlode_error *err)
{
    chunk_scan scan; /* Clearing its arrays would be a good part of the cost of a small write. */

    scan.tensor = tensor;
    scan.slice = slice;
    scan.visit = visit;
    scan.context = context;
    scan.wants_unwritten = true;
    scan.try_known = NULL;
    TRY(chunk_scan_start(&scan, err));
    return chunk_scan_skip(&scan, NULL, err);
}

int chunk_scan_compare(const chunk_scan *scan, const uint64_t *a, const uint64_t *b)
{
    for (uint32_t i = 0; i < scan->rank; i++) {
        const uint32_t axis = scan->axes[i];
        if (a[axis] != b[axis])
            return a[axis] < b[axis] ? -1 : 1;
    }
    return 0;
}

tenlode_status chunk_scan_skip(chunk_scan *scan, const uint64_t *cell, tenlode_error *err)
{
    while (!scan->is_done && (!cell || chunk_scan_compare(scan, scan->wanted, cell) < 0)) {
        if (scan->wants_unwritten) {
            TRY(scan->visit(scan->context, scan->wanted, NULL, err));
            advance(scan, scan->rank);
        } else if (cell) {
            jump(scan, cell);
        } else {
            scan->is_done = true;
        }
    }
    return TENLODE_OK;
}

tenlode_status chunk_scan_offer(chunk_scan *scan, const uint64_t *cell, const chunk_place *place,
                                tenlode_error *err)
{
    const bool is_written = place->address != HDF5_UNDEFINED;

    TRY(chunk_scan_skip(scan, cell, err));
    if (scan->is_done || chunk_scan_compare(scan, scan->wanted, cell) != 0)
        return TENLODE_OK;
    if (is_written || scan->wants_unwritten)
        TRY(scan->visit(scan->context, scan->wanted, is_written ? place : NULL, err));
    advance(scan, scan->rank);
    return TENLODE_OK;
}
