/* Decoded chunks that a slice took only a part of: the next slice often wants the next part. */
#ifndef TENLODE_STORES_HDF5_CHUNK_CACHE_H
#define TENLODE_STORES_HDF5_CHUNK_CACHE_H

#include "base/buffer.h"

#define CHUNK_CACHE_SLOTS 256

typedef struct kept_chunk {
    uint64_t tensor;
    uint64_t address;
    uint64_t size;    /* what the cache counts it as; 0 for a free slot */
    uint64_t used_in; /* the last read that needed it */
    buffer bytes;     /* empty until the chunk is decoded */
} kept_chunk;

/* All zeros is an empty one. */
typedef struct chunk_cache {
    uint64_t read; /* counts the reads; the user raises it before each */
    uint64_t size;
    uint32_t hand;
    kept_chunk slots[CHUNK_CACHE_SLOTS];
} chunk_cache;

/* The decoded bytes of a tensor's chunk, or NULL. */
const uint8_t *chunk_cache_find(chunk_cache *cache, uint64_t tensor, uint64_t address);

/*
 * An empty buffer for a chunk of `size` bytes, which any one thread may fill during this read; or
 * NULL if the chunks of this read fill the cache already. There is always room for one.
 */
buffer *chunk_cache_claim(chunk_cache *cache, uint64_t tensor, uint64_t address, uint64_t size);

void chunk_cache_free(chunk_cache *cache);

#endif
