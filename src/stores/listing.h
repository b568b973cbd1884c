/* The links of a group, or the names of attributes, in memory that is used again for each. */
#ifndef TENLODE_STORES_LISTING_H
#define TENLODE_STORES_LISTING_H

#include <stdbool.h>

#include "base/buffer.h"
#include "base/bytes.h"
#include "tenlode/tenlode.h"

/* NULL counts as "". */
static inline tenlode_text text_from(const char *text)
{
    return (tenlode_text){text ? text : "", text ? strlen(text) : 0};
}

static inline bool text_equal(tenlode_text a, tenlode_text b)
{
    return a.size == b.size && memcmp(a.bytes, b.bytes, (size_t)a.size) == 0;
}

/* The strings need no terminator, and hold no NUL but in the `target` of a custom link. */
typedef struct store_link {
    tenlode_link_kind kind;
    uint64_t id; /* of a hard link's object */
    tenlode_text name;
    tenlode_text target;
    tenlode_text target_file;
    uint8_t custom_class; /* of a user-defined link, whose data is `target`; only from lookup() */
} store_link;

/*
 * A store adds all links at once, or a batch at a time to keep memory flat. Then it notes its place
 * in `resume`, which is empty before the first batch and which it empties with the last.
 */
typedef struct store_listing {
    buffer slots;
    buffer strings;
    buffer resume;
    buffer orders;
    size_t count;
    bool wants_order; /* the caller's wish for creation order: then all links come in one batch */
    bool is_sorted;   /* the store's promise that all batches together come in byte order */
} store_listing;

/* In `strings` stand the name and, unless the link is hard, its target and its file. */
typedef struct listing_slot {
    uint64_t id;
    size_t offset;
    uint32_t name_size;
    tenlode_link_kind kind;
} listing_slot;

TENLODE_NODISCARD tenlode_status listing_add(store_listing *listing, const store_link *link,
                                             tenlode_error *err);

/* Adds a hard link, or with an `id` of 0 just a name. */
TENLODE_NODISCARD tenlode_status listing_add_name(store_listing *listing, const char *name,
                                                  size_t name_size, uint64_t id,
                                                  tenlode_error *err);

/* Likewise for a name of under 8 bytes, from the low end of `word`. False if there is no room yet.
 */
static inline bool listing_add_word(store_listing *listing, uint64_t word, unsigned size,
                                    uint64_t id)
{
    buffer *strings = &listing->strings, *slots = &listing->slots;
    if (strings->capacity - strings->size <= sizeof word ||
        slots->capacity - slots->size <= sizeof(listing_slot))
        return false;
    ((listing_slot *)slots->bytes)[listing->count++] =
        (listing_slot){id, strings->size, size, TENLODE_LINK_HARD};
    slots->size += sizeof(listing_slot);
    store_le(strings->bytes + strings->size, word, sizeof word);
    strings->size += size + 1;
    return true;
}

/* If it `wants_order` and the object keeps that: the place of what was added last. */
TENLODE_NODISCARD tenlode_status listing_set_order(store_listing *listing, uint64_t order,
                                                   tenlode_error *err);

/* Its strings have terminators, and are lent until the listing changes. */
void listing_get(const store_listing *listing, size_t index, store_link *link);

/* Ids that lie `stride` bytes apart. */
typedef struct store_ids {
    const uint64_t *first;
    size_t stride;
    size_t count;
} store_ids;

static inline uint64_t ids_at(store_ids ids, size_t index)
{
    return ids.first[index * (ids.stride / sizeof *ids.first)];
}

/* Those of the links from `first` on; 0 for one that is not hard. */
store_ids listing_ids(const store_listing *listing, size_t first);

/* `is_dropped` has a flag for each link from `first` on. The rest keep their order. */
void listing_drop(store_listing *listing, size_t first, const bool *is_dropped);

/* False, with nothing changed, when memory runs out. */
bool listing_sort_by_id(store_listing *listing);

/* By creation order, if each link has one; otherwise by name. */
void listing_sort(store_listing *listing);

/* Drops the links, and keeps `resume` and the memory. */
void listing_clear(store_listing *listing);

void listing_free(store_listing *listing);

#endif
