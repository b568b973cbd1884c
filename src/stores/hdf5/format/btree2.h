/* Version 2 B-trees (III.A.2). */
#ifndef TENLODE_STORES_HDF5_FORMAT_BTREE2_H
#define TENLODE_STORES_HDF5_FORMAT_BTREE2_H

#include "stores/hdf5/format/source.h"

/* More than a file can fill, as every internal node has two children or more. */
#define BTREE2_MAX_DEPTH 48

#define BTREE2_WHAT "B-tree node"
#define BTREE2_NODE_PREFIX 6
#define BTREE2_NODE_OVERHEAD (BTREE2_NODE_PREFIX + HDF5_CHECKSUM_SIZE)

typedef struct btree2 {
    uint64_t address;
    uint64_t root;
    uint64_t records;
    uint32_t root_records;
    uint32_t type;
    uint32_t node_size;
    uint32_t record_size;
    uint32_t depth;
    uint32_t count_width;                        /* of a child's number of records */
    uint8_t pointer_sizes[BTREE2_MAX_DEPTH + 1]; /* in a node at each depth */
    uint8_t split_percent;
    uint8_t merge_percent;
} btree2;

/* Without its checksum. */
static inline uint32_t btree2_header_size(const hdf5_extent *file)
{
    return 18 + file->offset_size + file->length_size;
}

/* Works out the widths of fields down from the tree's `depth`. False if a node has no room. */
bool btree2_settle(btree2 *tree, const hdf5_extent *file);

/* Checks a node of `count` records, and gives its size without the checksum. */
TENLODE_NODISCARD tenlode_status btree2_verify_node(source *s, const btree2 *tree, uint64_t address,
                                                    uint32_t depth, uint64_t count, uint64_t *size,
                                                    tenlode_error *err);

/* `type` is HDF5_BTREE2_..., and its records must have `least_record_size` bytes or more. */
TENLODE_NODISCARD tenlode_status btree2_open(source *s, uint64_t address, unsigned type,
                                             uint32_t least_record_size, btree2 *tree,
                                             tenlode_error *err);

/* A pass over records in order, which reads only the nodes that may hold a wanted one. */
typedef struct btree2_search {
    void *context;
    /* Whether everything that is still wanted comes after this record. NULL: all are wanted. */
    bool (*is_passed)(void *context, cursor record);
    /* Receives each record that is not passed, and may use the source. */
    tenlode_status (*visit)(void *context, cursor record, bool *is_done, tenlode_error *err);
    bool is_rare; /* so the leaves that it reads are not worth keeping */
} btree2_search;

TENLODE_NODISCARD tenlode_status btree2_scan(source *s, const btree2 *tree,
                                             const btree2_search *search, tenlode_error *err);

#endif
