#include "stores/adios2/write/finish.h"

#include "stores/adios2/names.h"
#include "stores/adios2/write/put.h"
#include "stores/adios2/write/step.h"
#include "stores/adios2/write/values.h"

/* ---- Tensors --------------------------------------------------------------------------------- */

static tenlode_status finish_tensor(writer *w, bp_node *node, tenlode_error *err)
{
    const tensor_plan *plan = node->plan;
    const bp_value *value = &node->value;
    block b;
    TRY(put_describe_tensor(w, node, &b, err));
    if (!w->team.is_leader)
        return TENLODE_OK;
    if (node->is_local) {
        TRY(put_local(w, &node->variable, b, value, err));
        node->value.local_rows = NULL;
    } else if (plan->is_held) {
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
    if (value_is_char(value))
        return put_char_attribute(w, attr->stored_name, value, err);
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
    const block b = {.name = attr->stored_name,
                     .form = attr->form,
                     .is_char = value_is_char(value),
                     .shape = &value->count};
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
    if (w->has_group_table || !node_parent(group))
        return w->has_group_table;
    for (const bp_attr *attr = group->first_attr; attr; attr = attr->next) {
        if (attr->stamp)
            return false;
    }
    for (const name_node *child = group->links.first_child; child; child = child->next_sibling) {
        if (shows(w, (const bp_node *)child))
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

static tenlode_status put_step(writer *w, tenlode_error *err)
{
    TRY(writer_begin_engine_step(w, err));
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
    TRY(team_agree(&w->team, writer_check_code(w, adios2_end_step(w->engine.handle), err), err));
    w->is_engine_in_step = w->is_step_open = w->is_step_asked_for = false;
    w->has_variables = w->needs_file_markers = false;
    w->needs_sync = true;
    w->steps++;
    w->tree.stamp++;
    w->touched_before = w->touched.size / sizeof(bp_node *);
    w->unflushed = w->touched.size = 0;
    arena_reset(&w->tree.step_memory);
    return TENLODE_OK;
}
