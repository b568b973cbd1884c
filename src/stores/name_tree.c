#include "stores/name_tree.h"

#include "base/error.h"

tenlode_text name_next_part(tenlode_text *path)
{
    while (path->size) {
        const char *slash = memchr(path->bytes, '/', (size_t)path->size);
        const tenlode_text part = {path->bytes,
                                   slash ? (uint64_t)(slash - path->bytes) : path->size};
        path->bytes += part.size + (slash != NULL);
        path->size -= part.size + (slash != NULL);
        if (part.size > 1 || (part.size == 1 && part.bytes[0] != '.'))
            return part;
    }
    return *path;
}

/* The buffer has room for it. Returns the key's size. */
static size_t spell_key(name_tree *tree, const name_node *parent, tenlode_text name)
{
    const uintptr_t address = (uintptr_t)parent;
    memcpy(tree->key.bytes, &address, sizeof address);
    memcpy(tree->key.bytes + sizeof address, name.bytes, (size_t)name.size);
    return sizeof address + (size_t)name.size;
}

/* The buffer is as large as the longest key of the tree, so a search needs no memory. */
static bool key_fits(const name_tree *tree, tenlode_text name)
{
    return sizeof(uintptr_t) + name.size <= tree->key.size;
}

name_node *name_tree_child(name_tree *tree, const name_node *parent, tenlode_text name)
{
    if (!key_fits(tree, name))
        return NULL;
    const map_entry *entry = map_find(&tree->nodes, tree->key.bytes, spell_key(tree, parent, name));
    return entry ? entry->value.pointer : NULL;
}

name_node *name_tree_find(name_tree *tree, name_node *from, tenlode_text path)
{
    for (tenlode_text part; from && (part = name_next_part(&path)).size;)
        from = name_tree_child(tree, from, part);
    return from;
}

static name_node *add_child(name_tree *tree, name_node *parent, tenlode_text name, size_t node_size)
{
    if (!key_fits(tree, name) &&
        !buffer_extend(&tree->key, sizeof(uintptr_t) + name.size - tree->key.size))
        return NULL;
    map_entry *entry = map_insert(&tree->nodes, tree->key.bytes, spell_key(tree, parent, name));
    if (!entry || entry->value.pointer)
        return entry ? entry->value.pointer : NULL;
    name_node *child = arena_alloc(&tree->nodes.entries, node_size);
    if (!child)
        return NULL;
    *child = (name_node){.parent = parent,
                         .next_sibling = parent->first_child,
                         .name = {entry->key + sizeof(uintptr_t), name.size},
                         .number = tree->nodes.count};
    return entry->value.pointer = parent->first_child = child;
}

tenlode_status name_tree_add(name_tree *tree, name_node *from, tenlode_text path, size_t node_size,
                             name_node **out, tenlode_error *err)
{
    uint32_t depth = 0;
    for (tenlode_text part; (part = name_next_part(&path)).size;) {
        if (++depth > TENLODE_MAX_DEPTH)
            return error_set(err, TENLODE_ERR_LIMIT, "a path has more than %d parts",
                             TENLODE_MAX_DEPTH);
        if (!(from = add_child(tree, from, part, node_size)))
            return error_memory(err);
    }
    *out = from;
    return TENLODE_OK;
}

name_node *name_tree_next(const name_node *top, const name_node *node)
{
    name_node *next = node->first_child;
    for (; !next && node != top; node = node->parent)
        next = node->next_sibling;
    return next;
}

void name_tree_free(name_tree *tree)
{
    map_free(&tree->nodes);
    buffer_free(&tree->key);
}
