/* Fractal heaps, which hold dense links and attributes, and shared messages (III.G). */
#ifndef TENLODE_STORES_HDF5_FORMAT_FRACTAL_HEAP_H
#define TENLODE_STORES_HDF5_FORMAT_FRACTAL_HEAP_H

#include "stores/hdf5/format/pipeline_message.h"

/* Heap ids in the structures that we read have at most this many bytes. */
#define FRACTAL_ID_SIZE 8

/* One open heap, in memory that is used again for the next. All zeros is an empty one. */
typedef struct fractal_heap {
    uint64_t address; /* 0 while none is open */
    uint64_t root;
    uint64_t root_stored_size;
    uint64_t huge_index;
    uint32_t root_skip_mask;
    uint32_t root_rows; /* 0: the root is a direct block */
    uint32_t id_size;
    uint32_t offset_width;
    uint32_t size_width;
    uint32_t column_bits;
    uint32_t first_block_bits;
    uint32_t direct_rows;
    bool has_checksums;
    stored_pipeline pipeline;

    /* The direct block that was last used. That of a filtered heap is in `block_bytes`. */
    uint64_t block_address;
    uint64_t block_offset;
    uint64_t block_size;
    buffer block_bytes;

    buffer object;
    pipeline_scratch scratch;
} fractal_heap;

/* Does nothing if that heap is open already. */
TENLODE_NODISCARD tenlode_status fractal_heap_open(source *s, uint64_t address, fractal_heap *heap,
                                                   tenlode_error *err);

/*
 * Views an object, or its first `most` bytes, until the next call that takes the source or the
 * heap. `id` is the bytes of its heap id, as a little-endian number.
 */
TENLODE_NODISCARD tenlode_status fractal_heap_view(source *s, fractal_heap *heap, uint64_t id,
                                                   uint64_t most, cursor *object,
                                                   tenlode_error *err);

void fractal_heap_free(fractal_heap *heap);

#endif
