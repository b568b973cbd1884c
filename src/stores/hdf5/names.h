/*
 * The links that a writer knows: those that wait to be stored, and those that it has met. Each
 * takes 24 bytes beside its name, and about 10 more once it is hashed. Numbered names mostly come
 * in rising order, and a name past the greatest of its group needs no search. So links are hashed
 * only when a search needs them.
 */
#ifndef TENLODE_STORES_HDF5_NAMES_H
#define TENLODE_STORES_HDF5_NAMES_H

#include "base/error.h"
#include "stores/listing.h"

/* Links are numbered from 1. */
#define NO_LINK 0

typedef enum link_state {
    LINK_STORED,
    LINK_NEW,
    LINK_REPLACING, /* new, and the file has another of its name */
    LINK_LEAVING,   /* removed, though the file still has it */
    LINK_GONE
} link_state;

typedef struct known_link {
    /* Of a hard link: its object's address, or index while it has none. Else the target's size. */
    uint64_t target;
    uint32_t group;   /* the index of an object */
    uint32_t name;    /* in `texts`, where the target and its file follow it */
    uint32_t earlier; /* the link of its group that began to wait before it */
    uint8_t kind;     /* a tenlode_link_kind */
    uint8_t state;    /* a link_state */
    uint8_t custom_class;
    bool has_index : 1;
    bool has_target_text : 1; /* even if it has since become a hard link */
} known_link;

/* All zeros is an empty one. */
typedef struct name_table {
    buffer links;
    buffer texts;
    buffer greatest; /* for each group, the link whose name is longest, and last among those */
    uint32_t count;
    uint32_t hashed;
    uint32_t *slots; /* a hash table of the first `hashed` links, by group and name */
    size_t capacity;
} name_table;

static inline known_link *names_at(const name_table *t, uint32_t index)
{
    return (known_link *)t->links.bytes + (index - 1);
}

static inline bool link_is_removed(const known_link *link)
{
    return link->state >= LINK_LEAVING;
}

/* The newest link of that name, in whatever state; or NO_LINK. */
TENLODE_NODISCARD tenlode_status names_find(name_table *t, uint32_t group, tenlode_text name,
                                            uint32_t *index, tenlode_error *err);

/* Adds a stored link, which hides any other of its name. Its strings must not be the table's. */
TENLODE_NODISCARD tenlode_status names_add(name_table *t, uint32_t group, const store_link *link,
                                           uint32_t *index, tenlode_error *err);

/* Its strings are lent until the next names_add(). */
void names_get(const name_table *t, uint32_t index, store_link *link);

/* Gives back the memory for finding and adding, which must not follow before names_free(). */
void names_end_searches(name_table *t);

/* Leaves an empty one. */
void names_free(name_table *t);

#endif
