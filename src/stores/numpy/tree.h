/* The names in a NumPy file. Groups are only what the paths of its tensors imply. */
#ifndef TENLODE_STORES_NUMPY_TREE_H
#define TENLODE_STORES_NUMPY_TREE_H

#include "stores/name_tree.h"
#include "stores/store.h"

typedef struct tree_node tree_node;
struct tree_node {
    name_node links;
    void *tensor;     /* the store's own description; NULL for a group */
    uint64_t tensors; /* here and below. A node with none does not exist, except the root. */
};

/* What the reader and the writer start with. All zeros has no tensors. */
typedef struct tree_store {
    store base;
    tree_node root;
    name_tree names;
    store_object current;
} tree_store;

/* The node at `path`, or NULL. Empty and "." parts do not count. */
tree_node *tree_find(tree_store *tree, const char *path);

/* Likewise, but a missing node is an error. */
TENLODE_NODISCARD tenlode_status tree_need(tree_store *tree, const char *path, tree_node **out,
                                           tenlode_error *err);

/* The node for `path`, which need not exist yet. TENLODE_ERR_TYPE if it lies below a tensor. */
TENLODE_NODISCARD tenlode_status tree_reach(tree_store *tree, const char *path, tree_node **out,
                                            tenlode_error *err);

/* Makes a node that is no group this tensor. With NULL, removes any node and all below it. */
void tree_set(tree_node *node, void *tensor);

void tree_free(tree_store *tree);

/* The operations of these names, for a store that starts with a tree_store. */
tenlode_status tree_lookup(store *s, store_ref group, const char *name, size_t name_size,
                           store_link *link, bool *found, tenlode_error *err);
tenlode_status tree_list(store *s, store_ref group, store_listing *listing, tenlode_error *err);
tenlode_status tree_list_attrs(store *s, store_ref object, store_listing *listing,
                               tenlode_error *err);
tenlode_status tree_select_attr(store *s, store_ref object, const char *name,
                                const store_object **out, tenlode_error *err);

#endif
