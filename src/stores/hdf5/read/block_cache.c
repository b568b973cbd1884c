#include "stores/hdf5/read/block_cache.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/io.h"

#define FIRST_BLOCKS ((256 << 10) / BLOCK_SIZE)
#define MOST_BLOCKS ((8 << 20) / BLOCK_SIZE)
#define MOST_BLOCKS_AT_RANDOM ((64 << 20) / BLOCK_SIZE)

/* More memory pays once over a quarter of the recent misses are for blocks that had been here. */
static bool should_grow(block_cache *cache, uint64_t number)
{
    uint32_t *seen = &cache->seen[number % BLOCK_BUCKETS];
    const uint32_t tag = (uint32_t)(number / BLOCK_BUCKETS) + 1;

    if (*seen == tag)
        cache->recurrence += cache->recurrence < 64 ? 3 : 0;
    else
        cache->recurrence -= cache->recurrence > 0;
    *seen = tag;
    return cache->count < FIRST_BLOCKS ||
           (cache->recurrence > 32 &&
            cache->count < (cache->is_random_access ? MOST_BLOCKS_AT_RANDOM : MOST_BLOCKS));
}

static cached_block *add_block(block_cache *cache)
{
    cached_block *block = malloc(sizeof *block);
    if (!block)
        return NULL;
    block->next_in_ring = cache->hand ? cache->hand->next_in_ring : block;
    if (cache->hand)
        cache->hand->next_in_ring = block;
    cache->count++;
    return cache->hand = block;
}

static cached_block *evict_block(block_cache *cache)
{
    cached_block *block = cache->hand->next_in_ring;
    for (; block->was_used; block = block->next_in_ring)
        block->was_used = false;

    /* One whose read failed is in no bucket. */
    cached_block **link = &cache->buckets[block->number % BLOCK_BUCKETS];
    while (*link && *link != block)
        link = &(*link)->next_in_bucket;
    if (*link)
        *link = block->next_in_bucket;
    return cache->hand = block;
}

tenlode_status block_cache_load(block_cache *cache, uint64_t number, int fd, uint64_t offset,
                                size_t size, const cached_block **out, tenlode_error *err)
{
    cached_block *block = should_grow(cache, number) ? add_block(cache) : evict_block(cache);
    if (!block)
        return error_memory(err);
    block->number = number;
    block->size = size;
    block->was_used = false;
    TRY(io_read(fd, offset, block->bytes, size, err));

    block->next_in_bucket = cache->buckets[number % BLOCK_BUCKETS];
    cache->buckets[number % BLOCK_BUCKETS] = block;
    *out = block;
    return TENLODE_OK;
}

void block_cache_free(block_cache *cache)
{
    for (; cache->count; cache->count--) {
        cached_block *next = cache->hand->next_in_ring;
        free(cache->hand);
        cache->hand = next;
    }
}
