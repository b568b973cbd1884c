/* The nodes of version 1 B-trees (III.A.1). Child i lies between keys i and i + 1. */
#ifndef TENLODE_STORES_HDF5_FORMAT_BTREE1_H
#define TENLODE_STORES_HDF5_FORMAT_BTREE1_H

#include "stores/hdf5/format/source.h"

#define BTREE1_WHAT "B-tree node"

/* More than a file can fill, as every node but the outermost has two children or more. */
#define BTREE1_MAX_LEVELS 64

/* As the level of a node's parent: the node is the root. */
#define BTREE1_NO_PARENT UINT32_MAX

typedef struct btree1_node {
    uint32_t level;
    uint32_t children;
    uint64_t size;
    uint64_t first_key;
    uint32_t key_size;
    uint32_t stride;
} btree1_node;

/* `type` is HDF5_BTREE1_.... Levels fall by one from parent to child, so there is no cycle. */
TENLODE_NODISCARD tenlode_status btree1_open_node(source *s, uint64_t address, unsigned type,
                                                  uint32_t key_size, uint32_t parent_level,
                                                  btree1_node *node, tenlode_error *err);

static inline uint64_t btree1_key_address(const btree1_node *node, uint32_t index)
{
    return node->first_key + (uint64_t)index * node->stride;
}

TENLODE_NODISCARD static inline tenlode_status btree1_child(source *s, const btree1_node *node,
                                                            uint32_t index, uint64_t *child,
                                                            tenlode_error *err)
{
    return source_address(s, btree1_key_address(node, index) + node->key_size, BTREE1_WHAT, child,
                          err);
}

#endif
