#include "stores/numpy/tree.h"

#include "base/error.h"

tree_node *tree_find(tree_store *tree, const char *path)
{
    tree_node *node = (tree_node *)name_tree_find(&tree->names, &tree->root.links,
                                                  (tenlode_text){path, strlen(path)});
    return node && (node->tensors || node == &tree->root) ? node : NULL;
}

tenlode_status tree_need(tree_store *tree, const char *path, tree_node **out, tenlode_error *err)
{
    *out = tree_find(tree, path);
    return *out ? TENLODE_OK : error_set(err, TENLODE_ERR_NOT_FOUND, "no such object");
}

tenlode_status tree_reach(tree_store *tree, const char *path, tree_node **out, tenlode_error *err)
{
    name_node *node = NULL;

    TRY(name_tree_add(&tree->names, &tree->root.links, (tenlode_text){path, strlen(path)},
                      sizeof(tree_node), &node, err));
    for (const name_node *above = node->parent; above; above = above->parent)
        if (((const tree_node *)above)->tensor)
            return error_set(err, TENLODE_ERR_TYPE, "%s is a tensor, not a group",
                             above->name.bytes);
    *out = (tree_node *)node;
    return TENLODE_OK;
}

static void empty(tree_node *node)
{
    for (name_node *child = node->links.first_child; child; child = child->next_sibling)
        if (((tree_node *)child)->tensors)
            empty((tree_node *)child);
    node->tensor = NULL;
    node->tensors = 0;
}

void tree_set(tree_node *node, void *tensor)
{
    const uint64_t before = node->tensors;

    empty(node);
    node->tensor = tensor;
    node->tensors = tensor != NULL;
    for (name_node *above = node->links.parent; above; above = above->parent)
        ((tree_node *)above)->tensors += node->tensors - before;
}

void tree_free(tree_store *tree)
{
    name_tree_free(&tree->names);
}

tenlode_status tree_lookup(store *s, store_ref group, const char *name, size_t name_size,
                           store_link *link, bool *found, tenlode_error *err)
{
    tree_store *tree = (tree_store *)s;
    const tree_node *parent = tree_find(tree, group.path);
    const name_node *node =
        parent ? name_tree_child(&tree->names, &parent->links, (tenlode_text){name, name_size})
               : NULL;

    (void)err;
    *found = node && ((const tree_node *)node)->tensors;
    if (*found)
        *link = (store_link){.kind = TENLODE_LINK_HARD, .name = node->name};
    return TENLODE_OK;
}

tenlode_status tree_list(store *s, store_ref group, store_listing *listing, tenlode_error *err)
{
    tree_node *node = NULL;

    TRY(tree_need((tree_store *)s, group.path, &node, err));
    for (const name_node *child = node->links.first_child; child; child = child->next_sibling) {
        if (!((const tree_node *)child)->tensors)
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
