#include "stores/hdf5/chunk_keeping.h"

#include <stdlib.h>

/* A read gives up making room after meeting this many chunks that cannot go. */
#define MOST_TRIES 16

/* The `left` of a chunk that was wanted again after it was spent. */
#define NEVER_SPENT UINT64_MAX

/* A short read that goes on where the last one ended counts this much more towards loading. */
#define NEIGHBOUR_BYTES (256 << 10)

/* The axis of which the read takes the least share, along which a job is likely to move on. */
static uint32_t narrowest_axis(const chunk_use *use)
{
    const uint64_t *spans = use->overlap->spans, *extents = use->value->chunk;
    uint32_t best = 0;

    for (uint32_t axis = 1; axis < use->value->rank; axis++)
        if (spans[axis] * extents[best] < spans[best] * extents[axis])
            best = axis;
    return best;
}

/* Returns whether the read is next to the last one. */
static bool note_position(cached_chunk *chunk, const chunk_use *use)
{
    const uint32_t axis = chunk->window.count ? chunk->window.axis : narrowest_axis(use);
    const chunk_part old = chunk->last_read;
    const chunk_part now = {axis, (uint32_t)use->overlap->offsets[axis],
                            (uint32_t)use->overlap->spans[axis]};

    chunk->last_read = now;
    if (old.count && old.axis == axis) {
        chunk->is_backward = now.from == old.from ? chunk->is_backward : now.from < old.from;
        return now.from == old.from + old.count || old.from == now.from + now.count;
    }
    chunk->extent = (uint32_t)use->value->chunk[axis];
    chunk->pitch = use->value->type->size;
    for (uint32_t inner = axis + 1; inner < use->value->rank; inner++)
        chunk->pitch *= (uint32_t)use->value->chunk[inner];
    chunk->whole_size = chunk->pitch;
    for (uint32_t outer = 0; outer <= axis; outer++)
        chunk->whole_size *= (uint32_t)use->value->chunk[outer];
    return false;
}

static bool has_last_read(const cached_chunk *chunk)
{
    const chunk_part window = chunk->window, read = chunk->last_read;

    return chunk->bytes &&
           (!window.count ||
            (read.from >= window.from && read.from + read.count <= window.from + window.count));
}

/* What a read of the part from the file costs beyond the bytes that it wants. */
static uint64_t waste_of(const chunk_use *use, bool is_neighbour)
{
    const chunk_overlap *overlap = use->overlap;
    const uint64_t size = use->value->type->size;

    return (overlap->last - overlap->first + 1 - overlap->taken) * size + CALL_BYTES +
           (is_neighbour && overlap->taken * size < CALL_BYTES ? NEIGHBOUR_BYTES : 0);
}

static void settle_spent(chunk_cache *cache, cached_chunk *chunk)
{
    if (chunk->state == CHUNK_CLEAN && chunk->left == 0 && chunk->readers == 0)
        chunk_cache_set_state(cache, chunk, CHUNK_SPENT);
}

static void lend(chunk_cache *cache, cached_chunk *chunk, const chunk_use *use, chunk_loan *loan)
{
    const uint64_t taken = use->overlap->taken;
    const bool is_neighbour = note_position(chunk, use);

    chunk_cache_note_use(cache, chunk);
    if (chunk->state == CHUNK_SPENT) {
        chunk_cache_set_state(cache, chunk, CHUNK_CLEAN);
        chunk->left = NEVER_SPENT;
    }
    if (chunk->state == CHUNK_CLEAN)
        chunk->left -= min_u64(chunk->left, taken);
    if (chunk_is_dirty(chunk) || has_last_read(chunk)) {
        chunk->readers++;
        loan->chunk = chunk;
        return;
    }
    chunk->wasted += waste_of(use, is_neighbour);
    *loan = (chunk_loan){NULL, chunk->place,
                         chunk->wasted > chunk->place.size && chunk->left >= 2 * taken};
    settle_spent(cache, chunk);
}

bool chunk_cache_borrow(chunk_cache *cache, const chunk_use *use, chunk_loan *loan)
{
    (void)pthread_mutex_lock(&cache->lock);
    cached_chunk *chunk = chunk_cache_find(cache, &use->key);
    if (chunk)
        lend(cache, chunk, use, loan);
    (void)pthread_mutex_unlock(&cache->lock);
    return chunk != NULL;
}

void chunk_cache_give_back(chunk_cache *cache, cached_chunk *chunk)
{
    (void)pthread_mutex_lock(&cache->lock);
    chunk->readers--;
    settle_spent(cache, chunk);
    (void)pthread_mutex_unlock(&cache->lock);
}

/* A chunk that is larger than the budget stays if it is the only clean one. */
static bool make_room(chunk_cache *cache, const cached_chunk *spared)
{
    for (uint32_t tries = 0; tries < MOST_TRIES && !chunk_cache_has_room(cache, 0);) {
        if (cache->sizes[CHUNK_CLEAN] + cache->sizes[CHUNK_SPENT] == chunk_weight(spared))
            return true;
        cached_chunk *victim = chunk_cache_victim(cache, spared, false);
        if (victim)
            chunk_cache_shrink(cache, victim);
        else
            tries++;
    }
    return chunk_cache_has_room(cache, 0);
}

static void take_bytes(chunk_cache *cache, cached_chunk *chunk, const chunk_use *use,
                       uint8_t *bytes, size_t size)
{
    chunk_cache_set_bytes(cache, chunk, bytes, size);
    chunk->wasted = 0;
    (void)note_position(chunk, use);
    if (!chunk_cache_has_room(cache, 0))
        chunk_cache_cut(cache, chunk, chunk_cache_share(cache, chunk));
}

void chunk_cache_keep(chunk_cache *cache, const chunk_use *use, const chunk_place *place,
                      uint8_t *bytes, size_t size)
{
    (void)pthread_mutex_lock(&cache->lock);
    cached_chunk *chunk = chunk_cache_find(cache, &use->key);
    if (!chunk) {
        cached_chunk *spent = chunk_cache_first(cache, CHUNK_SPENT);
        if (spent)
            chunk_cache_drop(cache, spent);
        if ((chunk = chunk_cache_add(cache, &use->key, place))) {
            chunk->left = use->overlap->left;
            chunk->wasted = waste_of(use, false);
            (void)note_position(chunk, use);
        }
    }
    if (chunk && chunk->state == CHUNK_CLEAN && chunk->readers == 0) {
        if (bytes)
            take_bytes(cache, chunk, use, bytes, size);
        bytes = NULL;
        if (!make_room(cache, chunk))
            chunk_cache_drop(cache, chunk);
    }
    (void)pthread_mutex_unlock(&cache->lock);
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
