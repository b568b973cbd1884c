#include "stores/hdf5/chunk_cache.h"

#include <stdlib.h>

#include "stores/hdf5/format/fill_value.h"

#define FEWEST_BUCKETS 64
#define SMALLEST_PADDING 1024

/* Past this size, padding grows by a quarter: what is not written yet takes up the budget too. */
#define MOST_DOUBLING (32 << 10)

/* A victim is the worst of this many. */
#define SAMPLES 4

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
                            .last_use = ++cache->clock,
                            .rank = (uint8_t)key->rank};
    memcpy(chunk->cell, key->cell, cell_size);
    link_after((key->owner ? key->owner : &cache->by_id)->before, &chunk->of_owner);
    link_after(cache->states[CHUNK_CLEAN].before, &chunk->of_state);
    add_to_bucket(cache, chunk);
    cache->sizes[CHUNK_CLEAN] += chunk_weight(chunk);
    cache->count++;
    return chunk;
}

static void count_bytes(chunk_cache *cache, cached_chunk *chunk, uint8_t *bytes, size_t size)
{
    cache->sizes[chunk->state] = cache->sizes[chunk->state] - chunk->size + size;
    chunk->bytes = bytes;
    chunk->size = size;
}

void chunk_cache_set_bytes(chunk_cache *cache, cached_chunk *chunk, uint8_t *bytes, size_t size)
{
    free(chunk->bytes);
    count_bytes(cache, chunk, bytes, size);
    chunk->window.count = 0;
    chunk->is_deferred = false;
}

bool chunk_cache_resize(chunk_cache *cache, cached_chunk *chunk, size_t size)
{
    uint8_t *bytes = realloc(chunk->bytes, size);

    if (!bytes)
        return false;
    count_bytes(cache, chunk, bytes, size);
    return true;
}

bool chunk_cache_pad(chunk_cache *cache, cached_chunk *chunk, uint64_t size, uint64_t chunk_size,
                     const buffer *fill)
{
    const size_t old_size = chunk->size, pitch = (size_t)max_u64(fill->size, 1);

    if (size <= old_size)
        return true;
    const uint64_t growth = max_u64(min_u64(old_size, MOST_DOUBLING), old_size / 4);
    size = max_u64(size, max_u64(old_size + growth, SMALLEST_PADDING));
    size = min_u64(ceil_div(size, pitch) * pitch, chunk_size);
    if (!chunk_cache_resize(cache, chunk, (size_t)size))
        return false;
    fill_value_repeat(fill, chunk->bytes + old_size, (size_t)size - old_size);
    return true;
}

void chunk_cache_set_state(chunk_cache *cache, cached_chunk *chunk, chunk_state state)
{
    const bool was_dirty = chunk_is_dirty(chunk);

    cache->sizes[chunk->state] -= chunk_weight(chunk);
    cache->sizes[state] += chunk_weight(chunk);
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
    cache->sizes[chunk->state] -= chunk_weight(chunk);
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

/* Uses of other chunks for each use of this one. For a new one, all others are assumed. */
static uint64_t interval_of(const chunk_cache *cache, const cached_chunk *chunk)
{
    return max_u64(chunk->interval ? chunk->interval : cache->count,
                   cache->clock - chunk->last_use);
}

uint64_t chunk_cache_share(const chunk_cache *cache, const cached_chunk *chunk)
{
    const uint64_t interval = interval_of(cache, chunk);
    return interval > 1 ? chunk_cache_capacity(cache) / interval : UINT64_MAX;
}

/* Up to `count` of the indices that it has, from its last read on. None if that was not in them. */
static chunk_part part_ahead(const cached_chunk *chunk, chunk_part had, uint32_t count)
{
    const chunk_part read = chunk->last_read;
    const uint32_t end = read.from + read.count;

    if (read.from < had.from || end > had.from + had.count || count / 2 < read.count)
        return (chunk_part){0};
    count = (uint32_t)min_u64(count, chunk->is_backward ? end - had.from
                                                        : had.from + had.count - read.from);
    return (chunk_part){read.axis, chunk->is_backward ? end - count : read.from, count};
}

void chunk_cache_cut(chunk_cache *cache, cached_chunk *chunk, uint64_t size)
{
    const chunk_part had = chunk->window.count ? chunk->window : (chunk_part){0, 0, chunk->extent};
    const size_t pitch = chunk->pitch;

    if (chunk->size <= size)
        return;
    /* One that a write has made may not be spelled out. */
    if (chunk->last_read.count == 0 || (!chunk->window.count && chunk->size < chunk->whole_size)) {
        chunk_cache_set_bytes(cache, chunk, NULL, 0);
        return;
    }
    const size_t index_size = chunk->size / had.count, lines = index_size / pitch;
    const chunk_part part = part_ahead(chunk, had, (uint32_t)(size / index_size));
    uint8_t *bytes = part.count ? malloc(part.count * index_size) : NULL;
    if (bytes)
        copy_spaced(bytes, part.count * pitch, chunk->bytes + (part.from - had.from) * pitch,
                    had.count * pitch, part.count * pitch, lines);
    chunk_cache_set_bytes(cache, chunk, bytes, bytes ? part.count * index_size : 0);
    if (bytes)
        chunk->window = part;
    cache->has_cut |= bytes != NULL;
}

cached_chunk *chunk_cache_victim(chunk_cache *cache, const cached_chunk *spared, bool may_be_dirty)
{
    cached_chunk *victim = first_other(cache, CHUNK_SPENT, spared);
    double worst = 0;

    if (victim)
        return victim;
    for (uint32_t i = 0; i < SAMPLES; i++) {
        cached_chunk *chunk = any_chunk(cache);
        const double burden = (double)chunk_weight(chunk) * (double)interval_of(cache, chunk);
        if (chunk == spared || chunk->readers || burden <= worst ||
            chunk->state > (may_be_dirty ? CHUNK_DIRTY : CHUNK_SPENT))
            continue;
        victim = chunk;
        worst = burden;
    }
    /* Among many that cannot go, chance could take long to find another. */
    if (!victim)
        victim = first_other(cache, CHUNK_CLEAN, spared);
    if (!victim && may_be_dirty)
        victim = first_other(cache, CHUNK_DIRTY, spared);
    return victim && victim->readers == 0 ? victim : NULL;
}

void chunk_cache_shrink(chunk_cache *cache, cached_chunk *chunk)
{
    const bool is_in_use = chunk->state == CHUNK_CLEAN && chunk->size > sizeof *chunk;

    if (is_in_use)
        chunk_cache_cut(cache, chunk, min_u64(chunk->size / 2, chunk_cache_share(cache, chunk)));
    if (!is_in_use || !chunk->bytes)
        chunk_cache_drop(cache, chunk);
}

void chunk_cache_trim(chunk_cache *cache, const cached_chunk *spared)
{
    /* Reads cannot store a dirty chunk to make room, so they are left some. */
    const uint64_t most_dirty = chunk_cache_capacity(cache) / 8 * 7;

    while (!chunk_cache_has_room(cache, 0) || cache->sizes[CHUNK_DIRTY] > most_dirty) {
        cached_chunk *chunk = chunk_cache_victim(cache, spared, true);
        if (chunk && !chunk_is_dirty(chunk) && chunk_cache_has_room(cache, 0))
            chunk = first_other(cache, CHUNK_DIRTY, spared);
        if (!chunk)
            break;
        if (chunk_is_dirty(chunk))
            chunk_cache_set_state(cache, chunk, CHUNK_DUE);
        else
            chunk_cache_shrink(cache, chunk);
    }
}
