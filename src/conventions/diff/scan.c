#include "scan.h"

#include "base/checked.h"
#include "base/column.h"
#include "base/error.h"
#include "base/slice.h"
#include "base/sparse.h"
#include "slabs.h"
#include "tenlode/blocks.h"

/* Below this many bytes, asking what is stored costs more than it can save. */
#define LEAST_VAST_BYTES (1 << 20)

/* The most of two values that have no boxes in common, and so are read whole. */
#define MOST_WHOLE_BYTES (64 << 20)

/* Up to this many elements, all are read if skipping some could leave too many rows open. */
#define MOST_READ_FOR_ROWS (UINT64_C(1) << 32)

typedef struct scan {
    scanner *scanner;
    const value_side *sides;
    const scan_job *job;
    uint32_t rank;
    tenlode_error *err;
} scan;

tenlode_status scan_report_progress(const scanner *s, tenlode_error *err)
{
    const tenlode_diff_options *options = s->options;
    if (options->progress && options->progress(options->context, *s->objects, s->bytes))
        return error_set(err, TENLODE_ERR_CANCELLED, "cancelled");
    return TENLODE_OK;
}

static uint64_t element_size(const scan *s, int side)
{
    const tenlode_type *type = s->job->types[side];
    return type ? type->size : tenlode_dtype_size(s->sides[side].info->dtype);
}

static tenlode_status take(const scan *s, const block_pair *block, const uint64_t counts[2])
{
    s->scanner->bytes += counts[0] * element_size(s, 0) + counts[1] * element_size(s, 1);
    return s->job->take(s->job->context, block, counts, s->err);
}

/* A NULL `slice` is everything. */
static tenlode_blocks_options options_for(const scan *s, int side, const tenlode_range *slice)
{
    const tenlode_info *info = s->sides[side].info;
    return TENLODE_BLOCKS_OPTIONS(.dtype = info->dtype, .type = s->job->types[side], .slice = slice,
                                  .slice_rank = slice ? s->rank : 0, .info = info);
}

/* With a `uniform` region, `slice` is its first element, which stands for all of them. */
static tenlode_status add_slice(const scan *s, const tenlode_range *slice,
                                const tenlode_range *uniform)
{
    const tenlode_blocks_options options[] = {options_for(s, 0, slice), options_for(s, 1, slice)};
    tenlode_blocks *reader;
    TRY(tenlode_blocks_open_pair(*s->sides[0].node, &options[0], *s->sides[1].node, &options[1],
                                 &reader, s->err));
    const tenlode_block *read;
    tenlode_status status;
    while ((status = tenlode_blocks_next(reader, &read, s->err)) == TENLODE_OK && read->count) {
        const block_pair block = {.box = uniform ? uniform : read->box,
                                  .rank = s->rank,
                                  .elements = {read->elements, read->second},
                                  .count = uniform ? slice_count(s->rank, uniform) : read->count,
                                  .is_uniform = uniform != NULL};
        status = take(s, &block, (uint64_t[]){read->count, read->count});
        if (status == TENLODE_OK && (slice || read->left))
            status = scan_report_progress(s->scanner, s->err);
        if (status != TENLODE_OK)
            break;
    }
    tenlode_blocks_close(reader);
    return status;
}

static bool has_many_rows(const scan *s)
{
    return s->job->rows && s->job->rows->count > TENLODE_MAX_OPEN_ROWS / 2;
}

static tenlode_status add_stored(const scan *s, const tenlode_range *region)
{
    if (!has_many_rows(s))
        return add_slice(s, region, NULL);
    slabs cut;
    TRY(slabs_begin(&cut, (tenlode_node[]){*s->sides[0].node, *s->sides[1].node}, s->rank, region,
                    s->job->rows->axis, s->err));
    do
        TRY(add_slice(s, cut.box, NULL));
    while (slabs_next(&cut));
    return TENLODE_OK;
}

static tenlode_status add_region(void *context, const tenlode_range *region, bool is_stored,
                                 tenlode_error *err)
{
    (void)err;
    const scan *s = context;
    if (is_stored)
        return add_stored(s, region);
    tenlode_range first[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < s->rank; axis++)
        first[axis] = (tenlode_range){region[axis].start, 1, 1};
    return add_slice(s, first, region);
}

/* Takes what a walk has read already, and reads the rest as one block. */
static tenlode_status add_whole(const scan *s, const uint64_t counts[2])
{
    tenlode_blocks *readers[2] = {NULL, NULL};
    block_pair block = {.rank = s->rank, .count = counts[0]};
    tenlode_status status = TENLODE_OK;
    for (int side = 0; status == TENLODE_OK && side < 2; side++) {
        const value_side *value = &s->sides[side];
        block.elements[side] = value->values;
        if (value->values && !s->job->types[side])
            continue;
        tenlode_blocks_options options = options_for(s, side, NULL);
        const tenlode_block *read;
        options.least_count = UINT64_MAX;
        status = tenlode_blocks_open(*value->node, NULL, &options, &readers[side], s->err);
        if (status == TENLODE_OK &&
            (status = tenlode_blocks_next(readers[side], &read, s->err)) == TENLODE_OK)
            block.elements[side] = read->elements;
    }
    if (status == TENLODE_OK)
        status = take(s, &block, counts);
    for (int side = 0; side < 2; side++)
        tenlode_blocks_close(readers[side]);
    return status;
}

tenlode_status scan_values(scanner *owner, const value_side sides[2], const scan_job *job,
                           tenlode_error *err)
{
    const tenlode_info *info = sides[0].info;
    scan s = {owner, sides, job, .err = err};
    uint64_t size = 1;
    uint64_t counts[2];
    uint32_t ranks[2];
    for (int side = 0; side < 2; side++) {
        const tenlode_type *type = job->types[side];
        size = max_u64(size, type ? type_usual_bytes(type) : element_size(&s, side));
        counts[side] = type ? info->count / type->items : info->count;
        ranks[side] = info->rank - (type ? type->rank : 0);
    }
    s.rank = ranks[0];
    if (info->count == 0)
        return TENLODE_OK;
    if (ranks[0] != ranks[1] && max_u64(counts[0], counts[1]) > max_u64(MOST_WHOLE_BYTES / size, 1))
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "they are large, and only in one of them do some axes belong to the type");
    if (ranks[0] != ranks[1] || sides[0].values || sides[1].values)
        return add_whole(&s, counts);
    if (has_many_rows(&s) && (job->needs_every_block || counts[0] <= MOST_READ_FOR_ROWS)) {
        tenlode_range all[TENLODE_MAX_RANK];
        slice_of_all(s.rank, info->shape, all);
        return add_stored(&s, all);
    }
    if (counts[0] < LEAST_VAST_BYTES / size || info->kind != TENLODE_KIND_TENSOR ||
        job->needs_every_block)
        return add_slice(&s, NULL, NULL);
    return sparse_visit((tenlode_node[]){*sides[0].node, *sides[1].node}, 2, s.rank, info->shape,
                        add_region, &s, err);
}
