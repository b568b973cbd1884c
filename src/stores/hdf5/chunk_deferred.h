/*
 * Writes that wait beside a chunk, which has not been read for them. They take only the memory of
 * their elements, so many can share one reading and storing of it. None has handles.
 */
#ifndef TENLODE_STORES_HDF5_CHUNK_DEFERRED_H
#define TENLODE_STORES_HDF5_CHUNK_DEFERRED_H

#include "stores/hdf5/open_tensor.h"

/* What comes first in the `bytes` of a chunk that `is_deferred`. */
typedef struct deferred_writes {
    uint64_t size;  /* of this and the writes that follow it */
    uint64_t first; /* the first and last elements that they change */
    uint64_t last;
    uint64_t runs; /* of neighbouring elements */
    /* What is in the spill file: the bytes that the chunk had, and then the earliest writes. */
    uint64_t slot;
    uint64_t base_size;
    uint64_t spilled;
} deferred_writes;

#define DEFERRED_NONE ((deferred_writes){.size = sizeof(deferred_writes), .first = UINT64_MAX})

static inline const deferred_writes *deferred_of(const cached_chunk *chunk)
{
    return (const deferred_writes *)chunk->bytes;
}

/* Writes of more bytes than this are carried out, rather than wait for more. */
static inline uint64_t deferred_most(const cached_chunk *chunk)
{
    return 2 * (chunk_is_plain_in_file(chunk) ? chunk->place.size
                                              : tensor_of_chunk(chunk)->stored.layout.chunk_size);
}

/* The chunk `is_deferred`, or has no bytes. False if memory runs out. */
bool deferred_add(chunk_cache *cache, cached_chunk *chunk, const chunk_overlap *overlap,
                  element_source from);

/* These two need the writes in memory. This carries them out in a copy of the chunk's elements from
 * number `first` on. */
void deferred_apply(const cached_chunk *chunk, uint8_t *elements, uint64_t first);

/* Carries them out in the file, for a chunk that is stored without filters. */
TENLODE_NODISCARD tenlode_status deferred_store(hdf5_store *h, const cached_chunk *chunk,
                                                tenlode_error *err);

#endif
