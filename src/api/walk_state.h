/* What is inside a tenlode_walk. */
#ifndef TENLODE_API_WALK_STATE_H
#define TENLODE_API_WALK_STATE_H

#include "api/file.h"

/* The links after those of a level's listing, if another thread has fetched them. */
typedef struct listed_ahead {
    store_listing listing;
    tenlode_status status;
    tenlode_error failure;
} listed_ahead;

/* A group whose links are being handed out. */
typedef struct level {
    store_listing listing;
    listed_ahead *ahead;
    uint64_t listed; /* links, in all its listings so far */
    size_t next;
    size_t path_size;
    uint64_t id;
    bool has_more; /* the store has links that `listing` has not had yet */
    bool is_fresh; /* `listing` has just been filled */
} level;

struct tenlode_walk {
    tenlode_file *file;
    uint32_t flags;
    tenlode_node start;
    buffer path;
    buffer levels; /* those past `depth` keep their memory for the next group */
    uint32_t depth;
    bool is_at_start;
    bool has_ended; /* the file could not be reached, which asking again would not mend */
    bool enters_entry;
    bool is_part;
    uint32_t most_depth;
    uint64_t entries_left;
    map shared_groups; /* from ids to the nodes as which they were first met */
    arena first_nodes;
    buffer earlier_path;
    tenlode_entry entry;
    buffer twins; /* the values of the next `twins_left` links, which are otherwise as `entry` is */
    size_t twins_left;
    size_t twin_size;
    const uint8_t *next_twin;
    _Alignas(max_align_t) uint8_t values[256];
};

static inline level *level_at(const tenlode_walk *walk, size_t depth)
{
    return (level *)walk->levels.bytes + depth;
}

static inline const char *path_of(const tenlode_walk *walk)
{
    return (const char *)walk->path.bytes;
}

/* Enters the group at the walk's path. */
TENLODE_NODISCARD tenlode_status walk_push_level(tenlode_walk *walk, uint64_t id,
                                                 tenlode_error *err);

/* Fills `listing` with a level's next links. After a failure those that were listed still count. */
TENLODE_NODISCARD tenlode_status walk_list(const tenlode_walk *walk, const level *l, store *s,
                                           store_listing *listing, tenlode_error *err);

#endif
