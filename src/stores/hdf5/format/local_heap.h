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

TENLODE_NODISCARD tenlode_status local_heap_any_text(source *s, const local_heap *heap,
                                                     uint64_t offset, tenlode_text *text,
                                                     tenlode_error *err);

/* A view of the string at `offset`, which has its terminator. Most end within a word. */
TENLODE_NODISCARD static inline tenlode_status local_heap_text(source *s, const local_heap *heap,
                                                               uint64_t offset, tenlode_text *text,
                                                               tenlode_error *err)
{
    const uint64_t address = heap->data + offset, ones = UINT64_MAX / 0xff;
    const cached_block *block = block_cache_find(&s->cache, address / BLOCK_SIZE);

    if (block && address % BLOCK_SIZE + 8 <= block->size && offset < heap->size &&
        heap->size - offset >= 8) {
        const uint8_t *bytes = block->bytes + address % BLOCK_SIZE;
        const uint64_t word = load_le(bytes, 8), zeros = (word - ones) & ~word & ones << 7;
        if (zeros) {
            *text = (tenlode_text){(const char *)bytes, (unsigned)__builtin_ctzll(zeros) / 8};
            return TENLODE_OK;
        }
    }
    return local_heap_any_text(s, heap, offset, text, err);
}

#endif
