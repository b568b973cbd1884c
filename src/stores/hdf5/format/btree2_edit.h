/* Changes to version 2 B-trees, for records of any kind. Each call leaves the tree whole. */
#ifndef TENLODE_STORES_HDF5_FORMAT_BTREE2_EDIT_H
#define TENLODE_STORES_HDF5_FORMAT_BTREE2_EDIT_H

#include "stores/hdf5/format/btree2.h"

typedef struct btree2_key {
    /* Sets *order below 0 if `record` comes before the key, and so on. It may use the source. */
    tenlode_status (*compare)(void *context, const uint8_t *record, int *order, tenlode_error *err);
    void *context;
} btree2_key;

/* The size of node that libhdf5 gives all but the indexes of chunks. */
#define BTREE2_USUAL_NODE 512

/* As btree2_open(), for records of exactly that size, and nodes that can be edited. */
TENLODE_NODISCARD tenlode_status btree2_open_to_edit(source *s, uint64_t address, unsigned type,
                                                     uint32_t record_size, btree2 *tree,
                                                     tenlode_error *err);

/* Makes a tree of `count` records, which are in order. Its `address` never changes. */
TENLODE_NODISCARD tenlode_status btree2_create(source *s, unsigned type, uint32_t node_size,
                                               uint32_t record_size, const void *records,
                                               size_t count, btree2 *tree, tenlode_error *err);

/*
 * Adds `record`, or puts it in place of the one with that key; if it is NULL, removes that one.
 * *found says whether there was one, and then `old` receives it. Both may be NULL.
 */
TENLODE_NODISCARD tenlode_status btree2_change(source *s, btree2 *tree, btree2_key key,
                                               const void *record, void *old, bool *found,
                                               tenlode_error *err);

/* Gives back the space of the header and all nodes. */
TENLODE_NODISCARD tenlode_status btree2_release(source *s, const btree2 *tree, tenlode_error *err);

#endif
