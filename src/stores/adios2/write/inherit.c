#include "stores/adios2/write/inherit.h"

#include <stdio.h>
#include <string.h>

#include "base/io.h"
#include "stores/adios2/names.h"
#include "stores/adios2/read/attrs.h"
#include "stores/adios2/read/blocks.h"
#include "stores/adios2/read/describe.h"
#include "stores/adios2/read/reader.h"
#include "stores/adios2/read/scan.h"
#include "stores/adios2/read/step_items.h"
#include "stores/adios2/write/step.h"

static tenlode_status copy_name(tree *t, const char *name, const char **copy, tenlode_error *err)
{
    if (!*copy || strcmp(*copy, name) != 0)
        *copy = arena_text(&t->memory, name, strlen(name));
    return *copy ? TENLODE_OK : error_memory(err);
}

static tenlode_status inherit_node(tree *t, const bp_node *theirs, tenlode_kind kind,
                                   bp_node **ours, tenlode_error *err)
{
    if (!(*ours = bp_tree_peek(t, theirs->path)))
        TRY(bp_tree_add(t, t->root, theirs->path, theirs->path_size, ours, err));
    if (kind == TENLODE_KIND_UNKNOWN)
        return TENLODE_OK;
    (*ours)->kind = kind;
    for (bp_node *above = node_parent(*ours); above; above = node_parent(above))
        above->kind = TENLODE_KIND_GROUP;
    return TENLODE_OK;
}

static tenlode_status inherit_tensor(writer *w, reader *r, bp_node *theirs, tenlode_error *err)
{
    bp_node *ours = NULL;
    const bp_value *value = &theirs->value;
    TRY(reader_describe_tensor(r, theirs, err));
    TRY(inherit_node(&w->tree, theirs, TENLODE_KIND_UNKNOWN, &ours, err));
    TRY(writer_plan(w, ours, err));
    TRY(copy_name(&w->tree, theirs->stored_name, &ours->stored_name, err));
    TRY(bp_value_describe(&w->tree, &ours->value, value->dtype, value->rank, value->shape, err));
    ours->form = theirs->is_local ? (bp_form){TENLODE_OTHER, 0} : theirs->form;
    ours->marks = theirs->marks;
    ours->value.is_char = theirs->value.is_char;
    ours->plan->is_held = value->rank == 0 || value->dtype == TENLODE_STRING;

    const void *fill = NULL;
    bp_tree_select(&r->tree, theirs);
    TRY(reader_fill(&r->tree.store, &fill, err));
    memset(&ours->plan->fill, 0, sizeof ours->plan->fill);
    if (fill)
        memcpy(&ours->plan->fill, fill, tenlode_dtype_size(value->dtype));
    ours->plan->has_fill = fill != NULL;
    return inherit_node(&w->tree, theirs, TENLODE_KIND_TENSOR, &ours, err);
}

static tenlode_status inherit_attr(writer *w, reader *r, bp_attr *theirs, tenlode_error *err)
{
    const bp_node *owner = theirs->owner;
    const bool shows_group = node_exists(&r->tree, owner) && owner->kind == TENLODE_KIND_GROUP;
    bp_node *node = NULL;
    bp_attr *ours = NULL;
    TRY(reader_load_attr(r, theirs, err));
    TRY(inherit_node(&w->tree, owner, shows_group ? TENLODE_KIND_GROUP : TENLODE_KIND_UNKNOWN,
                     &node, err));
    TRY(bp_tree_attr(&w->tree, node, theirs->name, true, &ours, err));
    TRY(copy_name(&w->tree, theirs->stored_name, &ours->stored_name, err));
    TRY(value_copy(&w->tree, &ours->value, &theirs->value, err));
    ours->form = theirs->form;
    ours->marks = theirs->marks;
    ours->value.is_char = theirs->value.is_char;
    ours->stamp = theirs->value.dtype != TENLODE_OTHER;
    return TENLODE_OK;
}

static tenlode_status inherit_step(writer *w, reader *r, tenlode_error *err)
{
    if (!r->is_scanned)
        TRY(reader_scan(r, err));
    bp_node **tensors = (bp_node **)(void *)r->tensors.bytes;
    for (size_t i = 0; i < r->tensors.size / sizeof(bp_node *); i++) {
        if (tensors[i]->kind == TENLODE_KIND_TENSOR)
            TRY(inherit_tensor(w, r, tensors[i], err));
    }
    bp_attr **attrs = (bp_attr **)(void *)r->attrs.bytes;
    for (size_t i = 0; i < r->attrs.size / sizeof(bp_attr *); i++)
        TRY(inherit_attr(w, r, attrs[i], err));
    return TENLODE_OK;
}

static tenlode_status inherit_removals(writer *w, reader *r, tenlode_error *err)
{
    for (bp_node *node = w->tree.root; node; node = bp_tree_next(w->tree.root, node)) {
        for (bp_attr *attr = node->first_attr; attr; attr = attr->next) {
            bool is_removed = false;
            TRY(reader_flag(r, ATTR_REMOVED_OF, attr->stored_name, &is_removed, err));
            if (is_removed) {
                attr->marks |= MARK_REMOVED;
                attr->stamp = 0;
            }
        }
    }
    return TENLODE_OK;
}

/* A field is named "BP", a letter, and then the element's size, its type and the variable's name.
 */
static tenlode_status mark_compressed(writer *w, const reader *r, const char *field,
                                      tenlode_error *err)
{
    for (int part = 0; part < 3 && field; part++)
        field = strchr(field, '_') ? strchr(field, '_') + 1 : NULL;
    const bp_node *theirs = field ? reader_tensor_named(r, field) : NULL;
    bp_node *ours = NULL;
    if (theirs)
        TRY(inherit_node(&w->tree, theirs, TENLODE_KIND_UNKNOWN, &ours, err));
    if (ours && ours->plan)
        ours->plan->was_compressed = true;
    return TENLODE_OK;
}

/* The C API does not tell of codecs. In BP5's formats, a type that does follows each field's name.
 */
static tenlode_status inherit_codecs(writer *w, const reader *r, tenlode_error *err)
{
    char alias[FOLDER_ALIAS_SIZE];
    char name[FOLDER_ALIAS_SIZE + sizeof FORMATS_FILE];
    snprintf(name, sizeof name, "%s/" FORMATS_FILE, folder_alias(r->folder, alias));
    TRY(io_load(name, UINT32_MAX, &w->scratch, err));
    const char *field = (const char *)w->scratch.bytes;
    const char *end = field + w->scratch.size;
    for (const char *type; (type = field + strlen(field) + 1) < end; field = type) {
        if (strncmp(type, "MetaArrayOp", strlen("MetaArrayOp")) == 0)
            TRY(mark_compressed(w, r, field, err));
    }
    return TENLODE_OK;
}

static tenlode_status check_layout(writer *w, reader *r, tenlode_error *err)
{
    const tenlode_attr_layout layout = r->tree.store.attr_layout;
    const tenlode_attr_layout wanted = w->options.attr_layout;
    if (r->state.steps && wanted != TENLODE_ATTRS_DEFAULT && wanted != layout)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "its steps so far have the %s layout",
                         layout == TENLODE_ATTRS_NATIVE ? "native" : "variables");
    return TENLODE_OK;
}

static tenlode_status inherit_steps(writer *w, reader *r, tenlode_error *err)
{
    w->options.format = r->state.format;
    w->steps = r->state.stored_steps;
    if (w->steps == 0)
        return TENLODE_OK;
    w->is_flattened = r->state.is_flattened;
    TRY(check_layout(w, r, err));
    w->tree.store.attr_layout = r->tree.store.attr_layout;
    if (w->is_flattened && writer_uses_variables(w))
        return unsupported(err, "it was written with FlattenSteps in the variables layout, so a "
                                "later step could not change its attributes");
    for (uint64_t step = 0; step < r->state.steps; step++) {
        TRY(r->tree.store.ops->step_seek(&r->tree.store, step, err));
        TRY(team_agree(&w->team, inherit_step(w, r, err), err));
    }
    /* A table that began only now would hide the groups of the earlier steps. */
    w->has_group_table = r->has_group_table;
    if (w->options.format == TENLODE_FORMAT_BP5)
        TRY(inherit_codecs(w, r, err));
    return inherit_removals(w, r, err);
}

typedef tenlode_status reader_task(writer *w, reader *r, tenlode_error *err);

static tenlode_status with_reader(writer *w, const store_request *request, reader_task *task,
                                  tenlode_error *err)
{
    store_request reading = *request;
    reading.mode = TENLODE_READ;
    reading.options.flags |= TENLODE_OPEN_IGNORE_WRITER;
    reading.options.parameters = NULL;
    store *s = NULL;
    TRY(reader_open(&reading, &s, err));
    const tenlode_status status = task(w, (reader *)s, err);
    s->ops->close(s);
    return status;
}

tenlode_status writer_check_layout(writer *w, const store_request *request, tenlode_error *err)
{
    return with_reader(w, request, check_layout, err);
}

tenlode_status writer_inherit(writer *w, const store_request *request, tenlode_error *err)
{
    return with_reader(w, request, inherit_steps, err);
}
