#include "tenlode/blocks.h"

#include <stdlib.h>

#include "base/blocks.h"
#include "base/checked.h"
#include "base/column.h"
#include "base/node_error.h"
#include "base/options.h"
#include "base/slice.h"

enum {
    BLOCK_BYTES = 4 << 20,
    FILTERED_BLOCK_BYTES = 16 << 20 /* a chunk is decoded again for each block that cuts it */
};

struct tenlode_blocks {
    tenlode_node node;
    tenlode_blocks_options options;
    tenlode_block block;
    uint64_t total;
    bool is_one_block;
    bool is_everything;
    bool is_held; /* the one block has been read */
    bool needs_verifying;
    void *memory; /* that the elements point to */
    buffer room;
    max_align_t small_room[16];
    tenlode_range box[TENLODE_MAX_RANK];
    blocks cutter;
};

static uint64_t element_bytes(const tenlode_blocks *b, const tenlode_info *info)
{
    if (!b->options.type)
        return b->options.dtype == TENLODE_STRING
                   ? max_u64(info->string_size, USUAL_HANDLE_BYTES)
                   : max_u64(tenlode_dtype_size(b->options.dtype), 1);
    if (type_item(b->options.type)->type_class != TENLODE_CLASS_SEQUENCE)
        return type_usual_bytes(b->options.type);
    /* Sequences may be long, but are not longer on average than their share of the file. */
    tenlode_file_info file;
    tenlode_describe_file(b->node.file, &file);
    return max_u64(type_usual_bytes(b->options.type), file.size / max_u64(info->count, 1));
}

static tenlode_status count_own_axes(const tenlode_blocks *b, const tenlode_info *info,
                                     uint32_t *rank, tenlode_error *err)
{
    tenlode_type *stored = NULL;
    if (b->options.type)
        TRY(tenlode_describe_type(b->node, NULL, &stored, err));
    *rank = info->rank - (uint32_t)min_u64(stored ? stored->rank : 0, info->rank);
    tenlode_free(stored);
    return TENLODE_OK;
}

static tenlode_status plan(tenlode_blocks *b, const tenlode_info *info, tenlode_error *err)
{
    const tenlode_blocks_options *options = &b->options;
    uint32_t rank;
    if (info->kind != TENLODE_KIND_TENSOR && info->kind != TENLODE_KIND_ATTR)
        return error_set(err, TENLODE_ERR_TYPE, "it is neither a tensor nor an attribute");
    TRY(count_own_axes(b, info, &rank, err));
    if (options->rows && rank == 0)
        return error_set(err, TENLODE_ERR_SHAPE, "a scalar has no rows");
    uint64_t shape[TENLODE_MAX_RANK];
    memcpy(shape, info->shape, rank * sizeof *shape);
    if (options->rows)
        shape[0] = options->rows->count;
    TRY(slice_settle(options->slice, options->slice_rank, rank, shape, b->box, &b->total, err));
    if (info->is_null)
        b->total = 0;

    const uint64_t limit = max_u64(
        max_u64((info->filters ? FILTERED_BLOCK_BYTES : BLOCK_BYTES) / element_bytes(b, info), 1),
        options->least_count);
    b->block = (tenlode_block){.left = b->total, .box = b->box, .rank = rank};
    b->is_everything = !options->rows && slice_is_all(rank, shape, b->box);
    b->is_one_block = b->total <= limit;
    b->needs_verifying = (options->flags & TENLODE_BLOCKS_VERIFY) && b->is_everything &&
                         !b->is_one_block && info->filters;
    const uint64_t *chunk = info->layout == TENLODE_LAYOUT_CHUNKED ? info->chunk : NULL;
    if (!b->is_one_block)
        (options->flags & TENLODE_BLOCKS_BY_CHUNK && info->filters
             ? blocks_by_chunk
             : blocks_in_order)(&b->cutter, rank, b->box, chunk, limit);
    return TENLODE_OK;
}

static tenlode_status begin(tenlode_blocks *b, tenlode_node at, const char *path,
                            const tenlode_blocks_options *options, tenlode_error *err)
{
    tenlode_info own;
    TRY(options_copy(&b->options, sizeof b->options, options, err));
    b->node = at;
    if (path)
        TRY(tenlode_find(at, path, &b->node, err));
    const tenlode_info *info = b->options.info ? b->options.info : &own;
    if (info == &own)
        TRY(tenlode_describe(b->node, NULL, &own, err));
    if (!b->options.dtype)
        b->options.dtype = info->dtype > TENLODE_STRING ? TENLODE_U8 : info->dtype;
    return error_at_node(err, plan(b, info, err), b->node);
}

tenlode_status tenlode_blocks_open(tenlode_node at, const char *path,
                                   const tenlode_blocks_options *options, tenlode_blocks **out,
                                   tenlode_error *err)
{
    if (!out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_blocks_open: `out` is NULL");
    tenlode_blocks *b = *out = malloc(sizeof *b);
    if (!b)
        return error_memory(err);
    memset(b, 0, offsetof(tenlode_blocks, small_room));
    const tenlode_status status = begin(b, at, path, options, err);
    if (status != TENLODE_OK) {
        free(b);
        *out = NULL;
    }
    return status;
}

static tenlode_status read_box(tenlode_blocks *b, const tenlode_read_options *options,
                               tenlode_error *err)
{
    const tenlode_type *type = b->options.type;
    const uint64_t count = b->block.count;
    tenlode_free(b->memory);
    b->memory = NULL;
    if (!type && b->options.dtype == TENLODE_STRING) {
        tenlode_texts *texts;
        TRY(tenlode_read_texts(b->node, NULL, options, &texts, err));
        b->memory = texts;
        b->block.elements = texts->items;
        return TENLODE_OK;
    }
    uint64_t size;
    if (!checked_mul(count, type ? type->size : tenlode_dtype_size(b->options.dtype), &size))
        size = UINT64_MAX;
    void *dst = size <= sizeof b->small_room ? b->small_room : buffer_reuse(&b->room, size);
    if (!dst)
        return error_at_node(err, error_memory(err), b->node);
    b->block.elements = dst;
    return type ? tenlode_read_typed(b->node, NULL, type, dst, count, options, &b->memory, err)
                : tenlode_read(b->node, NULL, b->options.dtype, dst, count, options, err);
}

static tenlode_status read_block(tenlode_blocks *b, tenlode_error *err)
{
    tenlode_read_options options = TENLODE_READ_OPTIONS(.cast = b->options.cast);
    if (!b->is_one_block || !b->is_everything) {
        options.slice = b->box;
        options.slice_rank = b->block.rank;
    }
    if (!b->options.rows)
        return read_box(b, &options, err);

    const tenlode_range rows = b->box[0];
    uint64_t *chosen = calloc((size_t)rows.count, sizeof *chosen);
    if (!chosen)
        return error_at_node(err, error_memory(err), b->node);
    for (uint64_t i = 0; i < rows.count; i++)
        chosen[i] = b->options.rows->items[rows.start + i * rows.step];
    const tenlode_indices lists[TENLODE_MAX_RANK] = {{chosen, rows.count}};
    options.indices = lists;
    b->box[0] = (tenlode_range){0, TENLODE_TO_END, 1};
    const tenlode_status status = read_box(b, &options, err);
    b->box[0] = rows;
    free(chosen);
    return status;
}

tenlode_status tenlode_blocks_next(tenlode_blocks *b, const tenlode_block **block,
                                   tenlode_error *err)
{
    if (!b || !block)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_blocks_next: an argument is NULL");
    *block = &b->block;
    b->block.count = 0;
    if (!b->block.left)
        return TENLODE_OK;
    if (b->needs_verifying)
        TRY(tenlode_verify(b->node, NULL, err));
    b->needs_verifying = false;
    b->block.count = b->is_one_block ? b->total : blocks_next(&b->cutter, b->box);
    b->block.left -= b->block.count;
    if (!b->is_held)
        TRY(read_block(b, err));
    b->is_held = b->is_one_block;
    return TENLODE_OK;
}

void tenlode_blocks_rewind(tenlode_blocks *b)
{
    b->block.left = b->total;
    if (!b->is_one_block)
        blocks_rewind(&b->cutter);
}

void tenlode_blocks_close(tenlode_blocks *b)
{
    if (!b)
        return;
    tenlode_free(b->memory);
    buffer_free(&b->room);
    free(b);
}
