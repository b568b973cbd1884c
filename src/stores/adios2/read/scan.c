#include "stores/adios2/read/scan.h"

#include <stdio.h>

#include "base/checked.h"
#include "stores/adios2/names.h"
#include "stores/adios2/read/attrs.h"
#include "stores/adios2/read/step_items.h"

typedef enum role { ROLE_HIDDEN, ROLE_TENSOR, ROLE_ATTR, ROLE_TABLE_ENTRY, ROLE_REMOVAL } role;

/* What a name in the file stands for. It is worked out once. */
typedef struct meaning {
    const char *name;
    size_t name_size;
    role role;
    bp_node *node;
    bp_attr *attr;
} meaning;

typedef tenlode_status interpreter(reader *r, meaning *m, tenlode_error *err);

/* What follows `prefix` in `name`, or NULL. */
static const char *after(const char *name, const char *prefix)
{
    const size_t size = strlen(prefix);
    return strncmp(name, prefix, size) == 0 ? name + size : NULL;
}

static bool names_data(const char *name, size_t size)
{
    const size_t suffix = strlen(DATA_SUFFIX);
    return size >= suffix && strcmp(name + size - suffix, DATA_SUFFIX) == 0;
}

static bool uses_variables(const reader *r)
{
    return r->tree.store.attr_layout == TENLODE_ATTRS_VARIABLES;
}

static tenlode_status interpret_as_attr(reader *r, meaning *m, const char *name, role as,
                                        tenlode_error *err)
{
    const char *slash = strrchr(name, '/');
    const char *leaf = slash ? slash + 1 : name;
    TRY(bp_tree_add(&r->tree, r->tree.root, name, (size_t)(leaf - name), &m->node, err));
    TRY(bp_tree_attr(&r->tree, m->node, leaf, true, &m->attr, err));
    m->role = as;
    return TENLODE_OK;
}

static tenlode_status interpret_attribute(reader *r, meaning *m, tenlode_error *err)
{
    const char *rest = after(m->name, LAST_STEP_OF);
    if (rest) {
        m->role = ROLE_TABLE_ENTRY;
        return bp_tree_add(&r->tree, r->tree.root, rest, strlen(rest), &m->node, err);
    }
    r->has_own_markers |= after(m->name, OWN_PREFIX) != NULL;
    if ((rest = after(m->name, ATTR_REMOVED_OF)))
        return interpret_as_attr(r, m, rest, ROLE_REMOVAL, err);
    if (after(m->name, OPENPMD_PREFIX) || after(m->name, NATIVE_BOOL_OF) ||
        after(m->name, OWN_PREFIX))
        return TENLODE_OK;
    return interpret_as_attr(r, m, m->name, ROLE_ATTR, err);
}

static tenlode_status interpret_variable(reader *r, meaning *m, tenlode_error *err)
{
    size_t size = m->name_size;
    if (after(m->name, OWN_PREFIX))
        return TENLODE_OK;
    if (uses_variables(r) && !names_data(m->name, size))
        return interpret_as_attr(r, m, m->name, ROLE_ATTR, err);
    if (uses_variables(r))
        size -= strlen(DATA_SUFFIX);
    m->role = ROLE_TENSOR;
    return bp_tree_add(&r->tree, r->tree.root, m->name, size, &m->node, err);
}

/*
 * The meaning of the name in r->name, which ADIOS2 listed at `position`. Mostly that is where it
 * was in the step before.
 */
static tenlode_status meaning_of(reader *r, map *names, buffer *order, size_t position,
                                 interpreter *interpret, meaning **out, tenlode_error *err)
{
    while (order->size <= position * sizeof(meaning *)) {
        if (!buffer_append(order, &(meaning *){NULL}, sizeof(meaning *)))
            return error_memory(err);
    }
    meaning **slot = (meaning **)(void *)order->bytes + position;
    if (*slot && (*slot)->name_size == r->name.size &&
        memcmp((*slot)->name, r->name.bytes, r->name.size) == 0) {
        *out = *slot;
        return TENLODE_OK;
    }
    map_entry *entry = map_insert(names, r->name.bytes, r->name.size);
    if (!entry)
        return error_memory(err);
    if (!entry->value.pointer) {
        meaning *m = arena_alloc(&r->tree.memory, sizeof *m);
        if (!m)
            return error_memory(err);
        m->name = entry->key;
        m->name_size = strlen(entry->key);
        TRY(interpret(r, m, err));
        entry->value.pointer = m;
    }
    *out = *slot = entry->value.pointer;
    return TENLODE_OK;
}

/* The earliest files of the variables layout have no marker. */
static tenlode_status detect_layout(reader *r, tenlode_error *err)
{
    const native_attribute marker = reader_attribute_named(r, SCHEMA_MARKER);
    uint64_t schema = attribute_number(marker, TENLODE_U64, NATIVE_SCHEMA);
    for (size_t i = 0; !attribute_exists(marker) && i < reader_item_count(r); i++) {
        TRY(reader_fetch_name(r, reader_item(r, i), err));
        const char *name = (const char *)r->name.bytes;
        if (names_data(name, r->name.size) || strcmp(name, "/openPMD") == 0)
            schema = VARIABLES_SCHEMA;
    }
    r->tree.store.attr_layout =
        schema == VARIABLES_SCHEMA ? TENLODE_ATTRS_VARIABLES : TENLODE_ATTRS_NATIVE;
    return TENLODE_OK;
}

static tenlode_status show_tensor(reader *r, bp_node *node, adios2_variable *variable,
                                  const char *name, tenlode_error *err);

/* A variable with others below its name gives way to their group, and becomes one of them. */
static tenlode_status show_inside(reader *r, bp_node *group, adios2_variable *variable,
                                  const char *name, tenlode_error *err)
{
    bp_node *child = NULL;
    TRY(bp_tree_add(&r->tree, group, DATA_NAME, strlen(DATA_NAME), &child, err));
    return show_tensor(r, child, variable, name, err);
}

static tenlode_status show_group(reader *r, bp_node *node, tenlode_error *err)
{
    const uint64_t stamp = r->tree.stamp;
    for (; node->stamp != stamp || node->kind != TENLODE_KIND_GROUP; node = node_parent(node)) {
        const bool was_tensor = node->stamp == stamp;
        node->kind = TENLODE_KIND_GROUP;
        node->stamp = stamp;
        if (was_tensor)
            TRY(show_inside(r, node, node->variable, node->stored_name, err));
    }
    return TENLODE_OK;
}

/* Shows a node as a group, unless it is a tensor. */
static tenlode_status show_object(reader *r, bp_node *node, tenlode_error *err)
{
    return node->stamp == r->tree.stamp ? TENLODE_OK : show_group(r, node, err);
}

/* Puts the name for one more namesake in r->name. */
static tenlode_status name_namesake(reader *r, const char *name, uint32_t *count,
                                    tenlode_error *err)
{
    char suffix[16];
    snprintf(suffix, sizeof suffix, "%c%" PRIu32, NAMESAKE_MARK, ++*count + 1);
    r->name.size = 0;
    return buffer_append(&r->name, name, strlen(name)) &&
                   buffer_append_text(&r->name, suffix, strlen(suffix))
               ? TENLODE_OK
               : error_memory(err);
}

/* Of several variables that spell one path, the last keeps it. */
static tenlode_status make_way(reader *r, bp_node *node, tenlode_error *err)
{
    bp_node *beside = NULL;
    do {
        TRY(name_namesake(r, node->links.name.bytes, &node->namesakes, err));
        TRY(bp_tree_add(&r->tree, node_parent(node), (const char *)r->name.bytes, r->name.size,
                        &beside, err));
    } while (beside->stamp == r->tree.stamp);
    return show_tensor(r, beside, node->variable, node->stored_name, err);
}

static tenlode_status show_tensor(reader *r, bp_node *node, adios2_variable *variable,
                                  const char *name, tenlode_error *err)
{
    if (node->stamp != r->tree.stamp) {
        node->kind = TENLODE_KIND_TENSOR;
        node->stamp = r->tree.stamp;
        node->namesakes = 0;
        if (!buffer_append(&r->tensors, &node, sizeof(bp_node *)))
            return error_memory(err);
    } else if (node->kind == TENLODE_KIND_GROUP) {
        return show_inside(r, node, variable, name, err);
    } else {
        TRY(make_way(r, node, err));
    }
    node->variable = variable;
    node->stored_name = name;
    node->is_described = false;
    return show_group(r, node_parent(node), err);
}

/* Of several attributes, the first does. */
static tenlode_status show_attr(reader *r, const meaning *m, const step_item *item,
                                tenlode_error *err)
{
    bp_attr *attr = m->attr;
    if (attr->stamp == r->tree.stamp && strcmp(attr->stored_name, m->name) == 0)
        return TENLODE_OK;
    while (attr->stamp == r->tree.stamp) {
        TRY(name_namesake(r, m->attr->name, &m->attr->namesakes, err));
        TRY(bp_tree_attr(&r->tree, m->node, (const char *)r->name.bytes, true, &attr, err));
    }
    attr->namesakes = 0;
    attr->stamp = r->tree.stamp;
    attr->stored_name = m->name;
    attr->variable = item->variable;
    attr->attribute = item->attribute;
    return buffer_append(&r->attrs, &attr, sizeof(bp_attr *)) ? TENLODE_OK : error_memory(err);
}

static tenlode_status scan_variables(reader *r, tenlode_error *err)
{
    TRY(reader_list_variables(r, err));
    if (!r->knows_layout)
        TRY(detect_layout(r, err));
    for (size_t i = 0; i < reader_item_count(r); i++) {
        const step_item *item = reader_item(r, i);
        meaning *m = NULL;
        TRY(reader_fetch_name(r, item, err));
        TRY(meaning_of(r, &r->variable_names, &r->variable_order, i, interpret_variable, &m, err));
        if (m->role == ROLE_TENSOR)
            TRY(show_tensor(r, m->node, item->variable, m->name, err));
        else if (m->role == ROLE_ATTR)
            TRY(show_attr(r, m, item, err));
    }
    return TENLODE_OK;
}

static tenlode_status scan_attributes(reader *r, tenlode_error *err)
{
    size_t step = r->has_history ? r->passed - 1 : reader_engine_step(r);
    /* A writer that flushes into a new step leaves the whole table as it is. */
    const uint64_t began =
        attribute_number(reader_attribute_named(r, LAST_STEP_OF "/"), TENLODE_U64, step);
    r->continues = began < step;
    step = min_u64(began, step - r->joined);
    TRY(reader_list_attributes(r, err));
    r->has_group_table = false;
    bool has_removals = false;
    for (size_t i = 0; i < reader_item_count(r); i++) {
        const step_item *item = reader_item(r, i);
        meaning *m = NULL;
        TRY(reader_fetch_name(r, item, err));
        TRY(meaning_of(r, &r->attribute_names, &r->attribute_order, i, interpret_attribute, &m,
                       err));
        if (m->role == ROLE_ATTR) {
            TRY(show_attr(r, m, item, err));
        } else if (m->role == ROLE_TABLE_ENTRY) {
            r->has_group_table |= m->node == r->tree.root;
            if (attribute_number(item->attribute, TENLODE_U64, step) >= step)
                TRY(show_object(r, m->node, err));
        }
        has_removals |= m->role == ROLE_REMOVAL;
    }
    for (size_t i = 0; has_removals && i < reader_item_count(r); i++) {
        const meaning *m = ((meaning **)(void *)r->attribute_order.bytes)[i];
        if (m->role == ROLE_REMOVAL &&
            attribute_number(reader_item(r, i)->attribute, TENLODE_U8, 0) == 1)
            m->attr->stamp = 0;
    }
    return TENLODE_OK;
}

/* In the variables layout openPMD-api writes the attributes of the root in the first step alone. */
static tenlode_status carry_root_attrs(reader *r, tenlode_error *err)
{
    tree *t = &r->tree;
    for (bp_attr *attr = t->root->first_attr; attr; attr = attr->next) {
        if (!r->knows_layout && attr_exists(t, attr) && !attribute_exists(attr->attribute)) {
            if (!(attr->first_value = arena_alloc(&t->memory, sizeof(bp_value))))
                return error_memory(err);
            TRY(value_copy(t, attr->first_value, &attr->value, err));
        }
        const bp_value *first = attr->first_value;
        bool is_removed = false;
        if (!first || attr_exists(t, attr))
            continue;
        TRY(reader_flag(r, ATTR_REMOVED_OF, attr->stored_name, &is_removed, err));
        if (is_removed)
            continue;
        TRY(bp_value_describe(t, &attr->value, first->dtype, first->rank, first->shape, err));
        attr->value.elements = first->elements;
        attr->attribute = (native_attribute){0};
        attr->stamp = t->stamp;
    }
    return TENLODE_OK;
}

static tenlode_status scan_step(reader *r, tenlode_error *err)
{
    TRY(scan_variables(r, err));
    TRY(scan_attributes(r, err));

    /* A native attribute outlives its group. Only the table can say that the group is gone. */
    bp_attr **attrs = (bp_attr **)(void *)r->attrs.bytes;
    for (size_t i = 0; i < r->attrs.size / sizeof(bp_attr *); i++) {
        if (attr_exists(&r->tree, attrs[i]) && (attrs[i]->variable || !r->has_group_table))
            TRY(show_object(r, attrs[i]->owner, err));
    }
    if (!uses_variables(r))
        return TENLODE_OK;
    TRY(reader_preload_attrs(r, err));
    return carry_root_attrs(r, err);
}

tenlode_status reader_scan(reader *r, tenlode_error *err)
{
    tree *t = &r->tree;
    t->root->stamp = ++t->stamp;
    arena_reset(&t->step_memory);
    r->tensors.size = r->attrs.size = 0;
    if (r->is_in_step) {
        TRY(scan_step(r, err));
        r->knows_layout = true;
    }
    r->is_scanned = true;
    return TENLODE_OK;
}

const bp_node *reader_tensor_named(const reader *r, const char *name)
{
    const map_entry *entry = map_find(&r->variable_names, name, strlen(name));
    const meaning *m = entry ? entry->value.pointer : NULL;
    return m && m->role == ROLE_TENSOR ? m->node : NULL;
}
