/*
 * The free-space manager of a fractal heap (III.H). Any part of the free space may be missing from
 * it, so an edit keeps only the largest run of free bytes, and its cost stays constant.
 */
#ifndef TENLODE_STORES_HDF5_FORMAT_HEAP_ROOM_H
#define TENLODE_STORES_HDF5_FORMAT_HEAP_ROOM_H

#include "stores/hdf5/format/fractal_heap.h"
#include "stores/hdf5/format/packer.h"

typedef struct heap_room {
    uint64_t offset; /* in the heap */
    uint64_t size;
    uint64_t list; /* the manager's list of sections, or HDF5_UNDEFINED */
    uint64_t list_size;
} heap_room;

TENLODE_NODISCARD tenlode_status heap_room_load(source *s, const fractal_heap *heap,
                                                heap_room *room, tenlode_error *err);

/* Makes `room` the manager's one section. With a `size` of 0, the manager is released. */
TENLODE_NODISCARD tenlode_status heap_room_store(source *s, fractal_heap *heap, heap_room *room,
                                                 packer *p, tenlode_error *err);

#endif
