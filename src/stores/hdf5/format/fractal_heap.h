/* Fractal heaps, which hold dense links and attributes, and shared messages (III.G). */
#ifndef TENLODE_STORES_HDF5_FORMAT_FRACTAL_HEAP_H
#define TENLODE_STORES_HDF5_FORMAT_FRACTAL_HEAP_H

#include "stores/hdf5/format/pipeline_message.h"

/* Heap ids in the structures that we read have at most this many bytes. */
#define FRACTAL_ID_SIZE 8

#define FRACTAL_WHAT "fractal heap"
#define FRACTAL_WHAT_BLOCK "fractal heap block"
#define FRACTAL_WHAT_HUGE "huge heap object"

/* Where an object is: in a block, by itself in the file, or in its id. */
enum { FRACTAL_MANAGED = 0, FRACTAL_HUGE = 1, FRACTAL_TINY = 2 };

enum { HEAP_HUGE_IDS_WRAPPED = 1 << 0, HEAP_BLOCKS_HAVE_CHECKSUMS = 1 << 1 };

/* The numbers that stand in a row in a heap's header. */
enum {
    HEAP_LAST_HUGE_ID,
    HEAP_HUGE_INDEX,
    HEAP_FREE, /* also counts blocks that the root has a place for, but that do not exist */
    HEAP_MANAGER,
    HEAP_SPAN,
    HEAP_ALLOCATED,
    HEAP_NEXT_BLOCK,
    HEAP_MANAGED_COUNT,
    HEAP_HUGE_SIZE,
    HEAP_HUGE_COUNT,
    HEAP_TINY_SIZE,
    HEAP_TINY_COUNT,
    HEAP_FIELDS
};

static inline bool heap_field_is_address(unsigned field)
{
    return field == HEAP_HUGE_INDEX || field == HEAP_MANAGER;
}

/* One open heap, in memory that is used again for the next. All zeros is an empty one. */
typedef struct fractal_heap {
    uint64_t address; /* 0 while none is open */
    uint64_t root;
    uint64_t root_stored_size;
    uint64_t fields[HEAP_FIELDS];
    uint32_t root_skip_mask;
    uint32_t root_rows; /* 0: the root is a direct block */
    uint32_t start_rows;
    uint32_t id_size;
    uint32_t offset_bits;
    uint32_t offset_width;
    uint32_t size_width;
    uint32_t largest_managed;
    uint32_t column_bits;
    uint32_t first_block_bits;
    uint32_t direct_rows;
    uint32_t flags;
    stored_pipeline pipeline;

    /* The direct block that was last used. That of a filtered heap is in `block_bytes`. */
    uint64_t block_address;
    uint64_t block_offset;
    uint64_t block_size;
    buffer block_bytes;

    buffer object;
    pipeline_scratch scratch;
} fractal_heap;

/* Without filters, and without its checksum. */
static inline uint32_t fractal_heap_header_size(const hdf5_extent *file)
{
    return 22 + 12 * file->length_size + 3 * file->offset_size;
}

/* What starts every block. */
static inline uint32_t fractal_heap_prefix_size(const hdf5_extent *file, const fractal_heap *heap)
{
    return HDF5_MAGIC_SIZE + 1 + file->offset_size + heap->offset_width;
}

/* What precedes the objects in a direct block. */
static inline uint32_t fractal_heap_overhead(const hdf5_extent *file, const fractal_heap *heap)
{
    return fractal_heap_prefix_size(file, heap) +
           (heap->flags & HEAP_BLOCKS_HAVE_CHECKSUMS ? HDF5_CHECKSUM_SIZE : 0);
}

static inline uint64_t fractal_heap_largest_block(const fractal_heap *heap)
{
    return UINT64_C(1) << (heap->first_block_bits + heap->direct_rows - 2);
}

/* One child of an indirect block. */
typedef struct heap_slot {
    uint64_t entry;
    uint64_t offset; /* from the start of its parent */
    uint64_t size;
    uint32_t row;
    uint32_t rows; /* its own: none if it is direct, or too small to be anything */
} heap_slot;

/* The child that lies `within` bytes from the start of its parent. */
static inline heap_slot fractal_heap_slot(const fractal_heap *heap, uint64_t within)
{
    const uint32_t row_bits = heap->column_bits + heap->first_block_bits;
    const uint32_t row = within >> row_bits ? floor_log2(within) - row_bits + 1 : 0;
    const uint32_t bits = heap->first_block_bits + (row ? row - 1 : 0);
    const uint64_t column = (within >> bits) % (UINT64_C(1) << heap->column_bits);

    return (heap_slot){((uint64_t)row << heap->column_bits) + column, within >> bits << bits,
                       UINT64_C(1) << bits, row,
                       row < heap->direct_rows || bits < row_bits ? 0 : bits - row_bits + 1};
}

static inline unsigned fractal_id_kind(uint64_t id)
{
    return id >> 4 & 15;
}

/* These two are for a managed object. */
static inline uint64_t fractal_id_offset(const fractal_heap *heap, uint64_t id)
{
    return (id >> 8) % (UINT64_C(1) << 8 * heap->offset_width);
}

static inline uint64_t fractal_id_size(const fractal_heap *heap, uint64_t id)
{
    return (id >> 8 >> 8 * heap->offset_width) % (UINT64_C(1) << 8 * heap->size_width);
}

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

/* Likewise for bytes of a direct block, which becomes the one that was last used. */
TENLODE_NODISCARD tenlode_status fractal_heap_view_managed(source *s, fractal_heap *heap,
                                                           uint64_t offset, uint64_t size,
                                                           cursor *object, tenlode_error *err);

void fractal_heap_free(fractal_heap *heap);

#endif
