/*
 * Changes to version 1 B-trees (III.A.1), for symbol tables and chunks alike. A key between two
 * children also stands in the nodes above and beside; these calls keep all its copies equal. The
 * root never moves.
 */
#ifndef TENLODE_STORES_HDF5_FORMAT_BTREE1_EDIT_H
#define TENLODE_STORES_HDF5_FORMAT_BTREE1_EDIT_H

#include "stores/hdf5/format/btree1.h"

/* That of a chunk with the most axes. */
#define BTREE1_LARGEST_KEY (8 + 8 * (TENLODE_MAX_RANK + 1))

typedef struct btree1 {
    source *source;
    uint64_t root;
    uint32_t type; /* HDF5_BTREE1_... */
    uint32_t key_size;
    uint32_t k; /* a node has room for 2K children */
} btree1;

/* The way from the root to one child of a leaf. Inserting and removing end its use. */
typedef struct btree1_path {
    uint64_t child; /* HDF5_UNDEFINED if the tree is empty */
    uint32_t depth;
    struct btree1_step {
        uint64_t node;
        uint32_t index;
        uint32_t children;
    } steps[BTREE1_MAX_LEVELS];
} btree1_path;

typedef enum { BTREE1_LEFT, BTREE1_RIGHT } btree1_side;

/*
 * Whether what is wanted belongs to the right of `key`: a name if it is greater, and a chunk also
 * if it is equal. It may use the source.
 */
typedef tenlode_status btree1_guide(void *context, const uint8_t *key, bool *is_right,
                                    tenlode_error *err);

/* What lies outside the outermost keys leads to the outermost child; a NULL guide, to the last. */
TENLODE_NODISCARD tenlode_status btree1_find(const btree1 *tree, btree1_guide *guide, void *context,
                                             btree1_path *path, tenlode_error *err);

/* The next five need a path that has a child. */
TENLODE_NODISCARD tenlode_status btree1_get_key(const btree1 *tree, const btree1_path *path,
                                                btree1_side side, uint8_t *key, tenlode_error *err);
TENLODE_NODISCARD tenlode_status btree1_set_key(const btree1 *tree, const btree1_path *path,
                                                btree1_side side, const uint8_t *key,
                                                tenlode_error *err);
TENLODE_NODISCARD tenlode_status btree1_set_child(const btree1 *tree, const btree1_path *path,
                                                  uint64_t child, tenlode_error *err);

/* Cuts the range of the path's child at `key`, and gives the right part to a new `child`. */
TENLODE_NODISCARD tenlode_status btree1_insert(const btree1 *tree, const btree1_path *path,
                                               const uint8_t *key, uint64_t child,
                                               tenlode_error *err);

/* Drops the child with its own key: the right one in a group, and the left one of a chunk. */
TENLODE_NODISCARD tenlode_status btree1_remove(const btree1 *tree, const btree1_path *path,
                                               tenlode_error *err);

/*
 * Fills a tree that is empty, or whose `root` is HDF5_UNDEFINED and is then set. `records` holds a
 * key and a child's address in turn, `count` times (0 too), and then one more key. It is used up.
 */
TENLODE_NODISCARD tenlode_status btree1_build(btree1 *tree, uint8_t *records, uint64_t count,
                                              tenlode_error *err);

/* Receives a child of a leaf, and the key to its left. It may use the source. */
typedef tenlode_status btree1_visitor(void *context, const uint8_t *key, uint64_t child,
                                      tenlode_error *err);

/* Releases all nodes. `visit` may be NULL. */
TENLODE_NODISCARD tenlode_status btree1_release(const btree1 *tree, btree1_visitor *visit,
                                                void *context, tenlode_error *err);

#endif
