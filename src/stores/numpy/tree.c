#include "stores/numpy/tree.h"

#include "base/error.h"

/* Moves *path past its next part, and gives that; one of size 0 at the end. */
static tenlode_text next_part(const char **path)
{
    tenlode_text part;

    do {
        part.bytes = *path + strspn(*path, "/");
        part.size = strcspn(part.bytes, "/");
        *path = part.bytes + part.size;
    } while (part.size == 1 && part.bytes[0] == '.');
    return part;
}

static tenlode_status set_key(tree_store *tree, const tree_node *parent, tenlode_text name,
                              tenlode_error *err)
{
    const uintptr_t address = (uintptr_t)parent;

    tree->key.size = 0;
    if (!buffer_append(&tree->key, &address, sizeof address) ||
        !buffer_append(&tree->key, name.bytes, (size_t)name.size))
        return error_memory(err);
    return TENLODE_OK;
}

/* Replaces *node with its child, or NULL. */
static tenlode_status descend(tree_store *tree, tree_node **node, tenlode_text name,
                              tenlode_error *err)
{
    TRY(set_key(tree, *node, name, err));
    const map_entry *entry = map_find(&tree->nodes, tree->key.bytes, tree->key.size);
    tree_node *child = entry ? entry->value.pointer : NULL;
    *node = child && child->tensors ? child : NULL;
    return TENLODE_OK;
}

tenlode_status tree_find(tree_store *tree, const char *path, tree_node **out, tenlode_error *err)
{
    *out = &tree->root;
    for (tenlode_text part; *out && (part = next_part(&path)).size;)
        TRY(descend(tree, out, part, err));
    return TENLODE_OK;
}

tenlode_status tree_need(tree_store *tree, const char *path, tree_node **out, tenlode_error *err)
{
    TRY(tree_find(tree, path, out, err));
    return *out ? TENLODE_OK : error_set(err, TENLODE_ERR_NOT_FOUND, "no such object");
}

tenlode_status tree_reach(tree_store *tree, const char *path, tree_node **out, tenlode_error *err)
{
    tree_node *node = &tree->root;
    uint32_t depth = 0;

    for (tenlode_text part; (part = next_part(&path)).size;) {
        if (node->tensor)
            return error_set(err, TENLODE_ERR_TYPE, "%s is a tensor, not a group",
                             node->name.bytes);
        if (++depth > TENLODE_MAX_DEPTH)
            return error_set(err, TENLODE_ERR_LIMIT, "a path has more than %d parts",
                             TENLODE_MAX_DEPTH);
        TRY(set_key(tree, node, part, err));
        map_entry *entry = map_insert(&tree->nodes, tree->key.bytes, tree->key.size);
        if (!entry)
            return error_memory(err);
        if (!entry->value.pointer) {
            tree_node *child = arena_alloc(&tree->nodes.entries, sizeof *child);
            if (!child)
                return error_memory(err);
            child->name = (tenlode_text){entry->key + sizeof(uintptr_t), part.size};
            child->number = tree->nodes.count;
            child->parent = node;
            child->next_sibling = node->first_child;
            entry->value.pointer = node->first_child = child;
        }
        node = entry->value.pointer;
    }
    *out = node;
    return TENLODE_OK;
}

static void empty(tree_node *node)
{
    for (tree_node *child = node->first_child; child; child = child->next_sibling)
        if (child->tensors)
            empty(child);
    node->tensor = NULL;
    node->tensors = 0;
}

void tree_set(tree_node *node, void *tensor)
{
    const uint64_t before = node->tensors;

    empty(node);
    node->tensor = tensor;
    node->tensors = tensor != NULL;
    for (tree_node *above = node->parent; above; above = above->parent)
        above->tensors = above->tensors - before + node->tensors;
}

void tree_free(tree_store *tree)
{
    map_free(&tree->nodes);
    buffer_free(&tree->key);
}

tenlode_status tree_lookup(store *s, store_ref group, const char *name, size_t name_size,
                           store_link *link, bool *found, tenlode_error *err)
{
    tree_store *tree = (tree_store *)s;
    tree_node *node = NULL;

    TRY(tree_find(tree, group.path, &node, err));
    if (node)
        TRY(descend(tree, &node, (tenlode_text){name, name_size}, err));
    *found = node != NULL;
    if (node)
        *link = (store_link){.kind = TENLODE_LINK_HARD, .name = node->name};
    return TENLODE_OK;
}

tenlode_status tree_list(store *s, store_ref group, store_listing *listing, tenlode_error *err)
{
    tree_node *node = NULL;

    TRY(tree_need((tree_store *)s, group.path, &node, err));
    for (const tree_node *child = node->first_child; child; child = child->next_sibling) {
        if (!child->tensors)
            continue;
        TRY(listing_add_name(listing, child->name.bytes, (size_t)child->name.size, 0, err));
        if (listing->wants_order)
            TRY(listing_set_order(listing, child->number, err));
    }
    return TENLODE_OK;
}

tenlode_status tree_list_attrs(store *s, store_ref object, store_listing *listing,
                               tenlode_error *err)
{
    tree_node *node = NULL;

    (void)listing;
    return tree_need((tree_store *)s, object.path, &node, err);
}

tenlode_status tree_select_attr(store *s, store_ref object, const char *name,
                                const store_object **out, tenlode_error *err)
{
    (void)name;
    *out = NULL;
    return tree_list_attrs(s, object, NULL, err);
}
