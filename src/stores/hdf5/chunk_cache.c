#include "stores/hdf5/chunk_cache.h"

#include <stdlib.h>

#include "stores/hdf5/format/fill_value.h"

#define FEWEST_BUCKETS 64
#define SMALLEST_PADDING 1024

/* A read gives up making room after meeting this many chunks that cannot go. */
#define MOST_TRIES 16

/* The `left` of a chunk that was wanted again after it was spent. */
#define NEVER_SPENT UINT64_MAX

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static void unlink_member(chunk_link *link)
{
    link->before->after = link->after;
    link->after->before = link->before;
}

static void link_after(chunk_link *before, chunk_link *link)
{
    *link = (chunk_link){before, before->after};
    before->after->before = link;
    before->after = link;
}

static uint64_t weight_of(const cached_chunk *chunk)
{
    return sizeof *chunk + chunk->rank * sizeof *chunk->cell + chunk->size;
}

static uint64_t size_to_stay(const chunk_cache *cache)
{
    return cache->sizes[CHUNK_CLEAN] + cache->sizes[CHUNK_SPENT] + cache->sizes[CHUNK_DIRTY];
}

static uint64_t mix(uint64_t hash, uint64_t number)
{
    hash = (hash ^ number) * GOLDEN_RATIO;
    return hash ^ hash >> 32;
}

static uint64_t hash_of(const chunk_key *key)
{
    uint64_t hash = mix(key->id, (uintptr_t)key->owner);

    for (uint32_t axis = 0; axis < key->rank; axis++)
        hash = mix(hash, key->cell[axis]);
    return hash;
}

static cached_chunk **bucket_of(const chunk_cache *cache, uint64_t hash)
{
    return &cache->buckets[hash & (cache->bucket_count - 1)];
}

void chunk_cache_init(chunk_cache *cache, uint64_t budget)
{
    *cache = (chunk_cache){PTHREAD_MUTEX_INITIALIZER, .count = 0};
    cache_budget_init(&cache->budget, budget);
    for (size_t state = 0; state < CHUNK_STATES; state++)
        chunk_ring_init(&cache->states[state]);
    chunk_ring_init(&cache->by_id);
}

void chunk_cache_free(chunk_cache *cache)
{
    chunk_cache_drop_all(cache, &cache->by_id);
    free((void *)cache->buckets);
    (void)pthread_mutex_destroy(&cache->lock);
}

static bool has_key(const cached_chunk *chunk, const chunk_key *key)
{
    bool is_same = chunk->owner == key->owner && chunk->id == key->id && chunk->rank == key->rank;

    for (uint32_t axis = 0; is_same && axis < key->rank; axis++)
        is_same = chunk->cell[axis] == key->cell[axis];
    return is_same;
}

cached_chunk *chunk_cache_find(const chunk_cache *cache, const chunk_key *key)
{
    cached_chunk *chunk = cache->count ? *bucket_of(cache, hash_of(key)) : NULL;

    while (chunk && !has_key(chunk, key))
        chunk = chunk->next_in_bucket;
    return chunk;
}

static void add_to_bucket(chunk_cache *cache, cached_chunk *chunk)
{
    cached_chunk **bucket = bucket_of(cache, chunk->hash);

    chunk->next_in_bucket = *bucket;
    *bucket = chunk;
}

/* The table also shrinks, so that a chunk is soon found at random. */
static bool fit_buckets(chunk_cache *cache)
{
    const size_t old_count = cache->bucket_count;
    size_t count = FEWEST_BUCKETS;

    if (cache->count < old_count && (old_count == count || cache->count > old_count / 16))
        return true;
    while (count < 2 * cache->count)
        count *= 2;
    cached_chunk **old = cache->buckets,
                 **buckets = (cached_chunk **)calloc(count, sizeof(cached_chunk *));
    if (!buckets)
        return false;
    cache->buckets = buckets;
    cache->bucket_count = count;
    for (size_t i = 0; i < old_count; i++) {
        for (cached_chunk *chunk = old[i], *next; chunk; chunk = next) {
            next = chunk->next_in_bucket;
            add_to_bucket(cache, chunk);
        }
    }
    free((void *)old);
    return true;
}

cached_chunk *chunk_cache_add(chunk_cache *cache, const chunk_key *key, const chunk_place *place)
{
    const size_t cell_size = key->rank * sizeof *key->cell;
    cached_chunk *chunk = fit_buckets(cache) ? malloc(sizeof *chunk + cell_size) : NULL;

    if (!chunk)
        return NULL;
    *chunk = (cached_chunk){.owner = key->owner,
                            .id = key->id,
                            .hash = hash_of(key),
                            .place = *place,
                            .rank = (uint8_t)key->rank};
    memcpy(chunk->cell, key->cell, cell_size);
    link_after((key->owner ? key->owner : &cache->by_id)->before, &chunk->of_owner);
    link_after(cache->states[CHUNK_CLEAN].before, &chunk->of_state);
    add_to_bucket(cache, chunk);
    cache->sizes[CHUNK_CLEAN] += weight_of(chunk);
    cache->count++;
    return chunk;
}

static void set_bytes(chunk_cache *cache, cached_chunk *chunk, uint8_t *bytes, size_t size)
{
    cache->sizes[chunk->state] = cache->sizes[chunk->state] - chunk->size + size;
    chunk->bytes = bytes;
    chunk->size = size;
}

bool chunk_cache_resize(chunk_cache *cache, cached_chunk *chunk, size_t size)
{
    uint8_t *bytes = size ? realloc(chunk->bytes, size) : NULL;

    if (size && !bytes)
        return false;
    if (!size)
        free(chunk->bytes);
    set_bytes(cache, chunk, bytes, size);
    return true;
}

bool chunk_cache_pad(chunk_cache *cache, cached_chunk *chunk, uint64_t size, uint64_t chunk_size,
                     const buffer *fill)
{
    const size_t old_size = chunk->size, pitch = (size_t)max_u64(fill->size, 1);

    if (size <= old_size)
        return true;
    size = max_u64(size, max_u64(2 * (uint64_t)old_size, SMALLEST_PADDING));
    size = min_u64(ceil_div(size, pitch) * pitch, chunk_size);
    if (!chunk_cache_resize(cache, chunk, (size_t)size))
        return false;
    fill_value_repeat(fill, chunk->bytes + old_size, (size_t)size - old_size);
    return true;
}

void chunk_cache_set_state(chunk_cache *cache, cached_chunk *chunk, chunk_state state)
{
    const bool was_dirty = chunk_is_dirty(chunk);

    cache->sizes[chunk->state] -= weight_of(chunk);
    cache->sizes[state] += weight_of(chunk);
    chunk->state = (uint8_t)state;
    unlink_member(&chunk->of_state);
    link_after(cache->states[state].before, &chunk->of_state);
    if (was_dirty != chunk_is_dirty(chunk)) {
        unlink_member(&chunk->of_owner);
        link_after(was_dirty ? chunk->owner->before : chunk->owner, &chunk->of_owner);
    }
}

void chunk_cache_drop(chunk_cache *cache, cached_chunk *chunk)
{
    cached_chunk **place = bucket_of(cache, chunk->hash);

    while (*place != chunk)
        place = &(*place)->next_in_bucket;
    *place = chunk->next_in_bucket;
    unlink_member(&chunk->of_owner);
    unlink_member(&chunk->of_state);
    cache->sizes[chunk->state] -= weight_of(chunk);
    cache->count--;
    free(chunk->bytes);
    free(chunk);
}

void chunk_cache_drop_all(chunk_cache *cache, chunk_link *owner)
{
    for (chunk_link *link = owner->after, *next; link != owner; link = next) {
        next = link->after;
        chunk_cache_drop(cache, (cached_chunk *)link);
    }
}

/* The cache is not empty. */
static cached_chunk *any_chunk(chunk_cache *cache)
{
    cached_chunk *chunk = NULL;

    cache->random += GOLDEN_RATIO;
    for (uint64_t hash = mix(cache->random >> 32, cache->random); !chunk; hash++)
        chunk = *bucket_of(cache, hash);
    for (uint64_t steps = cache->random >> 62; steps && chunk->next_in_bucket; steps--)
        chunk = chunk->next_in_bucket;
    return chunk;
}

static cached_chunk *first_other(chunk_cache *cache, chunk_state state, const cached_chunk *spared)
{
    chunk_link *ring = &cache->states[state];
    chunk_link *link = ring->after == &spared->of_state ? ring->after->after : ring->after;

    return link == ring ? NULL : chunk_of_state_link(link);
}

void chunk_cache_trim(chunk_cache *cache, const cached_chunk *spared)
{
    while (size_to_stay(cache) > cache_budget_left(&cache->budget)) {
        cached_chunk *chunk = any_chunk(cache);
        /* Among many that are due already, chance could take long to find another. */
        for (chunk_state state = 0; state < CHUNK_DUE; state++)
            if (!chunk || chunk == spared || chunk->state == CHUNK_DUE)
                chunk = first_other(cache, state, spared);
        if (!chunk)
            break;
        if (chunk_is_dirty(chunk))
            chunk_cache_set_state(cache, chunk, CHUNK_DUE);
        else
            chunk_cache_drop(cache, chunk);
    }
}

cached_chunk *chunk_cache_borrow(chunk_cache *cache, const chunk_key *key)
{
    (void)pthread_mutex_lock(&cache->lock);
    cached_chunk *chunk = chunk_cache_find(cache, key);
    if (chunk && chunk->state == CHUNK_SPENT) {
        chunk_cache_set_state(cache, chunk, CHUNK_CLEAN);
        chunk->left = NEVER_SPENT;
    }
    if (chunk)
        chunk->readers++;
    (void)pthread_mutex_unlock(&cache->lock);
    return chunk;
}

void chunk_cache_give_back(chunk_cache *cache, cached_chunk *chunk, uint64_t elements_read)
{
    (void)pthread_mutex_lock(&cache->lock);
    chunk->readers--;
    if (chunk->state == CHUNK_CLEAN) {
        chunk->left -= min_u64(chunk->left, elements_read);
        if (chunk->left == 0 && chunk->readers == 0)
            chunk_cache_set_state(cache, chunk, CHUNK_SPENT);
    }
    (void)pthread_mutex_unlock(&cache->lock);
}

/* A chunk that is larger than the budget gets in once it is the only clean one. */
static bool make_room(chunk_cache *cache, uint64_t size)
{
    cached_chunk *chunk = chunk_cache_first(cache, CHUNK_SPENT);

    if (chunk)
        chunk_cache_drop(cache, chunk);
    for (uint32_t tries = 0; size_to_stay(cache) + size > cache_budget_left(&cache->budget) &&
                             cache->sizes[CHUNK_CLEAN] + cache->sizes[CHUNK_SPENT] > 0;) {
        chunk = chunk_cache_first(cache, CHUNK_SPENT);
        chunk = chunk ? chunk : any_chunk(cache);
        if (!chunk_is_dirty(chunk) && chunk->readers == 0)
            chunk_cache_drop(cache, chunk);
        else if (++tries == MOST_TRIES)
            return false;
    }
    return true;
}

void chunk_cache_keep(chunk_cache *cache, const chunk_key *key, const chunk_place *place,
                      uint8_t *bytes, size_t size, uint64_t left)
{
    cached_chunk *chunk = NULL;

    (void)pthread_mutex_lock(&cache->lock);
    if (!chunk_cache_find(cache, key) && make_room(cache, sizeof *chunk + size))
        chunk = chunk_cache_add(cache, key, place);
    if (chunk) {
        set_bytes(cache, chunk, bytes, size);
        chunk->left = left;
    }
    (void)pthread_mutex_unlock(&cache->lock);
    if (!chunk)
        free(bytes);
}

void chunk_cache_forget(chunk_cache *cache)
{
    (void)pthread_mutex_lock(&cache->lock);
    for (chunk_link *link = cache->by_id.after, *next; link != &cache->by_id; link = next) {
        cached_chunk *chunk = (cached_chunk *)link;
        next = link->after;
        if (chunk->readers)
            chunk->id = HDF5_UNDEFINED;
        else
            chunk_cache_drop(cache, chunk);
    }
    (void)pthread_mutex_unlock(&cache->lock);
}
