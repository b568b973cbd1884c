#include "stores/adios2/tree.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"

tenlode_status bp_tree_init(tree *t, const store_ops *ops, tenlode_error *err)
{
    t->store.ops = ops;
    t->store.capabilities = TENLODE_HAS_GROUPS | TENLODE_HAS_ATTRS | TENLODE_HAS_STEPS;
    if (!(t->root = arena_alloc(&t->memory, sizeof *t->root)))
        return error_memory(err);
    *t->root = (bp_node){.path = "/", .path_size = 1, .kind = TENLODE_KIND_GROUP};
    t->last_found = t->root;
    return TENLODE_OK;
}

void bp_tree_free(tree *t)
{
    for (bp_node *node = t->root; node; node = bp_tree_next(t->root, node)) {
        free(node->value.memory);
        for (bp_attr *attr = node->first_attr; attr; attr = attr->next) {
            free(attr->value.memory);
            free(attr->first_value ? attr->first_value->memory : NULL);
        }
    }
    name_tree_free(&t->names);
    map_free(&t->attrs);
    arena_free(&t->memory);
    arena_free(&t->step_memory);
    buffer_free(&t->key);
}

/* ---- Nodes and attributes -------------------------------------------------------------------- */

/* Paths mostly come in the order of a walk, so the search starts near the last one. */
bp_node *bp_tree_peek(tree *t, const char *path)
{
    bp_node *node = t->last_found;
    if (node != t->root && strcmp(node->path, path) == 0)
        return node;
    const size_t size = strlen(path);
    while (node != t->root &&
           (node->path_size > size || (path[node->path_size] && path[node->path_size] != '/') ||
            memcmp(node->path, path, node->path_size) != 0))
        node = node_parent(node);
    const size_t known = node == t->root ? 0 : node->path_size;
    node = (bp_node *)name_tree_find(&t->names, &node->links,
                                     (tenlode_text){path + known, size - known});
    return node && node->path ? t->last_found = node : NULL;
}

tenlode_status bp_tree_find(tree *t, const char *path, bp_node **node, tenlode_error *err)
{
    *node = bp_tree_peek(t, path);
    if (!*node || !node_exists(t, *node))
        return error_set(err, TENLODE_ERR_NOT_FOUND, "not in this step");
    return TENLODE_OK;
}

static bool spell_child(tree *t, const bp_node *parent, const char *name, size_t size)
{
    t->key.size = 0;
    return buffer_append(&t->key, parent->path, node_parent(parent) ? parent->path_size : 0) &&
           buffer_append(&t->key, "/", 1) && buffer_append(&t->key, name, size);
}

static bool spell_path(tree *t, bp_node *node)
{
    if (node->path)
        return true;
    const tenlode_text name = node->links.name;
    if (!spell_path(t, node_parent(node)) ||
        !spell_child(t, node_parent(node), name.bytes, name.size))
        return false;
    node->path_size = t->key.size;
    return (node->path = arena_text(&t->memory, (const char *)t->key.bytes, t->key.size));
}

tenlode_status bp_tree_add(tree *t, bp_node *from, const char *path, size_t size, bp_node **node,
                           tenlode_error *err)
{
    name_node *added = NULL;
    TRY(name_tree_add(&t->names, &from->links, (tenlode_text){path, size}, sizeof **node, &added,
                      err));
    *node = (bp_node *)added;
    return spell_path(t, *node) ? TENLODE_OK : error_memory(err);
}

tenlode_status bp_tree_attr(tree *t, bp_node *node, const char *name, bool add, bp_attr **attr,
                            tenlode_error *err)
{
    /* It is selected once to describe it, and again to read it. */
    *attr = t->last_attr;
    if (*attr && (*attr)->owner == node && strcmp((*attr)->name, name) == 0)
        return TENLODE_OK;
    const size_t size = strlen(name);
    if (!spell_child(t, node, name, size))
        return error_memory(err);
    map_entry *entry = add ? map_insert(&t->attrs, t->key.bytes, t->key.size)
                           : map_find(&t->attrs, t->key.bytes, t->key.size);
    *attr = entry ? entry->value.pointer : NULL;
    if (*attr && (*attr)->owner != node)
        *attr = NULL; /* `name` holds a slash */
    t->last_attr = *attr;
    if (*attr || !add)
        return TENLODE_OK;
    if (!entry || !(*attr = arena_alloc(&t->memory, sizeof **attr)))
        return error_memory(err);
    **attr = (bp_attr){.next = node->first_attr,
                       .owner = node,
                       .path = entry->key,
                       .name = entry->key + entry->key_size - size,
                       .name_size = size,
                       .stored_name = entry->key};
    entry->value.pointer = node->first_attr = *attr;
    return TENLODE_OK;
}

const char *bp_tree_join(tree *t, const char *prefix, const char *name)
{
    t->key.size = 0;
    if (!buffer_append(&t->key, prefix, strlen(prefix)) ||
        !buffer_append_text(&t->key, name, strlen(name)))
        return NULL;
    return (const char *)t->key.bytes;
}

/* ---- The store's operations ------------------------------------------------------------------ */

static void describe_value(tree *t, bp_value *value, const char *stored_name)
{
    t->value = value;
    if (value->dtype == t->type.dtype) {
        /* The same as last time. */
    } else if (value->dtype == TENLODE_STRING) {
        t->type = type_of_string(TENLODE_VARIABLE_LENGTH, TENLODE_UTF8, sizeof(tenlode_text));
    } else if (value->dtype == TENLODE_OTHER) {
        t->type = type_of_unknown(1, "ADIOS2 value that is no dense array of numbers or strings");
    } else {
        t->type = type_of_number(value->dtype, false);
    }
    store_value *out = &t->object.value;
    out->type = &t->type;
    out->rank = value->rank;
    out->count = value->count;
    out->layout = TENLODE_LAYOUT_CONTIGUOUS;
    out->has_max_shape = false;
    out->flat_name = t->store.attr_layout == TENLODE_ATTRS_NATIVE ? stored_name : NULL;
    out->local_rows = value->local_rows;
    out->local_blocks = value->local_blocks;
    out->is_char = value_is_char(value);
    for (uint32_t axis = 0; axis < value->rank; axis++)
        out->max_shape[axis] = out->shape[axis] = value->shape[axis];
    out->max_shape[0] = TENLODE_UNLIMITED; /* for the writer, which says whether it counts */
}

const store_object *bp_tree_select(tree *t, bp_node *node)
{
    t->node = node;
    t->object.kind = node->kind;
    t->object.attr_count = 0;
    for (const bp_attr *attr = node->first_attr; attr; attr = attr->next)
        t->object.attr_count += attr_exists(t, attr);
    if (node->kind == TENLODE_KIND_TENSOR)
        describe_value(t, &node->value, node->stored_name);
    else
        t->object.value = (store_value){0};
    return &t->object;
}

const store_object *bp_tree_select_attr(tree *t, bp_attr *attr)
{
    t->node = NULL;
    t->object.kind = TENLODE_KIND_ATTR;
    t->object.attr_count = 0;
    describe_value(t, &attr->value, attr->stored_name);
    return &t->object;
}

tenlode_status bp_tree_lookup(store *s, store_ref group, const char *name, size_t name_size,
                              store_link *link, bool *found, tenlode_error *err)
{
    tree *t = (tree *)s;
    bp_node *node = t->last_found;
    const bp_node *parent = bp_tree_peek(t, group.path);
    (void)err;
    *found = false;
    if (!parent || parent->kind != TENLODE_KIND_GROUP)
        return TENLODE_OK;
    const tenlode_text wanted = {name, name_size};
    if (node_parent(node) != parent || !text_equal(node->links.name, wanted))
        node = (bp_node *)name_tree_child(&t->names, &parent->links, wanted);
    if (node && node_exists(t, node)) {
        *found = true;
        *link = (store_link){.name = node->links.name};
        t->last_found = node;
    }
    return TENLODE_OK;
}

tenlode_status bp_tree_list(store *s, store_ref group, store_listing *listing, tenlode_error *err)
{
    tree *t = (tree *)s;
    bp_node *parent = NULL;
    TRY(bp_tree_find(t, group.path, &parent, err));
    for (const name_node *node = parent->links.first_child; node; node = node->next_sibling) {
        if (node_exists(t, (const bp_node *)node))
            TRY(listing_add_name(listing, node->name.bytes, node->name.size, 0, err));
    }
    return TENLODE_OK;
}

tenlode_status bp_tree_list_attrs(store *s, store_ref object, store_listing *listing,
                                  tenlode_error *err)
{
    tree *t = (tree *)s;
    bp_node *node = NULL;
    TRY(bp_tree_find(t, object.path, &node, err));
    for (const bp_attr *attr = node->first_attr; attr; attr = attr->next) {
        if (attr_exists(t, attr))
            TRY(listing_add_name(listing, attr->name, attr->name_size, 0, err));
    }
    return TENLODE_OK;
}

tenlode_status bp_tree_text(store *s, const void *handle, tenlode_text *text, tenlode_error *err)
{
    (void)s, (void)err;
    memcpy(text, handle, sizeof *text);
    if (!text->bytes)
        text->bytes = "";
    return TENLODE_OK;
}

/* ---- Values ---------------------------------------------------------------------------------- */

tenlode_status bp_value_describe(tree *t, bp_value *value, tenlode_dtype dtype, uint32_t rank,
                                 const uint64_t *shape, tenlode_error *err)
{
    uint64_t count = 0;
    uint64_t size = 0;
    if (!checked_count(rank, shape, &count) ||
        !checked_mul(count, tenlode_dtype_size(dtype), &size))
        return error_set(err, TENLODE_ERR_CORRUPT, "its shape has too many elements to count");
    if (rank > value->shape_room) {
        uint64_t *room = arena_alloc(&t->memory, rank * sizeof *shape);
        if (!room)
            return error_memory(err);
        value->shape = room;
        value->shape_room = rank;
    }
    for (uint32_t axis = 0; axis < rank; axis++)
        value->shape[axis] = shape[axis];
    value->dtype = dtype;
    value->rank = rank;
    value->count = count;
    return TENLODE_OK;
}

tenlode_status value_reserve(bp_value *value, uint64_t size, tenlode_error *err)
{
    if (size > value->memory_size || !value->memory) {
        const size_t room = max_u64(max_u64(size, 16), value->memory_size / 2 * 3);
        void *memory = realloc(value->memory, room);
        if (!memory)
            return error_memory(err);
        value->memory = memory;
        value->memory_size = room;
    }
    value->elements = value->memory;
    return TENLODE_OK;
}

tenlode_status value_copy(tree *t, bp_value *to, const bp_value *from, tenlode_error *err)
{
    const size_t dense_size = from->count * tenlode_dtype_size(from->dtype);
    const tenlode_text *texts = from->dtype == TENLODE_STRING ? from->elements : NULL;
    size_t size = dense_size;
    for (uint64_t i = 0; texts && i < from->count; i++)
        size += texts[i].size + 1;
    TRY(value_reserve(to, size, err));
    TRY(bp_value_describe(t, to, from->dtype, from->rank, from->shape, err));
    if (!texts && dense_size && from->elements)
        memcpy(to->elements, from->elements, dense_size);
    char *next = (char *)to->elements + dense_size;
    for (uint64_t i = 0; texts && i < from->count; i++) {
        ((tenlode_text *)to->elements)[i] = (tenlode_text){next, texts[i].size};
        if (texts[i].size)
            memcpy(next, texts[i].bytes, texts[i].size);
        next += texts[i].size;
        *next++ = 0;
    }
    return TENLODE_OK;
}
