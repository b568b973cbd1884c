#include "stores/hdf5/pager/block_cache.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/pages.h"

/* Every cache may have its first blocks. The rest come out of the file's budget. */
#define FIRST_BLOCKS ((512 << 10) / BLOCK_SIZE)
#define MOST_BLOCKS ((8 << 20) / BLOCK_SIZE)
#define MOST_BLOCKS_AT_RANDOM ((64 << 20) / BLOCK_SIZE)

/* An eighth of a region is proof enough that the rest of it, and the next, will be wanted. */
#define MISSES_FOR_HINT (REGION_BLOCKS / 8)

/* Runs load a whole region in fewer. With more, they are being pushed out before they are used. */
#define MOST_MISSES_FOR_RUNS 24

/* Blocks are allocated many at a time, with what a lookup reads apart from their bytes. */
typedef struct block_slab {
    struct block_slab *older;
    uint8_t *bytes;
    uint32_t used;
    uint32_t capacity;
    cached_block blocks[];
} block_slab;

/*
 * More memory pays once over a quarter of the recent misses are for blocks that had been here
 * twice. Once is not enough: a listing, then one pass over the values, would fill it for nothing.
 * Look-ups that have begun to jump about in a file that fits need no such proof.
 */
static bool should_grow(block_cache *cache, uint64_t number, uint64_t file_size)
{
    if (cache->is_sweeping && *cache->is_sweeping)
        return cache->count < FIRST_BLOCKS;
    uint32_t *seen = &cache->seen[number % BLOCK_BUCKETS];
    /* 1 is added to it from the second load on. */
    const uint32_t tag = 2 * ((uint32_t)(number / BLOCK_BUCKETS) + 1);
    const bool fits = cache->is_random_access && file_size <= MOST_BLOCKS_AT_RANDOM * BLOCK_SIZE;

    if (*seen == tag + 1 ||
        (fits && (cache->count > 4 * FIRST_BLOCKS || !block_cache_find(cache, number - 1))))
        cache->recurrence += cache->recurrence < 64 ? 3 : 0;
    else
        cache->recurrence -= cache->recurrence > 0;
    *seen = tag + ((*seen & ~1U) == tag);
    return cache->count < FIRST_BLOCKS ||
           (cache->recurrence > 32 &&
            cache->count < (cache->is_random_access ? MOST_BLOCKS_AT_RANDOM : MOST_BLOCKS));
}

/* Random access waits mostly for page faults and the TLB, so it asks for huge pages. */
static bool add_slab(block_cache *cache)
{
    const bool is_huge = cache->is_random_access && cache->count >= 2 * FIRST_BLOCKS;
    const uint32_t capacity = is_huge ? HUGE_PAGE / BLOCK_SIZE : FIRST_BLOCKS;
    const uint64_t cost = cache->count && cache->budget ? capacity * BLOCK_SIZE : 0;
    if (cost && !cache_budget_take(cache->budget, cost))
        return false;
    cache->taken += cost;
    block_slab *slab = malloc(sizeof *slab + capacity * sizeof(cached_block));
    uint8_t *bytes = slab ? aligned_alloc(is_huge ? HUGE_PAGE : 64, capacity * BLOCK_SIZE) : NULL;

    if (!bytes) {
        free(slab);
        return false;
    }
    if (is_huge)
        pages_make_huge(bytes, HUGE_PAGE);
    *slab = (block_slab){cache->slab, bytes, 0, capacity};
    cache->slab = slab;
    return true;
}

static cached_block *add_block(block_cache *cache)
{
    if ((!cache->slab || cache->slab->used == cache->slab->capacity) && !add_slab(cache))
        return NULL;
    block_slab *slab = cache->slab;
    cached_block *block = &slab->blocks[slab->used];
    block->bytes = slab->bytes + slab->used++ * BLOCK_SIZE;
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

/* A block that is in no bucket yet. */
static cached_block *take_block(block_cache *cache, block_range range, uint64_t number)
{
    const bool grows = should_grow(cache, number, range.size) ||
                       (cache->count < MOST_BLOCKS_AT_RANDOM && pager_reads_are_dear(range.pager));
    cached_block *block = grows ? add_block(cache) : NULL;
    cache->is_full = !block;
    if (!block && cache->count)
        block = evict_block(cache);
    if (block) {
        block->number = number;
        block->size = min_u64(BLOCK_SIZE, range.size - number * BLOCK_SIZE);
        block->was_used = false;
    }
    return block;
}

static void enter_block(block_cache *cache, cached_block *block)
{
    block->next_in_bucket = cache->buckets[block->number % BLOCK_BUCKETS];
    cache->buckets[block->number % BLOCK_BUCKETS] = block;
}

void block_cache_note_miss(block_cache *cache, block_range range, uint64_t number)
{
    const uint64_t region = REGION_BLOCKS * BLOCK_SIZE;
    if (read_ahead_note(&cache->ahead, number, MISSES_FOR_HINT) == MISSES_FOR_HINT)
        pager_read_ahead(range.pager, range.base + number / REGION_BLOCKS * region, 2 * region);
}

/*
 * Loads the missing blocks around `number` with one read: the more, the more were missed nearby. A
 * failure may be one of bytes that nobody wants, so it is left for the read of one block to meet.
 */
static void load_run(block_cache *cache, block_range range, uint64_t number)
{
    static const uint8_t widths[] = {1, 1, 1, 4, 16, 64};
    const uint32_t last = COUNT_OF(widths) - 1;
    const uint32_t misses = read_ahead_note(&cache->ahead, number, last);
    if (misses > MOST_MISSES_FOR_RUNS || (cache->is_full && cache->recurrence > 32))
        return;
    const uint64_t width = min_u64(widths[min_u64(misses, last)],
                                   cache->count > FIRST_BLOCKS ? UINT8_MAX : FIRST_BLOCKS / 2);
    uint64_t first = number, end = number + 1;
    while (first % width && !block_cache_find(cache, first - 1))
        first--;
    while (end % width && end * BLOCK_SIZE < range.size && !block_cache_find(cache, end))
        end++;
    const size_t size = (size_t)(min_u64(end * BLOCK_SIZE, range.size) - first * BLOCK_SIZE);
    uint8_t *bytes = end - first > 1 ? malloc(size) : NULL;
    tenlode_error unused;
    if (bytes && pager_read(range.pager, range.base + first * BLOCK_SIZE, bytes, size, &unused) ==
                     TENLODE_OK) {
        for (cached_block *block; end-- > first && (block = take_block(cache, range, end));) {
            memcpy(block->bytes, bytes + (end - first) * BLOCK_SIZE, (size_t)block->size);
            block->was_used = true;
            enter_block(cache, block);
        }
    }
    free(bytes);
}

tenlode_status block_cache_load(block_cache *cache, block_range range, uint64_t number,
                                const cached_block **out, tenlode_error *err)
{
    const uint64_t offset = range.base + number * BLOCK_SIZE;
    const uint64_t size = min_u64(BLOCK_SIZE, range.size - number * BLOCK_SIZE);
    cached_block *block = block_cache_find(cache, number);
    if (!block) {
        (pager_reads_are_dear(range.pager) ? load_run : block_cache_note_miss)(cache, range,
                                                                               number);
        block = block_cache_find(cache, number);
    }
    if (block && block->size < size) {
        TRY(pager_read(range.pager, offset + block->size, block->bytes + block->size,
                       (size_t)(size - block->size), err));
        block->size = size;
    }
    *out = block;
    if (block)
        return TENLODE_OK;

    block = take_block(cache, range, number);
    if (!block)
        return error_memory(err);
    TRY(pager_read(range.pager, offset, block->bytes, (size_t)size, err));
    enter_block(cache, block);
    *out = block;
    return TENLODE_OK;
}

static void update_block(cached_block *block, uint64_t address, const uint8_t *bytes, uint64_t size)
{
    const uint64_t start = block->number * BLOCK_SIZE;
    const uint64_t from = max_u64(address, start);
    const uint64_t to = min_u64(address + size, start + BLOCK_SIZE);
    if (from >= to || from > start + block->size)
        return;
    if (bytes)
        memmove(block->bytes + (from - start), bytes + (from - address), (size_t)(to - from));
    else
        memset(block->bytes + (from - start), 0, (size_t)(to - from));
    block->size = max_u64(block->size, to - start);
}

void block_cache_update(block_cache *cache, uint64_t address, const void *bytes, uint64_t size)
{
    const uint64_t first = address / BLOCK_SIZE, last = (address + size - 1) / BLOCK_SIZE;
    const uint64_t buckets = cache->count ? min_u64(last - first + 1, BLOCK_BUCKETS) : 0;

    for (uint64_t i = 0; i < buckets; i++)
        for (cached_block *block = cache->buckets[(first + i) % BLOCK_BUCKETS]; block;
             block = block->next_in_bucket)
            update_block(block, address, bytes, size);
}

void block_cache_free(block_cache *cache)
{
    if (cache->taken)
        cache_budget_give_back(cache->budget, cache->taken);
    cache->taken = 0;
    while (cache->slab) {
        block_slab *older = cache->slab->older;
        free(cache->slab->bytes);
        free(cache->slab);
        cache->slab = older;
    }
}
