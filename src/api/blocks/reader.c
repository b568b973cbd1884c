#include "api/blocks/reader.h"

#include <stdlib.h>

#include "api/blocks/grain.h"
#include "api/value_run.h"
#include "base/checked.h"
#include "base/column.h"
#include "base/node_error.h"
#include "base/options.h"
#include "base/slice.h"

enum {
    DEFAULT_MEMORY = 64 << 20,
    BLOCK_BYTES = 4 << 20,
    PAIR_BLOCK_BYTES = 512 << 10,   /* both blocks then stay in the cache */
    ENCODED_BLOCK_BYTES = 16 << 20, /* enough chunks for several threads */
    MEMORY_PARTS = 4,               /* a piece, its parcel, a block, and a pair's other block */
    ATTRIBUTE_BLOCKS = 4,
    BLOCKS_BEFORE_GROWING = 8
};

/* ---- Opening ---- */

static tenlode_status count_own_axes(block_source *s, const tenlode_info *info, tenlode_error *err)
{
    tenlode_type *stored = NULL;
    if (s->type && info->rank)
        TRY(tenlode_describe_type(s->node, NULL, &stored, err));
    s->rank = info->rank - (uint32_t)min_u64(stored ? stored->rank : 0, info->rank);
    tenlode_free(stored);
    return TENLODE_OK;
}

/* Points *info at the value's description, which may be `own`. */
static tenlode_status add_source(tenlode_blocks *b, tenlode_node at,
                                 const tenlode_blocks_options *options, tenlode_info *own,
                                 const tenlode_info **info, tenlode_error *err)
{
    block_source *s = &b->sources[b->source_count++];
    memset(s, 0, offsetof(block_source, small_room));
    s->node = at;
    s->type = options->type;
    s->dtype = options->dtype;
    s->cast = options->cast;
    s->rows = b->options.rows;
    s->rows_axis = b->options.rows_axis;
    s->rows_rank = b->options.rows_rank ? b->options.rows_rank : 1;
    *info = options->info ? options->info : own;
    if (*info == own)
        TRY(tenlode_describe(at, NULL, own, err));
    if ((*info)->kind != TENLODE_KIND_TENSOR && (*info)->kind != TENLODE_KIND_ATTR)
        return error_set_at(at, err, TENLODE_ERR_TYPE, "it is neither a tensor nor an attribute");
    if (!s->dtype)
        s->dtype = (*info)->dtype > TENLODE_STRING ? TENLODE_U8 : (*info)->dtype;
    if (s->type)
        s->usual_bytes = type_usual_bytes(s->type);
    else if (s->dtype != TENLODE_STRING)
        s->usual_bytes = max_u64(tenlode_dtype_size(s->dtype), 1);
    else /* As stored, then as a copy with a tenlode_text. */
        s->usual_bytes = (*info)->string_size
                             ? 2 * (uint64_t)(*info)->string_size + sizeof(tenlode_text) + 1
                             : USUAL_HANDLE_BYTES;
    return count_own_axes(s, *info, err);
}

/* Strings and sequences may be long, but on average not longer than their share of the file. */
static uint64_t cautious_bytes(const block_source *s, const tenlode_info *info)
{
    if (s->type ? !type_has_handles(s->type) : s->dtype != TENLODE_STRING)
        return s->usual_bytes;
    tenlode_file_info file;
    tenlode_describe_file(s->node.file, &file);
    return max_u64(s->usual_bytes, file.size / info->count);
}

bool block_source_is_sparse(const block_source *s, uint64_t passes)
{
    tenlode_info info;
    tenlode_range *boxes;
    uint64_t count, stored = 0;
    if (tenlode_describe(s->node, NULL, &info, NULL) != TENLODE_OK ||
        tenlode_stored_boxes(s->node, NULL, &boxes, &count, NULL) != TENLODE_OK)
        return false;
    for (uint64_t i = 0; i < count; i++)
        stored += slice_count(info.rank, boxes + i * info.rank);
    tenlode_free(boxes);
    return stored < info.count / max_u64(passes, 1);
}

static tenlode_status plan_order(tenlode_blocks *b, const tenlode_info *const infos[2],
                                 uint64_t bytes, uint64_t usual, tenlode_error *err)
{
    const tenlode_blocks_options *options = &b->options;
    const bool is_pair = infos[1] != NULL;
    grain grains[2];
    uint64_t cautious = 0;
    for (uint32_t i = 0; i < (is_pair ? 2U : 1U); i++) {
        TRY(value_run(&b->sources[i].node, NULL,
                      &(value_job){.action = value_grain, .context = &grains[i]}, err));
        cautious += cautious_bytes(&b->sources[i], infos[i]);
        /* Each block of listed rows may be a pass over all of the value. */
        if (grains[i].favours_large_reads || options->rows)
            usual = max_u64(usual,
                            min_u64(ENCODED_BLOCK_BYTES, options->memory / MEMORY_PARTS) / bytes);
    }
    const uint32_t rank = b->block.rank;
    const bool second_is_coarser =
        is_pair && blocks_grain_count(rank, b->slice, grains[1].extent) >
                       blocks_grain_count(rank, b->slice, grains[0].extent);
    if (!(b->order = malloc(sizeof *b->order)))
        return error_at_node(err, error_memory(err), b->sources[0].node);
    memset(b->order, 0, offsetof(regrouper, bands));
    b->regrouped = &b->sources[second_is_coarser];
    const uint64_t part = max_u64(options->memory / MEMORY_PARTS / cautious, 1);
    block_demands demands = {
        .rank = rank,
        .slice = b->slice,
        .source = grains[second_is_coarser].extent,
        .taker = is_pair ? grains[!second_is_coarser].extent : NULL,
        .is_row_major = !is_pair && !(options->flags & TENLODE_BLOCKS_ANY_ORDER),
        .usual = usual,
        .most = max_u64((options->memory - options->memory / MEMORY_PARTS) / bytes, usual),
        .least = options->least_count,
        .part = part,
    };
    regroup_plan(b->order, &demands);
    const uint64_t passes = b->order->bands.largest / demands.part;
    if (b->order->uses_spool && block_source_is_sparse(b->regrouped, passes)) {
        demands.source = NULL;
        demands.usual = max_u64(usual, part);
        regroup_plan(b->order, &demands);
    }
    /* Otherwise all is decoded for the first block anyway. */
    b->needs_verifying = (options->flags & TENLODE_BLOCKS_VERIFY) && b->is_everything &&
                         infos[0]->filters && b->order->bands.largest < b->total;
    return TENLODE_OK;
}

static tenlode_status shape_by_rows(const block_source *s, uint64_t *shape, tenlode_error *err)
{
    if (s->rank == 0)
        return error_set_at(s->node, err, TENLODE_ERR_SHAPE, "a scalar has no rows");
    if (s->rows_axis + s->rows_rank > s->rank)
        return error_set_at(s->node, err, TENLODE_ERR_SHAPE, "it has no axis %u",
                            s->rows_axis + s->rows_rank - 1);
    for (uint32_t i = 0; i < s->rows_rank; i++) {
        if (s->rows[i].count != s->rows->count)
            return error_set_at(s->node, err, TENLODE_ERR_SHAPE,
                                "the lists of its points differ in length");
        if (s->rows[i].count && !s->rows[i].items)
            return error_set_at(s->node, err, TENLODE_ERR_ARGUMENT,
                                "a list of `rows` has a count, but its items are NULL");
        shape[s->rows_axis + i] = i ? 1 : s->rows->count;
    }
    return TENLODE_OK;
}

static tenlode_status plan(tenlode_blocks *b, const tenlode_info *const infos[2],
                           tenlode_error *err)
{
    const tenlode_blocks_options *options = &b->options;
    const block_source *first = &b->sources[0];
    const uint32_t rank = first->rank;
    const bool is_pair = infos[1] != NULL;
    uint64_t shape[TENLODE_MAX_RANK];
    memcpy(shape, infos[0]->shape, rank * sizeof *shape);
    if (is_pair && (b->sources[1].rank != rank || infos[0]->is_null != infos[1]->is_null ||
                    memcmp(shape, infos[1]->shape, rank * sizeof *shape) != 0))
        return error_set_at(first->node, err, TENLODE_ERR_SHAPE,
                            "the other value of the pair has another shape");
    if (options->rows)
        TRY(shape_by_rows(first, shape, err));
    const tenlode_status status =
        slice_settle(options->slice, options->slice_rank, rank, shape, b->slice, &b->total, err);
    TRY(error_at_node(err, status, first->node));
    if (infos[0]->is_null)
        b->total = 0;
    b->block = (tenlode_block){.left = b->total, .box = b->slice, .rank = rank};
    b->is_everything = !options->rows && slice_is_all(rank, shape, b->slice);

    const uint64_t bytes = first->usual_bytes + (is_pair ? b->sources[1].usual_bytes : 0);
    const uint64_t block_bytes =
        min_u64(is_pair ? PAIR_BLOCK_BYTES : BLOCK_BYTES, options->memory / MEMORY_PARTS);
    uint64_t usual = max_u64(max_u64(block_bytes / bytes, 1), options->least_count);
    /* A store loads all of an attribute, for any part of it. */
    if (infos[0]->kind == TENLODE_KIND_ATTR || (is_pair && infos[1]->kind == TENLODE_KIND_ATTR))
        usual = max_u64(usual, ceil_div(b->total, ATTRIBUTE_BLOCKS));
    const bool is_by_field = options->flags & TENLODE_BLOCKS_BY_FIELD;
    b->limit = UINT64_MAX;
    b->is_one_box = b->total <= usual || (is_by_field && b->total <= options->memory / 2 / bytes);
    if (b->is_one_box)
        return TENLODE_OK;
    /* Each field of each block is a read of its own. */
    const uint64_t least = is_by_field ? options->memory / MEMORY_PARTS / bytes : 0;
    return plan_order(b, infos, bytes, max_u64(usual, least), err);
}

static tenlode_status begin(tenlode_blocks *b, const tenlode_node *nodes, uint32_t count,
                            const tenlode_blocks_options *const options[2], tenlode_error *err)
{
    tenlode_info own[2];
    const tenlode_info *infos[2] = {NULL, NULL};
    TRY(options_copy(&b->options, sizeof b->options, options[0], err));
    if (!b->options.memory)
        b->options.memory = DEFAULT_MEMORY;
    TRY(add_source(b, nodes[0], &b->options, &own[0], &infos[0], err));
    if (count == 2) {
        tenlode_blocks_options second;
        TRY(options_copy(&second, sizeof second, options[1], err));
        TRY(add_source(b, nodes[1], &second, &own[1], &infos[1], err));
    }
    return plan(b, infos, err);
}

static tenlode_status open_reader(const tenlode_node *nodes, uint32_t count,
                                  const tenlode_blocks_options *const options[2],
                                  tenlode_blocks **out, tenlode_error *err)
{
    tenlode_blocks *b = malloc(sizeof *b);
    if (!b)
        return error_memory(err);
    memset(b, 0, offsetof(tenlode_blocks, sources));
    const tenlode_status status = begin(b, nodes, count, options, err);
    if (status == TENLODE_OK)
        *out = b;
    else
        block_reader_free(b);
    return status;
}

tenlode_status tenlode_blocks_open(tenlode_node at, const char *path,
                                   const tenlode_blocks_options *options, tenlode_blocks **out,
                                   tenlode_error *err)
{
    if (!out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_blocks_open: `out` is NULL");
    *out = NULL;
    if (path)
        TRY(tenlode_find(at, path, &at, err));
    return open_reader(&at, 1, (const tenlode_blocks_options *[]){options, NULL}, out, err);
}

tenlode_status tenlode_blocks_open_pair(tenlode_node first, const tenlode_blocks_options *options,
                                        tenlode_node second,
                                        const tenlode_blocks_options *second_options,
                                        tenlode_blocks **out, tenlode_error *err)
{
    if (!out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_blocks_open_pair: `out` is NULL");
    *out = NULL;
    return open_reader((tenlode_node[]){first, second}, 2,
                       (const tenlode_blocks_options *[]){options, second_options}, out, err);
}

/* ---- Reading one box of one source ---- */

static tenlode_status read_with(block_source *s, const tenlode_read_options *options,
                                uint64_t count, const void **elements, tenlode_error *err)
{
    tenlode_free(s->memory);
    s->memory = NULL;
    if (!s->type && s->dtype == TENLODE_STRING) {
        tenlode_texts *texts;
        TRY(tenlode_read_texts(s->node, NULL, options, &texts, err));
        s->memory = texts;
        *elements = texts->items;
        return TENLODE_OK;
    }
    uint64_t size;
    if (!checked_mul(count, s->type ? s->type->size : tenlode_dtype_size(s->dtype), &size))
        size = UINT64_MAX;
    void *dst = size <= sizeof s->small_room ? s->small_room : buffer_reuse(&s->room, size);
    if (!dst)
        return error_at_node(err, error_memory(err), s->node);
    *elements = dst;
    return s->type
               ? tenlode_read_typed(s->node, NULL, s->type, dst, count, options, &s->memory, err)
               : tenlode_read(s->node, NULL, s->dtype, dst, count, options, err);
}

/* A NULL `box` is everything. `heap_room` is for strings and sequences; 0: no limit of ours. */
static tenlode_status read_box(block_source *s, const tenlode_range *box, uint64_t count,
                               uint64_t heap_room, const void **elements, tenlode_error *err)
{
    tenlode_read_options options =
        TENLODE_READ_OPTIONS(.cast = s->cast, .slice = box, .slice_rank = box ? s->rank : 0,
                             .most_text = heap_room);
    if (!s->rows || !box)
        return read_with(s, &options, count, elements, err);

    const tenlode_range part = box[s->rows_axis];
    uint64_t *chosen = calloc((size_t)part.count, s->rows_rank * sizeof *chosen);
    if (!chosen)
        return error_at_node(err, error_memory(err), s->node);
    tenlode_indices lists[TENLODE_MAX_RANK] = {{0}};
    tenlode_range slice[TENLODE_MAX_RANK];
    memcpy(slice, box, s->rank * sizeof *box);
    for (uint32_t k = 0; k < s->rows_rank; k++) {
        uint64_t *list = chosen + k * part.count;
        for (uint64_t i = 0; i < part.count; i++)
            list[i] = s->rows[k].items[part.start + i * part.step];
        lists[s->rows_axis + k] = (tenlode_indices){list, part.count};
        slice[s->rows_axis + k] = (tenlode_range){0, TENLODE_TO_END, 1};
    }
    options.flags = s->rows_rank > 1 ? TENLODE_READ_POINTS : 0;
    options.slice = slice;
    options.indices = lists;
    const tenlode_status status = read_with(s, &options, count, elements, err);
    free(chosen);
    return status;
}

static tenlode_status read_piece(void *source, const tenlode_range *box, uint64_t count,
                                 const void **elements, tenlode_error *err)
{
    return read_box(source, box, count, 0, elements, err);
}

/* ---- From block to block ---- */

static bool uses_spool(const tenlode_blocks *b)
{
    return b->order && b->order->uses_spool;
}

static tenlode_status read_sources(tenlode_blocks *b, uint64_t count, uint64_t heap_room,
                                   tenlode_error *err)
{
    const tenlode_range *box = b->is_everything && count == b->total ? NULL : b->block.box;
    for (uint32_t i = 0; i < b->source_count; i++) {
        block_source *s = &b->sources[i];
        const void **elements = i ? &b->block.second : &b->block.elements;
        if (s != b->regrouped || !uses_spool(b)) {
            TRY(read_box(s, box, count, heap_room, elements, err));
            continue;
        }
        const tenlode_type *type = s->type ? s->type : tenlode_type_of(s->dtype);
        const element_form form = type ? element_form_of(type) : (element_form){1, NULL};
        const tenlode_status status =
            regroup_read(b->order, b->block.box, form, read_piece, s, elements, err);
        TRY(error_at_node(err, status, s->node));
    }
    return TENLODE_OK;
}

/* Reads as much of the planned box as there is room for, and counts it in *count. */
static tenlode_status read_what_fits(tenlode_blocks *b, const tenlode_range *planned,
                                     uint64_t *count, tenlode_error *err)
{
    const uint64_t least = max_u64(b->options.least_count, 1);
    for (tenlode_error own;;) {
        const bool is_whole = b->box_done == 0 && b->limit >= b->box_count;
        *count = is_whole ? b->box_count
                          : blocks_part_from(b->block.rank, planned, b->box_done, b->limit, b->box);
        b->block.box = is_whole ? planned : b->box;
        const bool can_shrink = *count > least && !uses_spool(b);
        const uint64_t heap_room = b->options.memory / MEMORY_PARTS / b->source_count + 1;
        const tenlode_status status = read_sources(b, *count, can_shrink ? heap_room : 0, &own);
        if (status != TENLODE_ERR_LIMIT || !can_shrink)
            return error_deliver(err, status, &own);
        b->limit = max_u64(*count / 8, least);
        b->fitted = 0;
    }
}

tenlode_status block_reader_next(tenlode_blocks *b, tenlode_error *err)
{
    uint64_t count = b->total;
    b->block.count = 0;
    if (!b->block.left)
        return TENLODE_OK;
    if (b->needs_verifying)
        TRY(tenlode_verify(b->sources[0].node, NULL, err));
    b->needs_verifying = false;
    if (!b->is_held) {
        if (b->box_done == b->box_count) {
            b->box_count = b->is_one_box ? b->total : regroup_next(b->order, b->planned);
            b->box_done = 0;
        }
        if (++b->fitted % BLOCKS_BEFORE_GROWING == 0 && b->limit < b->total)
            b->limit += min_u64(b->limit, b->total - b->limit);
        TRY(read_what_fits(b, b->is_one_box ? b->slice : b->planned, &count, err));
        b->box_done += count;
    }
    b->is_held = count == b->total;
    b->block.count = count;
    b->block.left -= count;
    return TENLODE_OK;
}

void block_reader_rewind(tenlode_blocks *b)
{
    b->block.left = b->total;
    b->box_done = b->box_count = 0;
    if (b->order)
        regroup_rewind(b->order);
}

void block_reader_free(tenlode_blocks *b)
{
    for (uint32_t i = 0; i < b->source_count; i++) {
        tenlode_free(b->sources[i].memory);
        buffer_free(&b->sources[i].room);
    }
    if (b->order)
        regroup_free(b->order);
    free(b->order);
    free(b);
}
