/* Changes to symbol tables, which hold hard and soft links. Each call leaves the table whole. */
#ifndef TENLODE_STORES_HDF5_FORMAT_SYMBOL_TABLE_EDIT_H
#define TENLODE_STORES_HDF5_FORMAT_SYMBOL_TABLE_EDIT_H

#include "stores/hdf5/format/link_message.h"
#include "stores/hdf5/format/symbol_table.h"

#define NO_SYMBOL_TABLE ((symbol_table){HDF5_UNDEFINED, {.address = HDF5_UNDEFINED}})

static inline bool symbol_table_takes(const store_link *link)
{
    return link->kind == TENLODE_LINK_HARD || link->kind == TENLODE_LINK_SOFT;
}

/* What the strings of a link take in the heap. */
uint64_t symbol_table_room_of(const store_link *link);

/* Fails if the root of its B-tree is damaged. */
TENLODE_NODISCARD tenlode_status symbol_table_check(source *s, const symbol_table *table,
                                                    bool *is_empty, tenlode_error *err);

/* Fills a table that was cleared, or makes one of NO_SYMBOL_TABLE. */
TENLODE_NODISCARD tenlode_status symbol_table_build(source *s, symbol_table *table,
                                                    const link_batch *links, tenlode_error *err);

/* Adds or replaces a link, unless the heap *is_full: then nothing changes. */
TENLODE_NODISCARD tenlode_status symbol_table_put(source *s, symbol_table *table,
                                                  const store_link *link, packer *scratch,
                                                  bool *is_full, tenlode_error *err);

TENLODE_NODISCARD tenlode_status symbol_table_remove(source *s, const symbol_table *table,
                                                     tenlode_text name, packer *scratch,
                                                     tenlode_error *err);

/*
 * Gives back all but the root of the B-tree and the header of the heap. Links to the group may
 * hold copies of those two addresses, which a table that is built again therefore keeps.
 */
TENLODE_NODISCARD tenlode_status symbol_table_clear(source *s, const symbol_table *table,
                                                    tenlode_error *err);

/* Gives back all of it. */
TENLODE_NODISCARD tenlode_status symbol_table_release(source *s, const symbol_table *table,
                                                      tenlode_error *err);

#endif
