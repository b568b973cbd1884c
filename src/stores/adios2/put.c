/* Hands a step to ADIOS2. With MPI, all but the blocks of large tensors come from the leader. */
#include <stdlib.h>

#include "base/checked.h"
#include "base/slice.h"
#include "stores/adios2/names.h"
#include "stores/adios2/writer.h"

/* From this size on, BP5 can write a block straight from the caller's memory. */
#define LARGE_BLOCK_SIZE ((uint64_t)4 << 20)

/* The most bytes that BP5 is left to copy before it has to write them. */
#define MOST_UNFLUSHED ((uint64_t)64 << 20)

static tenlode_status check(writer *w, bool is_ok, tenlode_error *err)
{
    w->is_broken |= !is_ok;
    return is_ok ? TENLODE_OK : error_adios(err, TENLODE_ERR_IO, "write it");
}

static tenlode_status check_code(writer *w, adios2_error code, tenlode_error *err)
{
    return check(w, code == adios2_error_none, err);
}

bp_form form_of_tensor(tenlode_dtype dtype, uint32_t rank)
{
    if (dtype == TENLODE_STRING && rank)
        return (bp_form){TENLODE_U8, rank + 1};
    return (bp_form){dtype == TENLODE_BOOL ? TENLODE_U8 : dtype, rank};
}

bp_form form_of_attr(const writer *w, tenlode_dtype dtype, uint32_t rank)
{
    if (dtype == TENLODE_STRING && !writer_uses_variables(w))
        return (bp_form){dtype, rank != 0};
    return form_of_tensor(dtype, rank != 0);
}

/* ---- Opening a step -------------------------------------------------------------------------- */

static tenlode_status begin_engine_step(writer *w, tenlode_error *err)
{
    if (w->is_engine_in_step)
        return TENLODE_OK;
    /* No sooner: to open a BP4 folder and close it again adds a step. */
    if (!w->engine.handle) {
        char alias[FOLDER_ALIAS_SIZE];
        w->engine.handle = adios2_open(w->engine.io, folder_alias(w->output.folder, alias),
                                       w->steps ? adios2_mode_append : adios2_mode_write);
        TRY(check(w, w->engine.handle, err));
    }
    w->is_engine_in_step = true;
    adios2_step_status status = adios2_step_status_other_error;
    const adios2_error code =
        adios2_begin_step(w->engine.handle, adios2_step_mode_append, -1, &status);
    return check(w, code == adios2_error_none && status == adios2_step_status_ok, err);
}

static tenlode_status add_to_step(writer *w, bp_node *node, tenlode_error *err)
{
    if (node->stamp != w->tree.stamp && !buffer_append(&w->touched, &node, sizeof(bp_node *)))
        return error_memory(err);
    node->stamp = w->tree.stamp;
    return TENLODE_OK;
}

tenlode_status writer_open_step(writer *w, tenlode_error *err)
{
    if (w->is_step_open)
        return TENLODE_OK;
    /* Alone, we wait for the first block: until then the step can be dropped without a trace. */
    if (w->team.is_parallel)
        TRY(begin_engine_step(w, err));
    TRY(add_to_step(w, w->tree.root, err));
    w->is_step_open = true;
    return TENLODE_OK;
}

tenlode_status writer_touch(writer *w, bp_node *node, tenlode_error *err)
{
    if (node->stamp == w->tree.stamp && node->kind != TENLODE_KIND_UNKNOWN)
        return TENLODE_OK;
    TRY(writer_open_step(w, err));
    TRY(add_to_step(w, node, err));
    for (bp_node *above = node->parent; above; above = above->parent) {
        TRY(add_to_step(w, above, err));
        above->kind = TENLODE_KIND_GROUP;
    }
    return TENLODE_OK;
}

/* ---- ADIOS2 attributes ----------------------------------------------------------------------- */

/* The C API has no way to change an attribute but to remove it and define it again. */
static tenlode_status put_attribute(writer *w, const char *name, bp_form form, const void *data,
                                    uint64_t count, tenlode_error *err)
{
    adios2_io *io = w->engine.io;
    const adios2_type type = adios_type_of(form.dtype);
    adios2_bool was_there = adios2_false;
    adios2_remove_attribute(&was_there, io, name);
    return check(w,
                 form.rank ? adios2_define_attribute_array(io, name, type, data, count)
                           : adios2_define_attribute(io, name, type, data),
                 err);
}

static tenlode_status put_marker(writer *w, const char *prefix, const char *name, bp_form form,
                                 const void *data, uint64_t count, tenlode_error *err)
{
    const char *joined = bp_tree_join(&w->tree, prefix, name);
    if (!joined)
        return error_memory(err);
    return put_attribute(w, joined, form, data, count, err);
}

/* Sets or clears a marker, if that changes it. */
static tenlode_status put_flag(writer *w, const char *prefix, const char *name, unsigned *marks,
                               unsigned mark, bool is_set, tenlode_error *err)
{
    if (((*marks & mark) != 0) == is_set)
        return TENLODE_OK;
    *marks ^= mark;
    return put_marker(w, prefix, name, (bp_form){TENLODE_U8, 0}, &(uint8_t){is_set}, 1, err);
}

static tenlode_status put_file_markers(writer *w, tenlode_error *err)
{
    const uint64_t schema = writer_uses_variables(w) ? VARIABLES_SCHEMA : NATIVE_SCHEMA;
    const bp_form flag = {TENLODE_U8, 0};
    const uint8_t yes = 1;
    TRY(put_attribute(w, SCHEMA_MARKER, (bp_form){TENLODE_U64, 0}, &schema, 1, err));
    TRY(put_attribute(w, STEPS_MARKER, flag, &yes, 1, err));
    return writer_uses_variables(w) ? TENLODE_OK
                                    : put_attribute(w, MODIFIABLE_MARKER, flag, &yes, 1, err);
}

/* ---- ADIOS2 variables ------------------------------------------------------------------------ */

typedef struct block {
    const char *name;
    const char *codec;
    bp_form form;
    const uint64_t *shape;
    const tenlode_range *box; /* NULL: all */
    const void *data;
} block;

/* Gives a block's box and data. The smallest need care; `pair` is room for two elements. */
static const void *place_block(const writer *w, const block *b, tenlode_range *box,
                               max_align_t *pair)
{
    const uint32_t rank = b->form.rank;
    for (uint32_t axis = 0; axis < rank; axis++)
        box[axis] = b->box ? b->box[axis] : (tenlode_range){0, b->shape[axis], 1};
    const uint64_t count = slice_count(rank, box);
    if (count > 1 || rank == 0 || (count == 1 && !codec_needs_two_elements(b->codec)))
        return b->data;
    memset(pair, 0, 2 * sizeof *pair);
    if (count == 1)
        memcpy(pair, b->data, tenlode_dtype_size(b->form.dtype));
    if (codec_needs_two_elements(b->codec)) {
        /* The elements that it gains lie outside the shape. */
        for (uint32_t axis = 0; axis < rank && count == 0; axis++)
            box[axis] = (tenlode_range){b->shape[axis], 1, 1};
        box[rank - 1].count = 2;
    } else if (w->options.format != TENLODE_FORMAT_BP5) {
        /* At the origin, streams read junk from an empty block, and BP4 may take it for a scalar.
         */
        box[0].start = max_u64(b->shape[0], 1);
    }
    return pair;
}

static tenlode_status put_block(writer *w, adios2_variable **variable, const block *b,
                                adios2_mode mode, tenlode_error *err)
{
    static const size_t origin[TENLODE_MAX_RANK];
    const uint32_t rank = b->form.rank;
    TRY(begin_engine_step(w, err));
    if (!*variable) {
        *variable = adios2_define_variable(w->engine.io, b->name, adios_type_of(b->form.dtype),
                                           rank, rank ? b->shape : NULL, rank ? origin : NULL,
                                           rank ? b->shape : NULL, adios2_constant_dims_false);
        TRY(check(w, *variable, err));
        if (b->codec)
            TRY(engine_add_codec(&w->engine, *variable, b->codec, err));
    } else if (rank) {
        TRY(check_code(w, adios2_set_shape(*variable, rank, b->shape), err));
    }
    tenlode_range box[TENLODE_MAX_RANK];
    max_align_t pair[2];
    const void *data = place_block(w, b, box, pair);
    TRY(check(w, select_box(*variable, rank, b->shape, box), err));
    w->has_variables = true;
    return check_code(
        w, adios2_put(w->engine.handle, *variable, data, data == b->data ? mode : adios2_mode_sync),
        err);
}

/* Puts a value that is in memory. `shape` has `rank` axes; strings get one more, of bytes. */
static tenlode_status put_held(writer *w, adios2_variable **variable, block b,
                               const bp_value *value, uint32_t rank, tenlode_error *err)
{
    const tenlode_text *texts = value->elements;
    uint64_t shape[TENLODE_MAX_RANK];
    b.data = value->elements;
    if (value->dtype == TENLODE_STRING && rank == 0) {
        b.data = texts->size ? texts->bytes : "";
    } else if (value->dtype == TENLODE_STRING) {
        uint64_t width = 1;
        uint64_t size = 0;
        for (uint64_t i = 0; i < value->count; i++)
            width = max_u64(width, texts[i].size + 1);
        if (!checked_mul(value->count, width, &size) || size > TENLODE_MAX_TEXTS)
            return error_set(err, TENLODE_ERR_LIMIT,
                             "%s: padded, its strings take more than %" PRIu64 " bytes", b.name,
                             TENLODE_MAX_TEXTS);
        char *rows = buffer_reuse(&w->scratch, size);
        if (!rows)
            return error_memory(err);
        memset(rows, 0, size);
        for (uint64_t i = 0; i < value->count; i++)
            memcpy(rows + i * width, texts[i].size ? texts[i].bytes : "", texts[i].size);
        memcpy(shape, b.shape, rank * sizeof *shape);
        shape[rank] = width;
        b.shape = shape;
        b.data = rows;
    }
    return put_block(w, variable, &b, adios2_mode_sync, err);
}

/* ---- Tensors --------------------------------------------------------------------------------- */

static tenlode_status block_of(writer *w, bp_node *node, block *b, tenlode_error *err)
{
    if (!node->stored_name) {
        const char *name =
            bp_tree_join(&w->tree, node->path, writer_uses_variables(w) ? DATA_SUFFIX : "");
        if (!name || !(node->stored_name = arena_text(&w->tree.memory, name, strlen(name))))
            return error_memory(err);
    }
    node->form = form_of_tensor(node->value.dtype, node->value.rank);
    *b = (block){.name = node->stored_name,
                 .codec = node->plan->codec,
                 .form = node->form,
                 .shape = node->value.shape};
    return TENLODE_OK;
}

tenlode_status writer_put(writer *w, bp_node *node, const tenlode_range *box, const void *elements,
                          tenlode_error *err)
{
    block b;
    TRY(block_of(w, node, &b, err));
    b.box = box;
    b.data = elements;
    const uint64_t size = slice_count(b.form.rank, box) * tenlode_dtype_size(b.form.dtype);
    w->unflushed += size;
    /* Under MPI, writing data in mid-step is collective. */
    const bool flushes = w->options.format == TENLODE_FORMAT_BP5 && !w->team.is_parallel &&
                         (size >= LARGE_BLOCK_SIZE || w->unflushed >= MOST_UNFLUSHED);
    TRY(put_block(w, &node->variable, &b, flushes ? adios2_mode_deferred : adios2_mode_sync, err));
    node->plan->put_rows = node->value.shape[0];
    node->plan->put_stamp = w->tree.stamp;
    if (!flushes)
        return TENLODE_OK;
    w->unflushed = 0;
    return check_code(w, adios2_perform_data_write(w->engine.handle), err);
}

static tenlode_status finish_tensor(writer *w, bp_node *node, tenlode_error *err)
{
    const tensor_plan *plan = node->plan;
    const bp_value *value = &node->value;
    block b;
    TRY(block_of(w, node, &b, err));
    if (!w->team.is_leader)
        return TENLODE_OK;
    if (plan->is_held) {
        TRY(put_held(w, &node->variable, b, value, value->rank, err));
    } else if (plan->put_stamp != w->tree.stamp || plan->put_rows != value->shape[0]) {
        /* Only a block brings a shape into a step, if need be an empty one. */
        static const tenlode_range nothing[TENLODE_MAX_RANK];
        TRY(writer_put(w, node, nothing, &plan->fill, err));
    }
    TRY(put_flag(w, TENSOR_BOOL_OF, b.name, &node->marks, MARK_BOOL, value->dtype == TENLODE_BOOL,
                 err));
    TRY(put_flag(w, TENSOR_STRINGS_OF, b.name, &node->marks, MARK_STRINGS,
                 value->dtype == TENLODE_STRING && value->rank, err));
    /* A held tensor has no gaps, but the slices of a later writer may leave some. */
    if (value->rank == 0 || value->dtype == TENLODE_STRING ||
        !(plan->has_fill || (node->marks & MARK_FILL)))
        return TENLODE_OK;
    node->marks |= MARK_FILL;
    return put_marker(w, TENSOR_FILL_OF, b.name, (bp_form){b.form.dtype, 0}, &plan->fill, 1, err);
}

/* ---- Attributes ------------------------------------------------------------------------------ */

static tenlode_status put_native_value(writer *w, const bp_attr *attr, tenlode_error *err)
{
    const bp_value *value = &attr->value;
    const void *data = value->elements;
    if (value->dtype == TENLODE_STRING) {
        const char **strings = buffer_reuse(&w->scratch, value->count * sizeof(char *));
        if (!strings)
            return error_memory(err);
        for (uint64_t i = 0; i < value->count; i++)
            strings[i] = ((const tenlode_text *)value->elements)[i].bytes;
        data = value->rank ? (const void *)strings : ((const tenlode_text *)value->elements)->bytes;
    }
    return put_attribute(w, attr->stored_name, attr->form, data, value->count, err);
}

static tenlode_status put_attr_markers(writer *w, bp_attr *attr, tenlode_error *err)
{
    const bp_value *value = &attr->value;
    const bool is_native = !writer_uses_variables(w);
    TRY(put_flag(w, is_native ? NATIVE_BOOL_OF : VARIABLE_BOOL_OF, attr->stored_name, &attr->marks,
                 MARK_BOOL, value->dtype == TENLODE_BOOL, err));
    const bool turns_scalar = is_native && w->options.format != TENLODE_FORMAT_BP5 && value->rank &&
                              value->count == 1 && value->dtype != TENLODE_STRING;
    if (value->rank < 2 && !turns_scalar && !(attr->marks & MARK_SHAPE))
        return TENLODE_OK;
    attr->marks |= MARK_SHAPE;
    uint64_t words[TENLODE_MAX_RANK + 1] = {value->rank};
    for (uint32_t axis = 0; axis < value->rank; axis++)
        words[axis + 1] = value->shape[axis];
    return put_marker(w, ATTR_SHAPE_OF, attr->stored_name, (bp_form){TENLODE_U64, 1}, words,
                      value->rank + 1, err);
}

static tenlode_status finish_attr(writer *w, bp_attr *attr, tenlode_error *err)
{
    const bp_value *value = &attr->value;
    const bool has_changed = attr->has_changed;
    const bool was_published = attr->form.dtype != TENLODE_NO_DTYPE;
    attr->has_changed = false;
    if (!has_changed && !writer_uses_variables(w))
        return TENLODE_OK;
    /* ADIOS2's readers do not see a change from x to [x]. */
    if (attr->stamp && was_published && !writer_uses_variables(w) &&
        attr->form.rank != (value->rank != 0))
        attr->marks |= MARK_SHAPE;
    if (attr->stamp)
        attr->form = form_of_attr(w, value->dtype, value->rank);
    if (!w->team.is_leader)
        return TENLODE_OK;
    if (has_changed && was_published)
        TRY(put_flag(w, ATTR_REMOVED_OF, attr->stored_name, &attr->marks, MARK_REMOVED,
                     !attr->stamp, err));
    if (!attr->stamp)
        return TENLODE_OK;
    if (has_changed)
        TRY(put_attr_markers(w, attr, err));
    if (!writer_uses_variables(w))
        return put_native_value(w, attr, err);
    const block b = {.name = attr->stored_name, .form = attr->form, .shape = &value->count};
    return put_held(w, &attr->variable, b, value, value->rank != 0, err);
}

/* ---- Ending a step --------------------------------------------------------------------------- */

static bool shows(const writer *w, const bp_node *node)
{
    return node->stamp == w->tree.stamp &&
           (node->kind == TENLODE_KIND_GROUP ||
            (node->kind == TENLODE_KIND_TENSOR && node->plan->stamp == w->tree.stamp));
}

/* Without a table, a group needs an entry only if no name in the step starts with its path. */
static bool needs_table_entry(const writer *w, const bp_node *group)
{
    if (w->has_group_table || !group->parent)
        return w->has_group_table;
    for (const bp_attr *attr = group->first_attr; attr; attr = attr->next) {
        if (attr->stamp)
            return false;
    }
    for (const bp_node *child = group->first_child; child; child = child->next_sibling) {
        if (shows(w, child))
            return false;
    }
    return true;
}

static tenlode_status finish_node(writer *w, bp_node *node, tenlode_error *err)
{
    const bool is_shown = shows(w, node);
    if (is_shown && node->kind == TENLODE_KIND_TENSOR)
        TRY(finish_tensor(w, node, err));
    else if (is_shown && w->team.is_leader && needs_table_entry(w, node))
        TRY(put_marker(w, LAST_STEP_OF, node->path, (bp_form){TENLODE_U64, 0}, &w->steps, 1, err));
    /* Without a table, the attributes of an object that was removed would bring it back. */
    if (node->kind == TENLODE_KIND_UNKNOWN && !w->has_group_table)
        return TENLODE_OK;
    for (bp_attr *attr = node->first_attr; attr; attr = attr->next)
        TRY(finish_attr(w, attr, err));
    return TENLODE_OK;
}

static tenlode_status put_step(writer *w, tenlode_error *err)
{
    TRY(begin_engine_step(w, err));
    bp_node **nodes = (bp_node **)(void *)w->touched.bytes;
    for (size_t i = 0; i < w->touched.size / sizeof(bp_node *); i++) {
        const tenlode_status status = finish_node(w, nodes[i], err);
        TRY(error_wrap(err, status, "%s", nodes[i]->path));
    }
    if (!w->team.is_leader)
        return TENLODE_OK;
    if (w->needs_file_markers)
        TRY(put_file_markers(w, err));
    if (w->has_variables || w->options.format == TENLODE_FORMAT_BP5)
        return TENLODE_OK;
    /* BP4 does not count a step that has no variable. */
    const block b = {.name = EMPTY_STEP_VARIABLE, .form = {TENLODE_U8, 0}, .data = ""};
    return put_block(w, &w->empty_step, &b, adios2_mode_sync, err);
}

tenlode_status writer_finish_step(writer *w, tenlode_error *err)
{
    TRY(team_agree(&w->team, put_step(w, err), err));
    TRY(team_agree(&w->team, check_code(w, adios2_end_step(w->engine.handle), err), err));
    w->is_engine_in_step = w->is_step_open = w->is_step_asked_for = false;
    w->has_variables = w->needs_file_markers = false;
    w->needs_sync = true;
    w->steps++;
    w->tree.stamp++;
    w->unflushed = w->touched.size = 0;
    arena_reset(&w->tree.step_memory);
    return TENLODE_OK;
}
