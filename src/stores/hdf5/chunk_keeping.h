/*
 * What reads leave in the chunk cache; any thread may call these. When a job cycles through more
 * chunks than fit, each keeps only a window: the part that lies ahead of its last read. Ten times
 * too many chunks are then decoded about ten times each, and not once for every read.
 */
#ifndef TENLODE_STORES_HDF5_CHUNK_KEEPING_H
#define TENLODE_STORES_HDF5_CHUNK_KEEPING_H

#include "stores/hdf5/chunk_cache.h"

/* A read of a part of one chunk. */
typedef struct chunk_use {
    chunk_key key;
    const store_value *value;
    const chunk_overlap *overlap;
} chunk_use;

typedef struct chunk_loan {
    cached_chunk *chunk; /* has the elements, and stays until it is given back; or NULL */
    chunk_place place;   /* otherwise they are there */
    bool repays_loading; /* of a chunk without filters: reading it by parts has cost enough */
} chunk_loan;

/* False if the cache knows nothing of the chunk. */
bool chunk_cache_borrow(chunk_cache *cache, const chunk_use *use, chunk_loan *loan);
void chunk_cache_give_back(chunk_cache *cache, cached_chunk *chunk);

/* Offers a stored chunk after a read of it. It takes over `bytes`: all of the chunk, or NULL. */
void chunk_cache_keep(chunk_cache *cache, const chunk_use *use, const chunk_place *place,
                      uint8_t *bytes, size_t size);

/* Drops the chunks of all tensors that are not open, when the file may have changed. */
void chunk_cache_forget(chunk_cache *cache);

#endif
