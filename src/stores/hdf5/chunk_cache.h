/*
 * The chunks of a file that are in memory, under one budget: those that a read took a part of, and
 * those that a write has changed. When it is full, chunks go at random. A job that cycles through
 * more chunks than fit then still finds many of them, where dropping the oldest would leave none.
 */
#ifndef TENLODE_STORES_HDF5_CHUNK_CACHE_H
#define TENLODE_STORES_HDF5_CHUNK_CACHE_H

#include <pthread.h>

#include "base/cache_budget.h"
#include "stores/hdf5/format/chunk_scan.h"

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
    size_t size; /* of `bytes`; the rest of the chunk holds the fill value */
    uint32_t readers;
    uint8_t state;
    uint8_t rank;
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
} chunk_cache;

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

/* ---- For reads, on any thread ---------------------------------------------------------------- */

/* The chunk, which stays until it is given back; or NULL. */
cached_chunk *chunk_cache_borrow(chunk_cache *cache, const chunk_key *key);
void chunk_cache_give_back(chunk_cache *cache, cached_chunk *chunk, uint64_t elements_read);

/* Offers a stored chunk, of which `left` elements are still to be read. It takes over `bytes`. */
void chunk_cache_keep(chunk_cache *cache, const chunk_key *key, const chunk_place *place,
                      uint8_t *bytes, size_t size, uint64_t left);

/* Drops the chunks of all tensors that are not open, when the file may have changed. */
void chunk_cache_forget(chunk_cache *cache);

/* ---- For the one thread that changes the file ------------------------------------------------ */

cached_chunk *chunk_cache_find(const chunk_cache *cache, const chunk_key *key);

/* Adds a clean chunk without bytes, whatever the budget. NULL if memory runs out. */
cached_chunk *chunk_cache_add(chunk_cache *cache, const chunk_key *key, const chunk_place *place);

/* Keeps the bytes that it had, as far as they fit. False if memory runs out. */
bool chunk_cache_resize(chunk_cache *cache, cached_chunk *chunk, size_t size);

/* Spells out the first `size` bytes, or more. `fill` is one element, or empty for zeros. */
bool chunk_cache_pad(chunk_cache *cache, cached_chunk *chunk, uint64_t size, uint64_t chunk_size,
                     const buffer *fill);

void chunk_cache_set_state(chunk_cache *cache, cached_chunk *chunk, chunk_state state);
void chunk_cache_drop(chunk_cache *cache, cached_chunk *chunk);
void chunk_cache_drop_all(chunk_cache *cache, chunk_link *owner);

/* Drops clean chunks and makes dirty ones due, but never `spared`, until the rest fit the budget.
 */
void chunk_cache_trim(chunk_cache *cache, const cached_chunk *spared);

#endif
