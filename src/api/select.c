#include "api/index_text.h"
#include "api/slice_text.h"
#include "base/bundle.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/options.h"
#include "base/slice.h"

typedef struct draft {
    tenlode_selection part;
    index_list list;
} draft;

static tenlode_status select_in_list(draft *d, const char *slice, uint32_t whole_rank,
                                     const uint64_t *whole_shape, tenlode_error *err)
{
    tenlode_selection *part = &d->part;
    const uint32_t after = d->list.axis + 1, merged = d->list.rank - 1, rank = whole_rank - merged;
    uint64_t shape[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < rank; axis++)
        shape[axis] = whole_shape[axis < after ? axis : axis + merged];
    shape[d->list.axis] = d->list.items[0].size / sizeof(uint64_t);
    TRY(select_by_text(slice, rank, shape, part, err));

    /* The block reader keeps the other axes of points, with one index each. */
    const uint64_t earlier = (UINT64_C(1) << after) - 1, dropped = part->dropped_axes;
    memmove(part->ranges + after + merged, part->ranges + after,
            (rank - after) * sizeof *part->ranges);
    part->dropped_axes = (dropped & earlier) | (dropped & ~earlier) << merged;
    for (uint32_t axis = after; axis < after + merged; axis++) {
        part->ranges[axis] = (tenlode_range){0, 1, 1};
        part->dropped_axes |= UINT64_C(1) << axis;
    }
    part->range_count = whole_rank;
    part->list_axis = d->list.axis;
    part->list_count = d->list.rank;
    return TENLODE_OK;
}

static tenlode_status narrow_to_rows(tenlode_selection *part, const tenlode_range *rows,
                                     const uint64_t *shape, tenlode_error *err)
{
    uint64_t count;
    TRY(slice_settle(rows, 1, part->range_count > 0, shape, part->ranges, &count, err));
    if (part->dropped_axes & 1)
        memmove(part->shape + 1, part->shape, part->rank++ * sizeof *part->shape);
    part->dropped_axes &= ~UINT64_C(1);
    part->shape[0] = count;
    part->count = slice_count(part->range_count, part->ranges);
    return TENLODE_OK;
}

static tenlode_status choose(draft *d, uint32_t rank, const uint64_t *shape,
                             const tenlode_select_options *options, tenlode_error *err)
{
    if (options->index && options->rows)
        return error_set(err, TENLODE_ERR_ARGUMENT, "give an index or rows, not both");
    if (options->index) {
        TRY(index_list_parse(options, rank, shape, &d->list, err));
        return select_in_list(d, options->slice, rank, shape, err);
    }
    TRY(select_by_text(options->slice, rank, shape, &d->part, err));
    return options->rows ? narrow_to_rows(&d->part, options->rows, shape, err) : TENLODE_OK;
}

static void lay_out(bundle *b, const void *context)
{
    const draft *d = context;
    tenlode_selection *part = bundle_add(b, &d->part, sizeof d->part);
    tenlode_indices lists[TENLODE_MAX_RANK];
    for (uint32_t i = 0; i < d->list.rank; i++) {
        const buffer *items = &d->list.items[i];
        lists[i] = (tenlode_indices){bundle_add(b, items->bytes, items->size),
                                     items->size / sizeof(uint64_t)};
    }
    const tenlode_indices *kept =
        bundle_add(b, d->list.rank ? lists : NULL, d->list.rank * sizeof *lists);
    if (part)
        part->lists = kept;
}

tenlode_status tenlode_select(uint32_t rank, const uint64_t *shape,
                              const tenlode_select_options *given, tenlode_selection **out,
                              tenlode_error *err)
{
    if (!out || (rank && !shape) || rank > TENLODE_MAX_RANK)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL, or the rank is too high");
    *out = NULL;
    tenlode_select_options options;
    TRY(options_copy(&options, sizeof options, given, err));
    draft d = {0};
    tenlode_status status = choose(&d, rank, shape, &options, err);
    if (status == TENLODE_OK && !checked_count(d.part.rank, d.part.shape, &d.part.count))
        status = error_set(err, TENLODE_ERR_LIMIT, "the part has too many elements to count");
    if (status == TENLODE_OK && !(*out = bundle_make(lay_out, &d)))
        status = error_memory(err);
    index_list_free(&d.list);
    return status;
}

void tenlode_selection_apply(const tenlode_selection *part, tenlode_blocks_options *options)
{
    options->slice = part->ranges;
    options->slice_rank = part->range_count;
    options->rows = part->lists;
    options->rows_axis = (uint16_t)part->list_axis;
    options->rows_rank = (uint16_t)part->list_count;
}
