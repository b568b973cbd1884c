/* The doubling table of a fractal heap without filters: its blocks come and go here (III.G). */
#ifndef TENLODE_STORES_HDF5_FORMAT_HEAP_TABLE_H
#define TENLODE_STORES_HDF5_FORMAT_HEAP_TABLE_H

#include "stores/hdf5/format/fractal_heap.h"
#include "stores/hdf5/format/packer.h"

typedef struct heap_block {
    uint64_t address;
    uint64_t offset; /* in the heap */
    uint64_t size;
} heap_block;

/* The bytes that objects could take in all blocks that the root has places for. */
uint64_t heap_table_capacity(const hdf5_extent *file, const fractal_heap *heap);

/* Starts a direct or an indirect block. */
void heap_block_begin(packer *p, const hdf5_extent *file, const fractal_heap *heap,
                      const char *magic, uint64_t offset);

/*
 * Allocates the next direct block that holds an object of `size` bytes, and links it in. The caller
 * writes that block, and the heap's header.
 */
TENLODE_NODISCARD tenlode_status heap_table_add(source *s, fractal_heap *heap, uint64_t size,
                                                packer *p, heap_block *block, tenlode_error *err);

TENLODE_NODISCARD tenlode_status heap_table_release(source *s, const fractal_heap *heap,
                                                    tenlode_error *err);

#endif
