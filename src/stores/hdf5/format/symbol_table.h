/* Groups of the original format: a B-tree of symbol table nodes, and a heap (III.B, III.C). */
#ifndef TENLODE_STORES_HDF5_FORMAT_SYMBOL_TABLE_H
#define TENLODE_STORES_HDF5_FORMAT_SYMBOL_TABLE_H

#include "stores/hdf5/format/local_heap.h"
#include "stores/listing.h"

/* About how many links one call adds to a listing. */
#define LINKS_PER_BATCH 1024

#define SYMBOL_NODE_WHAT "symbol table node"
#define SYMBOL_NODE_PREFIX 8

typedef struct symbol_table {
    uint64_t btree;
    local_heap heap;
} symbol_table;

TENLODE_NODISCARD tenlode_status symbol_table_open(source *s, cursor message, symbol_table *table,
                                                   tenlode_error *err);

static inline uint32_t symbol_entry_size(const source *s)
{
    return s->file.length_size + s->file.offset_size + 8 + HDF5_SCRATCH_PAD_SIZE;
}

/* *count is that of its entries. */
TENLODE_NODISCARD tenlode_status symbol_node_open(source *s, uint64_t address, uint32_t *count,
                                                  tenlode_error *err);

/* *index is that of the first entry whose name is not below `name`, or `count`. */
TENLODE_NODISCARD tenlode_status symbol_node_search(source *s, const local_heap *heap,
                                                    uint64_t address, uint32_t count,
                                                    tenlode_text name, uint32_t *index, bool *found,
                                                    tenlode_error *err);

/* The link's name is `name` itself, and its target is a view. */
TENLODE_NODISCARD tenlode_status symbol_table_find(source *s, const symbol_table *table,
                                                   tenlode_text name, store_link *link, bool *found,
                                                   tenlode_error *err);

/* Adds the next batch. `last_name` is scratch memory. */
TENLODE_NODISCARD tenlode_status symbol_table_list(source *s, const symbol_table *table,
                                                   buffer *last_name, store_listing *listing,
                                                   tenlode_error *err);

#endif
