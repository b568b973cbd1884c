#include "value_copy.h"

#include "base/node_error.h"
#include "terminal.h"

tenlode_status write_value(const destination *to, const tenlode_tensor *tensor, tenlode_error *err)
{
    const tenlode_node root = tenlode_root(to->file);
    return to->attr ? tenlode_write_attr(root, to->path, to->attr, tensor, &to->options, err)
                    : tenlode_write(root, to->path, tensor, &to->options, err);
}

typedef struct transfer {
    selection part;
    destination to;
    tenlode_dtype dtype;
    tenlode_type *stored;
    tenlode_type *type; /* in memory, where the dtype does not say enough; else NULL */
    tenlode_blocks *blocks;
} transfer;

/* NULL `elements` only define the tensor. */
static tenlode_status write_elements(const transfer *t, const destination *to, uint32_t rank,
                                     const uint64_t *shape, const void *elements,
                                     tenlode_error *err)
{
    const tenlode_node root = tenlode_root(to->file);
    const tenlode_elements typed = {t->type, rank, shape, elements};
    if (t->type)
        return to->attr
                   ? tenlode_write_attr_typed(root, to->path, to->attr, &typed, &to->options, err)
                   : tenlode_write_typed(root, to->path, &typed, &to->options, err);
    return elements ? write_value(to, &(tenlode_tensor){t->dtype, rank, shape, elements}, err)
                    : tenlode_define(root, to->path, t->dtype, rank, shape, &to->options, err);
}

/* The least that can be written at once. */
static uint64_t least_block(const transfer *t)
{
    const destination *to = &t->to;
    const bool fits_longest =
        t->dtype == TENLODE_STRING && to->options.padding && !to->options.string_size;
    if (to->attr || fits_longest || t->part.count <= 1)
        return UINT64_MAX;
    if (!(to->options.flags & TENLODE_WRITE_APPEND))
        return 0;
    tenlode_info target;
    const bool is_one_row =
        tenlode_describe(tenlode_root(to->file), to->path, &target, NULL) == TENLODE_OK &&
        target.rank > t->part.rank;
    return is_one_row ? UINT64_MAX : t->part.count / t->part.shape[0];
}

/* Writes a block that is not all of the part. */
static tenlode_status write_block(const transfer *t, const tenlode_block *block, tenlode_error *err)
{
    tenlode_range slice[TENLODE_MAX_RANK];
    uint64_t shape[TENLODE_MAX_RANK];
    uint32_t rank = 0;
    for (uint32_t axis = 0; axis < t->part.range_count; axis++) {
        const tenlode_range *range = &block->box[axis];
        if (t->part.dropped_axes >> axis & 1)
            continue;
        const uint64_t start = (range->start - t->part.ranges[axis].start) / range->step;
        slice[rank] = (tenlode_range){start, range->count, 1};
        shape[rank++] = range->count;
    }
    destination piece = t->to;
    if (!(piece.options.flags & TENLODE_WRITE_APPEND))
        piece.options =
            TENLODE_WRITE_OPTIONS(.cast = t->to.options.cast, .slice = slice, .slice_rank = rank);
    return write_elements(t, &piece, rank, shape, block->elements, err);
}

static tenlode_status write_blocks(const transfer *t, tenlode_error *err)
{
    const selection *part = &t->part;
    const tenlode_block *block;
    TRY(tenlode_blocks_next(t->blocks, &block, err));
    if (!block->left)
        return write_elements(t, &t->to, part->rank, part->shape,
                              block->count ? block->elements : "", err);
    if (!(t->to.options.flags & (TENLODE_WRITE_APPEND | TENLODE_WRITE_IN_PLACE)))
        TRY(write_elements(t, &t->to, part->rank, part->shape, NULL, err));
    while (block->count) {
        TRY(write_block(t, block, err));
        progress_show("copying", part->count - block->left, part->count, "elements");
        TRY(tenlode_blocks_next(t->blocks, &block, err));
    }
    return TENLODE_OK;
}

static void note_change(tenlode_node from, const char *how)
{
    tenlode_error note = {0};
    (void)error_set_at(from, &note, TENLODE_ERR_TYPE, "it is copied %s", how);
    report_error(&note);
}

static tenlode_status choose_type(transfer *t, tenlode_node from, const tenlode_info *info,
                                  tenlode_error *err)
{
    if (info->flavor == TENLODE_FLAVOR_ENUM)
        note_change(from, "as the enum's integers, without their labels");
    if (info->dtype <= TENLODE_STRING && info->flavor != TENLODE_FLAVOR_TIME)
        return TENLODE_OK;
    TRY(tenlode_describe_type(from, NULL, &t->stored, err));
    if (t->stored->rank)
        return error_set_at(from, err, TENLODE_ERR_UNSUPPORTED,
                            "each element is an array of this type: use convert or cp");
    if (t->stored->dtype == TENLODE_RECORD && t->stored->note)
        note_change(from, t->stored->note);
    t->to.options.stored_type = t->stored;
    return error_at_node(err, tenlode_type_for_memory(t->stored, &t->type, err), from);
}

tenlode_status transfer_value(tenlode_node from, const tenlode_info *info, const value_view *view,
                              const destination *to, tenlode_error *err)
{
    transfer t = {.to = *to, .dtype = view->as ? view->as : info->dtype};
    if (view->part)
        t.part = *view->part;
    else
        select_all(info->rank, info->shape, &t.part);
    t.to.options.flags |= info->is_null ? TENLODE_WRITE_NULL : 0;

    tenlode_status status = view->as ? TENLODE_OK : choose_type(&t, from, info, err);
    tenlode_blocks_options options =
        TENLODE_BLOCKS_OPTIONS(.dtype = view->as, .cast = view->cast, .type = t.type,
                               .slice = t.part.ranges, .slice_rank = t.part.range_count,
                               .least_count = least_block(&t), .info = info);
    value_view_pass_index(view, &options);
    if (status == TENLODE_OK)
        status = tenlode_blocks_open(from, NULL, &options, &t.blocks, err);
    if (status == TENLODE_OK)
        status = write_blocks(&t, err);
    tenlode_blocks_close(t.blocks);
    tenlode_free(t.stored);
    tenlode_free(t.type);
    return status;
}
