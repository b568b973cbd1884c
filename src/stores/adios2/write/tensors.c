#include "stores/adios2/write/tensors.h"

#include "base/bytes.h"
#include "base/checked.h"
#include "base/slice.h"
#include "stores/adios2/codecs.h"
#include "stores/adios2/names.h"
#include "stores/adios2/write/exact_names.h"
#include "stores/adios2/write/objects.h"
#include "stores/adios2/write/put.h"
#include "stores/adios2/write/step.h"
#include "stores/adios2/write/values.h"

#define LARGEST_HELD_TENSOR 65536

/* Below this a codec gains little, and ADIOS2 fails if it gains nothing. */
#define SMALLEST_COMPRESSED_TENSOR 4096

/* Makes room for the elements of a held tensor, and fills those from `first` on. */
static tenlode_status fill_held(bp_node *node, uint64_t first, tenlode_error *err)
{
    bp_value *value = &node->value;
    const size_t size = tenlode_dtype_size(value->dtype);
    TRY(value_reserve(value, value->count * size, err));
    sink_put_strided(&(store_sink){.element_size = size, .direct = value->elements}, first,
                     &node->plan->fill, 0, value->count - first);
    return TENLODE_OK;
}

/* Makes a tensor part of this step, with nothing written yet. */
static tenlode_status start_tensor(writer *w, bp_node *node, bool will_be_covered,
                                   tenlode_error *err)
{
    tensor_plan *plan = node->plan;
    TRY(writer_touch(w, node, err));
    if (plan->is_held)
        TRY(fill_held(node, will_be_covered ? node->value.count : 0, err));
    node->kind = TENLODE_KIND_TENSOR;
    plan->stamp = w->tree.stamp;
    plan->is_put = false;
    box_set_clear(&plan->boxes);
    return TENLODE_OK;
}

static tenlode_status copy_text(arena *memory, const void *from, void *to, tenlode_error *err)
{
    tenlode_text text;
    memcpy(&text, from, sizeof text);
    if (!(text.bytes = arena_text(memory, text.size ? text.bytes : "", text.size)))
        return error_memory(err);
    memcpy(to, &text, sizeof text);
    return TENLODE_OK;
}

static tenlode_status write_held(writer *w, bp_value *value, const tenlode_range *slice,
                                 const char *items, tenlode_error *err)
{
    const size_t size = tenlode_dtype_size(value->dtype);
    slice_runs runs;
    slice_runs_init(&runs, value->rank, value->shape, slice);
    if (value->dtype != TENLODE_STRING) {
        slice_scatter(&runs, size, items, value->elements);
        return TENLODE_OK;
    }
    for (uint64_t run = 0; run < runs.total; run++) {
        char *to = (char *)value->elements + slice_run_start(&runs, run) * size;
        for (uint64_t i = 0; i < runs.length; i++, items += size)
            TRY(copy_text(&w->tree.step_memory, items, to + i * runs.stride * size, err));
    }
    return TENLODE_OK;
}

static tenlode_status write_block(writer *w, bp_node *node, const tenlode_range *box,
                                  const void *items, bool puts, tenlode_error *err)
{
    bool overlaps = false;
    TRY(box_set_add(&node->plan->boxes, node->value.rank, box, &overlaps, err));
    if (overlaps)
        return unsupported(err, "ADIOS2 cannot write elements twice in one step");
    if (puts)
        TRY(writer_put(w, node, box, items, err));
    node->plan->is_put = true;
    return TENLODE_OK;
}

/* BP5 reads all steps of a variable as compressed, or none. Its first step decides. */
static tenlode_status choose_codec(const writer *w, const bp_node *node, const bp_value *value,
                                   const char **codec, tenlode_error *err)
{
    const bool is_published = node->form.dtype != TENLODE_NO_DTYPE;
    const uint64_t size = value->count * tenlode_dtype_size(value->dtype);
    const bool is_plain = is_published ? !node->plan->codec && !node->plan->was_compressed
                                       : size && size < SMALLEST_COMPRESSED_TENSOR;
    if (!*codec || !**codec || is_plain || value->rank == 0 || value->dtype == TENLODE_STRING)
        *codec = NULL;
    if (is_published && !is_plain &&
        (!*codec || (node->plan->codec && !same_text(*codec, node->plan->codec))))
        return unsupported(err, "its earlier steps have a codec, and ADIOS2 cannot change that");
    if (!*codec || (is_published && node->plan->codec))
        return TENLODE_OK;
    return engine_check_codec(*codec, w->options.format, value->dtype, value->rank, err);
}

/* Blocks of two steps that readers see as one would overlap, in no fixed order. */
static tenlode_status check_unflattened(const writer *w, const bp_node *node, tenlode_error *err)
{
    if (w->is_flattened && node->form.dtype != TENLODE_NO_DTYPE && !writer_has_written(w, node))
        return unsupported(err, "the folder was written with FlattenSteps, so a later step "
                                "cannot replace a tensor");
    return TENLODE_OK;
}

static tenlode_status check_definition(const writer *w, const bp_node *node, const bp_value *value,
                                       bool must_be_new, tenlode_error *err)
{
    if (node->kind == TENLODE_KIND_GROUP && (writer_has_in_step(w, node) || !node_parent(node)))
        return error_set(err, TENLODE_ERR_EXISTS, "is a group, which a tensor does not replace");
    if (writer_has_written(w, node) && must_be_new)
        return error_set(err, TENLODE_ERR_EXISTS, "exists already");
    if (writer_has_written(w, node) && node->plan->is_put)
        return unsupported(err, "ADIOS2 cannot write elements twice in one step");
    if (value->dtype == TENLODE_STRING && value->count > TENLODE_MAX_TEXTS / sizeof(tenlode_text))
        return error_set(err, TENLODE_ERR_LIMIT, "%" PRIu64 " strings are too many for one step",
                         value->count);
    TRY(check_unflattened(w, node, err));
    return form_check(node->form, form_of_tensor(value->dtype, value->rank), false, err);
}

static tenlode_status set_fill(writer *w, tensor_plan *plan, const tenlode_type *type,
                               const void *fill, tenlode_error *err)
{
    static const char zeros[sizeof plan->fill];
    memset(&plan->fill, 0, sizeof plan->fill);
    if (fill)
        TRY(value_plain_items(w, type, fill, 1, &fill, err));
    if (fill && type->dtype == TENLODE_STRING)
        TRY(copy_text(&w->tree.memory, fill, &plan->fill, err));
    else if (fill)
        memcpy(&plan->fill, fill, tenlode_dtype_size(type->dtype));
    plan->has_fill = memcmp((const char *)&plan->fill, zeros, sizeof zeros) != 0;
    return TENLODE_OK;
}

static tenlode_status check_fill(writer *w, const tenlode_type *type, bp_form form,
                                 const void *fill, tenlode_error *err)
{
    if (fill &&
        memcmp(fill, (const char *)fill + type->item_size, type->size - type->item_size) != 0)
        return unsupported(err, "ADIOS2 cannot hold an array as a fill value");
    if (fill)
        TRY(value_plain_items(w, type, fill, 1, &fill, err));
    return value_check_strings(w, form, fill, fill != NULL, err);
}

static bool is_rank_table(const bp_node *node)
{
    return node->value.dtype == TENLODE_I8 && node->value.rank == 2 &&
           strcmp(node->path, RANK_TABLE) == 0;
}

static bool rows_add_up(const store_value *given)
{
    uint64_t rows = 0;
    for (uint64_t i = 0; i < given->local_blocks; i++) {
        if (!checked_add(rows, given->local_rows[i], &rows))
            return false;
    }
    return given->rank && rows == given->shape[0];
}

/* The copy of a local array has the same blocks. Its first step decides whether it is one. */
static tenlode_status keep_local_rows(writer *w, bp_node *node, const store_value *given,
                                      tenlode_error *err)
{
    bp_value *value = &node->value;
    const bool has_rows = given->local_rows && given->local_blocks && rows_add_up(given);
    if (node->form.dtype == TENLODE_NO_DTYPE)
        node->is_local = has_rows && !node->plan->codec && !w->team.is_parallel;
    value->local_rows = NULL;
    if (!node->is_local || !has_rows)
        return TENLODE_OK;
    value->local_blocks = given->local_blocks;
    value->local_rows =
        arena_copy(&w->tree.step_memory, given->local_rows, given->local_blocks * sizeof(uint64_t));
    return value->local_rows ? TENLODE_OK : error_memory(err);
}

tenlode_status writer_define(store *s, const char *path, const store_definition *definition,
                             const void *elements, tenlode_error *err)
{
    writer *w = (writer *)s;
    const tenlode_type *type = definition->value.type;
    uint64_t shape[TENLODE_MAX_RANK] = {0};
    bp_value value;
    bp_node *node = NULL;
    TRY(value_of_stored(&definition->value, shape, &value, err));
    const bool is_always_held = value.rank == 0 || value.dtype == TENLODE_STRING;
    const char *codec = definition->codec;
    const bp_form form = form_of_tensor(value.dtype, value.rank);
    const void *items = NULL;
    writer_expect_repeat(w);
    TRY(writer_place(w, path, &node, err));
    TRY(check_definition(w, node, &value, definition->must_be_new, err));
    TRY(choose_codec(w, node, &value, &codec, err));
    TRY(check_fill(w, type, form, definition->fill, err));
    if (elements) {
        TRY(value_plain_items(w, type, elements, value.count, &items, err));
        TRY(value_check_strings(w, form, items, value.count, err));
    }

    TRY(writer_plan(w, node, err));
    tensor_plan *plan = node->plan;
    if (!same_text(codec, plan->codec) &&
        !(plan->codec = codec ? arena_text(&w->tree.memory, codec, strlen(codec)) : NULL) && codec)
        return error_memory(err);
    if (writer_has_written(w, node)) {
        for (bp_attr *attr = node->first_attr; attr; attr = attr->next)
            writer_unset_attr(attr);
    }
    writer_forget_below(node);
    TRY(set_fill(w, plan, type, definition->fill, err));
    if (elements && definition->fill)
        TRY(value_plain_items(w, type, elements, value.count, &items, err));
    TRY(bp_value_describe(&w->tree, &node->value, value.dtype, value.rank, shape, err));
    TRY(writer_name_tensor(w, node, definition->value.flat_name, err));
    if (node->form.dtype == TENLODE_NO_DTYPE)
        node->value.is_char = value.is_char || is_rank_table(node);
    TRY(keep_local_rows(w, node, &definition->value, err));
    plan->is_growable = definition->value.rank && !codec_needs_two_elements(codec) &&
                        value_takes_rows(&definition->value);
    /* A held tensor is put whole, so its gaps would become values. */
    const bool keeps_gaps = !elements && definition->fill_time == TENLODE_FILL_NEVER;
    plan->is_held = is_always_held || node->is_local ||
                    (!w->team.is_parallel && !plan->is_growable && !keeps_gaps &&
                     value.count <= LARGEST_HELD_TENSOR / tenlode_dtype_size(value.dtype));
    TRY(start_tensor(w, node, elements != NULL, err));
    if (!elements || value.count == 0)
        return TENLODE_OK;
    if (plan->is_held)
        return write_held(w, &node->value, NULL, items, err);
    tenlode_range all[TENLODE_MAX_RANK];
    slice_of_all(value.rank, shape, all);
    return write_block(w, node, all, items, w->team.is_leader, err);
}

static tenlode_status find_tensor(writer *w, const char *path, bp_node **node, tenlode_error *err)
{
    TRY(bp_tree_find(&w->tree, path, node, err));
    if ((*node)->kind != TENLODE_KIND_TENSOR)
        return error_set(err, TENLODE_ERR_TYPE, "is a group, not a tensor");
    return check_unflattened(w, *node, err);
}

tenlode_status writer_write(store *s, const char *path, const tenlode_type *type,
                            const tenlode_range *slice, const void *elements, tenlode_error *err)
{
    writer *w = (writer *)s;
    bp_node *node = NULL;
    TRY(find_tensor(w, path, &node, err));
    const bp_value *value = &node->value;
    const bp_form form = form_of_tensor(value->dtype, value->rank);
    TRY(form_check(node->form, form, false, err));
    if (node->plan->was_compressed && !node->plan->codec)
        return unsupported(err, "its earlier steps have a codec: define it again, with one");
    if (w->team.is_parallel && value->rank && node->plan->is_held)
        return unsupported(err, "ranks cannot each write a part of a tensor of strings");
    tenlode_range box[TENLODE_MAX_RANK];
    slice_of_all(value->rank, value->shape, box);
    for (uint32_t axis = 0; slice && axis + type->rank < value->rank; axis++) {
        box[axis] = slice[axis];
        if (box[axis].step > 1 && box[axis].count > 1 && !node->plan->is_held)
            return unsupported(err, "ADIOS2 cannot write a slice with a stride");
    }
    const uint64_t count = slice_count(value->rank, box);
    if (count == 1 && value->count > 1 && !node->plan->is_held &&
        codec_needs_two_elements(node->plan->codec))
        return unsupported(err, "its codec cannot take a slice of one element");
    const void *items = NULL;
    TRY(value_plain_items(w, type, elements, count, &items, err));
    TRY(value_check_strings(w, form, items, count, err));
    if (!writer_has_written(w, node))
        TRY(start_tensor(w, node, false, err));
    if (node->plan->is_held)
        return count ? write_held(w, &node->value, box, items, err) : TENLODE_OK;
    put_begin_vote(w, node);
    return put_end_vote(w, count ? write_block(w, node, box, items, true, err) : TENLODE_OK, err);
}

tenlode_status writer_grow(store *s, const char *path, const uint64_t *grown, tenlode_error *err)
{
    const uint64_t rows = grown[0];
    writer *w = (writer *)s;
    bp_node *node = NULL;
    TRY(find_tensor(w, path, &node, err));
    bp_value *value = &node->value;
    if (!writer_has_written(w, node) && value->count)
        return unsupported(err, "its rows are in an earlier step, and ADIOS2 can only add steps");
    if (!writer_has_written(w, node))
        TRY(start_tensor(w, node, false, err));
    const uint64_t old_count = value->count;
    uint64_t shape[TENLODE_MAX_RANK];
    memcpy(shape, value->shape, value->rank * sizeof *shape);
    shape[0] = rows;
    TRY(bp_value_describe(&w->tree, value, value->dtype, value->rank, shape, err));
    return node->plan->is_held ? fill_held(node, old_count, err) : TENLODE_OK;
}
