/*
 * The tree that flat names spell, for stores whose groups are only the prefixes of those names.
 * Nothing leaves it: each store says in its own way which nodes exist at the moment.
 */
#ifndef TENLODE_STORES_NAME_TREE_H
#define TENLODE_STORES_NAME_TREE_H

#include "base/buffer.h"
#include "base/map.h"
#include "tenlode/tenlode.h"

/* The first member of a store's own node. A root is all zeros. */
typedef struct name_node {
    struct name_node *parent;
    struct name_node *first_child;
    struct name_node *next_sibling;
    tenlode_text name; /* with a NUL after it */
    uint64_t number;   /* its place in the order of creation */
} name_node;

/* Holds the nodes below a root. All zeros has none. */
typedef struct name_tree {
    map nodes; /* by parent and name */
    buffer key;
} name_tree;

/* Takes the next part off a path, passing empty and "." ones. At the end its size is 0. */
tenlode_text name_next_part(tenlode_text *path);

/* These two give NULL if there is no such node. */
name_node *name_tree_child(name_tree *tree, const name_node *parent, tenlode_text name);
name_node *name_tree_find(name_tree *tree, name_node *from, tenlode_text path);

/* Finds or adds the nodes of a path. A new one has `node_size` bytes, and the store's are zeros. */
TENLODE_NODISCARD tenlode_status name_tree_add(name_tree *tree, name_node *from, tenlode_text path,
                                               size_t node_size, name_node **out,
                                               tenlode_error *err);

/* The node after `node` among `top` and those below it, parents first; or NULL. */
name_node *name_tree_next(const name_node *top, const name_node *node);

void name_tree_free(name_tree *tree);

#endif
