/*
 * Hard links with short names, by the hash of the name. A look-up here waits for memory once, where
 * one in a group's own index waits for a bucket, a record and a message in turn.
 */
#ifndef TENLODE_STORES_HDF5_FORMAT_SHORT_LINKS_H
#define TENLODE_STORES_HDF5_FORMAT_SHORT_LINKS_H

#include "base/cache_budget.h"
#include "stores/store.h"

/* All zeros is one without room, which finds nothing. */
typedef struct short_links {
    struct short_link *slots;
    uint32_t capacity;
    cache_budget *budget;
} short_links;

/* Gives a link whose strings last until the next call, or false at the end. */
typedef bool next_link(void *context, store_link *link);

/*
 * Fills it with up to `count` links. It may leave out any of them, and leaves out all if the budget
 * or the memory has no room.
 */
void short_links_fill(short_links *table, uint32_t count, cache_budget *budget, next_link *next,
                      void *context);

/* Leaves it without room. */
void short_links_free(short_links *table);

/* The object, or 0. `hash` is the lookup3 of the name. */
uint64_t short_links_find(const short_links *table, uint32_t hash, tenlode_text name);

#endif
