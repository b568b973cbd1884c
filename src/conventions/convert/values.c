/* Writes the elements of a value, or some of them, to another place. */
#include <stdbool.h>

#include "base/node_error.h"
#include "base/options.h"
#include "tenlode/convert.h"

typedef struct transfer {
    tenlode_convert_values_options given;
    tenlode_node from;
    tenlode_node to;
    const char *path;
    tenlode_write_options write;
    const tenlode_selection *part;
    tenlode_dtype dtype;
    tenlode_selection *all; /* `part`, if none was given */
    tenlode_type *stored;
    tenlode_type *type; /* in memory, where the dtype does not say enough; else NULL */
    tenlode_blocks *blocks;
} transfer;

/* NULL `elements` only define the tensor. */
static tenlode_status write_elements(const transfer *t, const tenlode_write_options *options,
                                     uint32_t rank, const uint64_t *shape, const void *elements,
                                     tenlode_error *err)
{
    const char *attr = t->given.attr;
    const tenlode_elements typed = {t->type, rank, shape, elements};
    const tenlode_tensor plain = {t->dtype, rank, shape, elements};
    if (t->type)
        return attr ? tenlode_write_attr_typed(t->to, t->path, attr, &typed, options, err)
                    : tenlode_write_typed(t->to, t->path, &typed, options, err);
    if (attr)
        return tenlode_write_attr(t->to, t->path, attr, &plain, options, err);
    return elements ? tenlode_write(t->to, t->path, &plain, options, err)
                    : tenlode_define(t->to, t->path, t->dtype, rank, shape, options, err);
}

/* The least that can be written at once. */
static uint64_t least_block(const transfer *t)
{
    const bool fits_longest =
        t->dtype == TENLODE_STRING && t->write.padding && !t->write.string_size;
    if (t->given.attr || fits_longest || t->part->count <= 1)
        return UINT64_MAX;
    if (!(t->write.flags & TENLODE_WRITE_APPEND))
        return 0;
    tenlode_info target;
    const bool is_one_row = tenlode_describe(t->to, t->path, &target, NULL) == TENLODE_OK &&
                            target.rank > t->part->rank;
    return is_one_row ? UINT64_MAX : t->part->count / t->part->shape[0];
}

/* Writes a block that is not all of the part. */
static tenlode_status write_block(const transfer *t, const tenlode_block *block, tenlode_error *err)
{
    tenlode_range slice[TENLODE_MAX_RANK];
    uint64_t shape[TENLODE_MAX_RANK];
    uint32_t rank = 0;
    for (uint32_t axis = 0; axis < t->part->range_count; axis++) {
        const tenlode_range *range = &block->box[axis];
        if (t->part->dropped_axes >> axis & 1)
            continue;
        const uint64_t start = (range->start - t->part->ranges[axis].start) / range->step;
        slice[rank] = (tenlode_range){start, range->count, 1};
        shape[rank++] = range->count;
    }
    const tenlode_write_options piece =
        t->write.flags & TENLODE_WRITE_APPEND
            ? t->write
            : TENLODE_WRITE_OPTIONS(.cast = t->write.cast, .slice = slice, .slice_rank = rank);
    return write_elements(t, &piece, rank, shape, block->elements, err);
}

static tenlode_status write_blocks(const transfer *t, tenlode_error *err)
{
    const tenlode_selection *part = t->part;
    const tenlode_block *block;
    TRY(tenlode_blocks_next(t->blocks, &block, err));
    if (!block->left)
        return write_elements(t, &t->write, part->rank, part->shape,
                              block->count ? block->elements : "", err);
    if (!(t->write.flags & (TENLODE_WRITE_APPEND | TENLODE_WRITE_IN_PLACE)))
        TRY(write_elements(t, &t->write, part->rank, part->shape, NULL, err));
    while (block->count) {
        TRY(write_block(t, block, err));
        if (t->given.progress &&
            t->given.progress(t->given.context, part->count - block->left, part->count))
            return error_set_at(t->from, err, TENLODE_ERR_CANCELLED, "cancelled");
        TRY(tenlode_blocks_next(t->blocks, &block, err));
    }
    return TENLODE_OK;
}

static void note_change(const transfer *t, const char *how)
{
    tenlode_error note;
    (void)error_set_at(t->from, &note, TENLODE_ERR_TYPE, "it is copied %s", how);
    note.status = TENLODE_OK;
    if (t->given.note)
        t->given.note(t->given.context, &note);
}

static tenlode_status choose_type(transfer *t, const tenlode_info *info, tenlode_error *err)
{
    const tenlode_node from = t->from;
    if (info->flavor == TENLODE_FLAVOR_ENUM)
        note_change(t, "as the enum's integers, without their labels");
    if (info->dtype <= TENLODE_STRING && info->flavor != TENLODE_FLAVOR_TIME)
        return TENLODE_OK;
    TRY(tenlode_describe_type(from, NULL, &t->stored, err));
    if (t->stored->rank)
        return error_set_at(from, err, TENLODE_ERR_UNSUPPORTED,
                            "each element is an array of this type: use convert or cp");
    if (t->stored->dtype == TENLODE_RECORD && t->stored->note)
        note_change(t, t->stored->note);
    t->write.stored_type = t->stored;
    return error_at_node(err, tenlode_type_for_memory(t->stored, &t->type, err), from);
}

static tenlode_status run(transfer *t, tenlode_error *err)
{
    tenlode_info info;
    TRY(options_copy(&t->write, sizeof t->write, t->given.write, err));
    t->write.struct_size = sizeof t->write;
    TRY(tenlode_describe(t->from, NULL, &info, err));
    if (!t->given.part)
        TRY(tenlode_select(info.rank, info.shape, NULL, &t->all, err));
    t->part = t->given.part ? t->given.part : t->all;
    if (t->part->range_count != info.rank)
        return error_set_at(t->from, err, TENLODE_ERR_SHAPE,
                            "the part is of a value with %u axes, not %u", t->part->range_count,
                            info.rank);
    t->dtype = t->given.dtype ? t->given.dtype : info.dtype;
    t->write.flags |= info.is_null ? TENLODE_WRITE_NULL : 0;
    if (!t->given.dtype)
        TRY(choose_type(t, &info, err));

    tenlode_blocks_options options =
        TENLODE_BLOCKS_OPTIONS(.dtype = t->given.dtype, .cast = t->given.cast, .type = t->type,
                               .least_count = least_block(t), .info = &info);
    tenlode_selection_apply(t->part, &options);
    TRY(tenlode_blocks_open(t->from, NULL, &options, &t->blocks, err));
    return write_blocks(t, err);
}

tenlode_status tenlode_convert_values(tenlode_node from, tenlode_node to, const char *to_path,
                                      const tenlode_convert_values_options *options,
                                      tenlode_error *err)
{
    transfer t = {.from = from, .to = to, .path = to_path};
    TRY(options_copy(&t.given, sizeof t.given, options, err));
    const tenlode_status status = run(&t, err);
    tenlode_blocks_close(t.blocks);
    tenlode_free(t.all);
    tenlode_free(t.stored);
    tenlode_free(t.type);
    return status;
}
