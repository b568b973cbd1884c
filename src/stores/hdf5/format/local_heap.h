/* Local heaps, which hold the names of a symbol table (III.D). */
#ifndef TENLODE_STORES_HDF5_FORMAT_LOCAL_HEAP_H
#define TENLODE_STORES_HDF5_FORMAT_LOCAL_HEAP_H

#include "stores/hdf5/format/source.h"

#define LOCAL_HEAP_WHAT "local heap"

typedef struct local_heap {
    uint64_t address;
    uint64_t data;
    uint64_t size;
    uint64_t first_free;
} local_heap;

static inline size_t local_heap_header_size(const hdf5_extent *file)
{
    return 8 + 2 * file->length_size + file->offset_size;
}

TENLODE_NODISCARD tenlode_status local_heap_open(source *s, uint64_t address, local_heap *heap,
                                                 tenlode_error *err);

/* The high bit of the first zero byte, and perhaps of later bytes. */
static inline uint64_t mark_zero_bytes(uint64_t word)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    return (word - ones) & ~word & ones << 7;
}

/* Most strings have 1 to 7 bytes, and are in the cache. This gives a view of those, or NULL. */
static inline const char *local_heap_short_text(source *s, const local_heap *heap, uint64_t offset,
                                                unsigned *size)
{
    const uint64_t address = heap->data + offset;
    const cached_block *block = block_cache_find(&s->cache, address / BLOCK_SIZE);

    if (!block || address % BLOCK_SIZE + 8 > block->size || offset >= heap->size ||
        heap->size - offset < 8)
        return NULL;
    const uint8_t *bytes = block->bytes + address % BLOCK_SIZE;
    const uint64_t zeros = mark_zero_bytes(load_le(bytes, 8));
    *size = zeros ? (unsigned)__builtin_ctzll(zeros) / 8 : 0;
    return *size ? (const char *)bytes : NULL;
}

/* A view of the string at `offset`, which has its terminator. */
TENLODE_NODISCARD tenlode_status local_heap_text(source *s, const local_heap *heap, uint64_t offset,
                                                 tenlode_text *text, tenlode_error *err);

#endif
