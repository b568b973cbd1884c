#include "stores/adios2/read/tensors.h"

#include "base/blocks.h"
#include "base/checked.h"
#include "base/dtype.h"
#include "base/slice.h"
#include "stores/adios2/read/blocks.h"
#include "stores/adios2/read/describe.h"
#include "stores/adios2/read/joined_steps.h"
#include "stores/adios2/read/strings.h"
#include "stores/adios2/types.h"

/* Bytes fetched at a time for a cast or a stride. Each fetch decodes the blocks it meets again. */
#define BOUNCE_SIZE ((uint64_t)32 << 20)

/* Up to here, filling a box first costs less than asking whether blocks cover it. */
#define SMALL_BOX_SIZE 65536

/* ---- Global arrays --------------------------------------------------------------------------- */

/* ADIOS2 leaves alone what no block covers. */
static tenlode_status fill_gaps(reader *r, const tenlode_range *box, uint8_t *dst,
                                tenlode_error *err)
{
    const bp_node *node = r->tree.node;
    const uint32_t rank = node->value.rank;
    const size_t size = tenlode_dtype_size(node->value.dtype);
    const uint64_t count = slice_count(rank, box);
    if (count * size > SMALL_BOX_SIZE) {
        TRY(reader_locate_blocks(r, node, err));
        uint64_t covered = 0;
        for (size_t i = 0; r->blocks_are_known && i < r->blocks.count; i++)
            covered += box_overlap(rank, box_set_get(&r->blocks, rank, i), box);
        if (covered == count)
            return TENLODE_OK;
    }
    const void *fill = NULL;
    TRY(reader_fill(&r->tree.store, &fill, err));
    if (fill)
        sink_put_strided(&(store_sink){.element_size = size, .direct = dst}, 0, fill, 0, count);
    else
        memset(dst, 0, count * size);
    return TENLODE_OK;
}

static tenlode_status fetch_box(reader *r, const tenlode_range *box, void *dst, tenlode_error *err)
{
    const bp_node *node = r->tree.node;
    TRY(fill_gaps(r, box, dst, err));
    if (r->joined) {
        TRY(reader_locate_blocks(r, node, err));
        return joined_steps_get(r->engine.handle, reader_joined_timeline(r, node),
                                r->passed - 1 - r->joined, box, dst, err);
    }
    if (!select_box(node->variable, node->value.rank, NULL, box) ||
        adios2_get(r->engine.handle, node->variable, dst, adios2_mode_sync) != adios2_error_none)
        return reader_failed(r, err);
    return TENLODE_OK;
}

static tenlode_status get_box(reader *r, uint32_t rank, const tenlode_range *box, void *dst,
                              tenlode_error *err)
{
    const size_t size = tenlode_dtype_size(r->tree.value->dtype);
    tenlode_range bound[TENLODE_MAX_RANK];
    const uint64_t count = slice_count(rank, box);
    if (!r->has_ahead || r->blocks_of != r->tree.node || !count ||
        box_overlap(rank, r->ahead_box, box) < count) {
        if (!count || !reader_plan_ahead(r, box, bound))
            return fetch_box(r, box, dst, err);
        r->has_ahead = false;
        if (!buffer_reuse(&r->ahead, slice_count(rank, bound) * size))
            return error_memory(err);
        /* Damage in the next blocks is no reason to withhold this one. */
        tenlode_error ignored;
        if (fetch_box(r, bound, r->ahead.bytes, &ignored) != TENLODE_OK)
            return fetch_box(r, box, dst, err);
        memcpy(r->ahead_box, bound, rank * sizeof *bound);
        r->has_ahead = true;
    }
    uint64_t shape[TENLODE_MAX_RANK];
    tenlode_range within[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < rank; axis++) {
        shape[axis] = r->ahead_box[axis].count;
        within[axis] =
            (tenlode_range){box[axis].start - r->ahead_box[axis].start, box[axis].count, 1};
    }
    sink_put_slice(&(store_sink){.element_size = size, .direct = dst}, r->ahead.bytes, rank, shape,
                   within);
    return TENLODE_OK;
}

/* ADIOS2 has no strides: this fetches the box around a part of the slice, and picks from it. */
static tenlode_status deliver_part(reader *r, const tenlode_range *part, uint64_t index,
                                   store_sink *sink, tenlode_error *err)
{
    const uint32_t rank = r->tree.value->rank;
    const size_t size = tenlode_dtype_size(r->tree.value->dtype);
    tenlode_range box[TENLODE_MAX_RANK];
    tenlode_range within[TENLODE_MAX_RANK];
    uint64_t shape[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < rank; axis++) {
        shape[axis] = (part[axis].count - 1) * part[axis].step + 1;
        box[axis] = (tenlode_range){part[axis].start, shape[axis], 1};
        within[axis] = (tenlode_range){0, part[axis].count, part[axis].step};
    }
    uint8_t *bytes = buffer_reuse(&r->bounce, slice_count(rank, box) * size);
    if (!bytes)
        return error_memory(err);
    TRY(get_box(r, rank, box, bytes, err));
    slice_runs runs;
    slice_runs_init(&runs, rank, shape, within);
    for (uint64_t run = 0; run < runs.total && !sink_discards(sink); run++)
        sink_put_strided(sink, index + run * runs.length,
                         bytes + slice_run_start(&runs, run) * size, runs.stride * size,
                         runs.length);
    return TENLODE_OK;
}

static tenlode_status read_array(reader *r, const tenlode_range *slice, store_sink *sink,
                                 tenlode_error *err)
{
    const uint32_t rank = r->tree.value->rank;
    uint64_t limit = BOUNCE_SIZE / tenlode_dtype_size(r->tree.value->dtype);
    bool has_strides = false;
    for (uint32_t axis = 0; axis < rank; axis++) {
        has_strides |= slice[axis].count > 1 && slice[axis].step > 1;
        limit /= slice[axis].count > 1 ? slice[axis].step : 1;
    }
    if (sink->direct && !has_strides)
        return get_box(r, rank, slice, sink->direct, err);
    blocks parts;
    blocks_in_order(&parts, rank, slice, NULL, max_u64(limit, 1));
    tenlode_range part[TENLODE_MAX_RANK];
    for (uint64_t index = 0, count; (count = blocks_next(&parts, part)); index += count)
        TRY(deliver_part(r, part, index, sink, err));
    return TENLODE_OK;
}

static tenlode_status verify_box(void *r, const tenlode_range *box, tenlode_error *err)
{
    return read_array(r, box, &(store_sink){0}, err);
}

/* ---- Values that are read whole -------------------------------------------------------------- */

static tenlode_status get_blocks(reader *r, const bp_node *node, uint8_t *dst, tenlode_error *err)
{
    adios2_varinfo *info = reader_inquire_blocks(r, node->variable, node->stored_name);
    uint64_t left = node->value.count;
    for (size_t block = 0; info && block < info->nblocks; block++) {
        uint64_t shape[TENLODE_MAX_RANK];
        uint64_t elements = 0;
        if (!variable_select_block(node->variable, info, block, node->value.rank, shape) ||
            !checked_count(node->value.rank, shape, &elements) || elements > left ||
            (elements && adios2_get(r->engine.handle, node->variable, dst, adios2_mode_sync) !=
                             adios2_error_none)) {
            adios2_free_blockinfo(info);
            return reader_failed(r, err);
        }
        dst += elements * tenlode_dtype_size(node->value.dtype);
        left -= elements;
    }
    adios2_free_blockinfo(info);
    return left ? error_set(err, TENLODE_ERR_CORRUPT, "ADIOS2 gives only some of its blocks")
                : TENLODE_OK;
}

/* Loads a scalar, strings or a local array into the memory of the step. */
static tenlode_status load_whole(reader *r, bp_node *node, tenlode_error *err)
{
    bp_value *value = &node->value;
    if (node->form.dtype == TENLODE_STRING)
        return reader_get_string(r, node->variable, value, err);
    const bool is_strings = value->dtype == TENLODE_STRING;
    const uint64_t width =
        is_strings ? value->shape[value->rank] : tenlode_dtype_size(value->dtype);
    if (value->count * width > TENLODE_MAX_TEXTS)
        return error_set(err, TENLODE_ERR_LIMIT, "%s of more than %" PRIu64 " bytes",
                         is_strings ? "strings" : "a local array", TENLODE_MAX_TEXTS);
    void *bytes = arena_alloc(&r->tree.step_memory, value->count * width);
    if (!bytes)
        return error_memory(err);
    if (node->is_local &&
        joined_steps_are_several(reader_joined_timeline(r, node), r->passed - 1 - r->joined))
        return joined_steps_refuse(err);
    /* It would fetch every block from the first step's data. */
    if (node->is_local && r->state.is_flattened && r->state.stored_steps > 1)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "ADIOS2 misreads a local array in a folder with FlattenSteps: the "
                         "parameter IgnoreFlattenSteps=On shows each step");
    if (node->is_local)
        TRY(get_blocks(r, node, bytes, err));
    else if (width && (!select_box(node->variable, node->form.rank, value->shape, NULL) ||
                       adios2_get(r->engine.handle, node->variable, bytes, adios2_mode_sync) !=
                           adios2_error_none))
        return reader_failed(r, err);
    if (is_strings)
        return reader_split_rows(r, value, bytes, width, err);
    value->elements = bytes;
    return TENLODE_OK;
}

tenlode_status reader_read(store *s, const tenlode_range *slice, store_sink *sink,
                           tenlode_error *err)
{
    reader *r = (reader *)s;
    bp_node *node = r->tree.node;
    const bp_value *value = r->tree.value;
    if (value->dtype == TENLODE_OTHER)
        return sink_discards(sink)
                   ? TENLODE_OK
                   : error_set(err, TENLODE_ERR_UNSUPPORTED, "%s", r->tree.type.note);
    if (!node_is_global_array(node)) {
        if (node && !value->elements)
            TRY(load_whole(r, node, err));
        sink_put_slice(sink, value->elements, value->rank, value->shape, slice);
        return TENLODE_OK;
    }
    if (!slice && sink_discards(sink))
        return reader_boxes(s, verify_box, r, err);
    tenlode_range all[TENLODE_MAX_RANK];
    slice_of_all(value->rank, value->shape, all);
    return read_array(r, slice ? slice : all, sink, err);
}
