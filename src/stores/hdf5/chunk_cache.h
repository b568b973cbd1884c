/*
 * The chunks of a file that are in memory, under one budget: those that a read took a part of, and
 * those that a write has changed. When it is full, the chunk that gives way is the one among a few
 * random ones that holds most memory for each of its uses.
 */
#ifndef TENLODE_STORES_HDF5_CHUNK_CACHE_H
#define TENLODE_STORES_HDF5_CHUNK_CACHE_H

#include <pthread.h>

#include "base/cache_budget.h"
#include "stores/hdf5/chunk_overlap.h"
#include "stores/hdf5/format/chunk_scan.h"

/* A system call costs about as much as copying this many bytes. */
#define CALL_BYTES 4096

/* A member of a ring, or its head. */
typedef struct chunk_link {
    struct chunk_link *before;
    struct chunk_link *after;
} chunk_link;

typedef enum chunk_state {
    CHUNK_CLEAN,
    CHUNK_SPENT, /* as much was read as it has, so it makes room for the next */
    CHUNK_DIRTY,
    CHUNK_DUE, /* dirty, and to be stored with the next batch */
    CHUNK_STATES
} chunk_state;

typedef struct chunk_key {
    chunk_link *owner; /* the ring of an open tensor's chunks, which starts with the dirty ones */
    uint64_t id;       /* of a tensor that is not open, and then `owner` is NULL */
    uint32_t rank;
    const uint64_t *cell;
} chunk_key;

/* A clean one without bytes only spares a look at the index. */
typedef struct cached_chunk {
    chunk_link of_owner;
    chunk_link of_state;
    struct cached_chunk *next_in_bucket;
    chunk_link *owner;
    uint64_t id;
    uint64_t hash;
    chunk_place place; /* of what is stored */
    uint64_t left;     /* elements to read or write until it is spent or due */
    uint8_t *bytes;
    size_t size;       /* of `bytes`; the rest of the chunk holds the fill value */
    chunk_part window; /* of a clean chunk, what `bytes` has; a count of 0 means all */
    chunk_part last_read;
    uint32_t extent;     /* of the chunk on the axis of that read */
    uint32_t pitch;      /* likewise the bytes from index to index */
    uint32_t whole_size; /* in bytes; like those, it is set by a read */
    uint64_t wasted;     /* by reading parts of it from the file, in bytes */
    uint64_t last_use;   /* by the cache's clock */
    uint64_t interval;   /* the longest of late between two uses; 0 before the second */
    uint32_t readers;
    uint8_t state;
    uint8_t rank;
    bool is_backward; /* its reads move to lower indices */
    bool is_deferred; /* `bytes` holds writes instead: see chunk_deferred.h */
    bool is_passing;  /* it got its bytes only to be stored, and has no room to stay */
    uint64_t cell[];
} cached_chunk;

typedef struct chunk_cache {
    pthread_mutex_t lock;
    cache_budget budget;
    uint64_t sizes[CHUNK_STATES];
    chunk_link states[CHUNK_STATES];
    chunk_link by_id; /* the ring of all chunks whose tensors are not open */
    cached_chunk **buckets;
    size_t bucket_count;
    size_t count;
    uint64_t random;
    uint64_t clock; /* counts the times that one chunk was used after another */
    bool has_cut;   /* a chunk down to a window */
} chunk_cache;

/* Windows come and go in many sizes, which leaves holes in the heap. The budget pays for those. */
static inline uint64_t chunk_cache_capacity(const chunk_cache *cache)
{
    const uint64_t left = cache_budget_left(&cache->budget);
    return cache->has_cut ? left - left / 8 : left;
}

static inline void chunk_ring_init(chunk_link *ring)
{
    ring->before = ring->after = ring;
}

static inline cached_chunk *chunk_of_state_link(chunk_link *link)
{
    return (cached_chunk *)((char *)link - offsetof(cached_chunk, of_state));
}

/* The first chunk in that state, or NULL. */
static inline cached_chunk *chunk_cache_first(chunk_cache *cache, chunk_state state)
{
    chunk_link *ring = &cache->states[state];
    return ring->after == ring ? NULL : chunk_of_state_link(ring->after);
}

static inline bool chunk_is_dirty(const cached_chunk *chunk)
{
    return chunk->state >= CHUNK_DIRTY;
}

void chunk_cache_init(chunk_cache *cache, uint64_t budget);
void chunk_cache_free(chunk_cache *cache);

/* The rest is for the one thread that changes the file, and for a reader that has the lock. */

static inline uint64_t chunk_weight(const cached_chunk *chunk)
{
    return sizeof *chunk + chunk->rank * sizeof *chunk->cell + chunk->size;
}

/* Chunks that are due do not count. */
static inline bool chunk_cache_has_room(const chunk_cache *cache, uint64_t size)
{
    return cache->sizes[CHUNK_CLEAN] + cache->sizes[CHUNK_SPENT] + cache->sizes[CHUNK_DIRTY] +
               size <=
           chunk_cache_capacity(cache);
}

static inline void chunk_cache_note_use(chunk_cache *cache, cached_chunk *chunk)
{
    cache->clock += chunk->last_use != cache->clock;
    chunk->interval = max_u64(max_u64(cache->clock - chunk->last_use, 1),
                              chunk->interval - ceil_div(chunk->interval, 8));
    chunk->last_use = cache->clock;
}

cached_chunk *chunk_cache_find(const chunk_cache *cache, const chunk_key *key);

/* Adds a clean chunk without bytes, whatever the budget. NULL if memory runs out. */
cached_chunk *chunk_cache_add(chunk_cache *cache, const chunk_key *key, const chunk_place *place);

/* Frees the bytes that it had, and takes over these, which are neither a window nor writes. */
void chunk_cache_set_bytes(chunk_cache *cache, cached_chunk *chunk, uint8_t *bytes, size_t size);

/* Keeps the bytes that it had, as far as they fit. False if memory runs out. */
bool chunk_cache_resize(chunk_cache *cache, cached_chunk *chunk, size_t size);

/* Spells out the first `size` bytes, or more. `fill` is one element, or empty for zeros. */
bool chunk_cache_pad(chunk_cache *cache, cached_chunk *chunk, uint64_t size, uint64_t chunk_size,
                     const buffer *fill);

void chunk_cache_set_state(chunk_cache *cache, cached_chunk *chunk, chunk_state state);
void chunk_cache_drop(chunk_cache *cache, cached_chunk *chunk);
void chunk_cache_drop_all(chunk_cache *cache, chunk_link *owner);

/* The budget, shared evenly with the chunks that are used between two uses of this one. */
uint64_t chunk_cache_share(const chunk_cache *cache, const cached_chunk *chunk);

/* Leaves a clean chunk a window of at most `size` bytes, or no bytes if that would be of no use. */
void chunk_cache_cut(chunk_cache *cache, cached_chunk *chunk, uint64_t size);

/* The chunk that should give way, which is neither `spared` nor lent; or NULL. */
cached_chunk *chunk_cache_victim(chunk_cache *cache, const cached_chunk *spared, bool may_be_dirty);

/* Takes half of a clean chunk's memory or more, and may drop it. */
void chunk_cache_shrink(chunk_cache *cache, cached_chunk *chunk);

/* Shrinks clean chunks and makes dirty ones due, but never `spared`, until the rest fit. */
void chunk_cache_trim(chunk_cache *cache, const cached_chunk *spared);

#endif
