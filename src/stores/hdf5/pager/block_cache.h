/* Recently read blocks of a file. It stays small enough for the CPU cache until blocks recur. */
#ifndef TENLODE_STORES_HDF5_PAGER_BLOCK_CACHE_H
#define TENLODE_STORES_HDF5_PAGER_BLOCK_CACHE_H

#include <stdbool.h>

#include "base/cache_budget.h"
#include "stores/hdf5/pager/pager.h"
#include "stores/hdf5/pager/read_ahead.h"

#define BLOCK_SIZE ((uint64_t)16 << 10)
#define BLOCK_BUCKETS 4096

typedef struct cached_block {
    uint64_t number;
    uint64_t size; /* less than BLOCK_SIZE at the end of the file */
    struct cached_block *next_in_bucket;
    struct cached_block *next_in_ring;
    bool was_used;
    uint8_t *bytes;
} cached_block;

/* All zeros is an empty one. */
typedef struct block_cache {
    cached_block *hand;      /* of the clock that chooses which block goes */
    struct block_slab *slab; /* the newest */
    cache_budget *budget;    /* or NULL for none */
    const bool
        *is_sweeping; /* while it is true, blocks that recur are no reason to grow; or NULL */
    uint64_t taken;
    read_ahead ahead;
    uint32_t count;
    uint32_t recurrence;   /* high while many misses are for blocks that were here before */
    bool is_full;          /* the last block took the place of another */
    bool is_random_access; /* lets it grow further than a walk has use for */
    cached_block *buckets[BLOCK_BUCKETS];
    uint32_t seen[BLOCK_BUCKETS];
} block_cache;

static inline cached_block *block_cache_find(block_cache *cache, uint64_t number)
{
    cached_block *block = cache->buckets[number % BLOCK_BUCKETS];
    while (block && block->number != number)
        block = block->next_in_bucket;
    if (block)
        block->was_used = true;
    return block;
}

/* The bytes of a pager that blocks are counted in. */
typedef struct block_range {
    pager *pager;
    uint64_t base;
    uint64_t size;
} block_range;

/* Makes sure that a block has all its bytes. It, and those read ahead, may take others' places. */
TENLODE_NODISCARD tenlode_status block_cache_load(block_cache *cache, block_range range,
                                                  uint64_t number, const cached_block **out,
                                                  tenlode_error *err);

/* Notes a read that goes past the cache, so that the system reads ahead of those too. */
void block_cache_note_miss(block_cache *cache, block_range range, uint64_t number);

/* Brings the blocks that it has up to date with a write. NULL stands for zeros. */
void block_cache_update(block_cache *cache, uint64_t address, const void *bytes, uint64_t size);

void block_cache_free(block_cache *cache);

#endif
