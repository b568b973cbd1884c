#include "stores/hdf5/chunk_cache.h"

#define MOST_BYTES ((uint64_t)16 << 20)

const uint8_t *chunk_cache_find(chunk_cache *cache, uint64_t tensor, uint64_t address)
{
    for (size_t i = 0; cache->size && i < CHUNK_CACHE_SLOTS; i++) {
        kept_chunk *slot = &cache->slots[i];
        if (slot->address == address && slot->tensor == tensor && slot->used_in != cache->read &&
            slot->bytes.size) {
            slot->used_in = cache->read;
            return slot->bytes.bytes;
        }
    }
    return NULL;
}

buffer *chunk_cache_claim(chunk_cache *cache, uint64_t tensor, uint64_t address, uint64_t size)
{
    for (size_t tried = 0; tried < CHUNK_CACHE_SLOTS; tried++) {
        kept_chunk *slot = &cache->slots[cache->hand];
        cache->hand = (cache->hand + 1) % CHUNK_CACHE_SLOTS;
        if (slot->used_in == cache->read)
            continue;
        cache->size -= slot->size;
        slot->size = 0;
        buffer_free(&slot->bytes);
        if (cache->size == 0 || cache->size + size <= MOST_BYTES) {
            *slot = (kept_chunk){tensor, address, size, cache->read, {0}};
            cache->size += size;
            return &slot->bytes;
        }
    }
    return NULL;
}

void chunk_cache_free(chunk_cache *cache)
{
    for (size_t i = 0; i < CHUNK_CACHE_SLOTS; i++)
        buffer_free(&cache->slots[i].bytes);
    memset(cache, 0, sizeof *cache);
}
