/* Changes to local heaps. Strings are only ever added: the owner drops old ones by rebuilding. */
#ifndef TENLODE_STORES_HDF5_FORMAT_LOCAL_HEAP_EDIT_H
#define TENLODE_STORES_HDF5_FORMAT_LOCAL_HEAP_EDIT_H

#include "stores/hdf5/format/local_heap.h"
#include "stores/hdf5/format/packer.h"

/* What a string takes in a heap. */
static inline uint64_t local_heap_room_of(tenlode_text text)
{
    return (text.size + 8) & ~UINT64_C(7);
}

static inline void local_heap_pack(packer *p, tenlode_text text)
{
    const uint64_t room = local_heap_room_of(text);
    uint8_t *end = buffer_extend(&p->data, room);

    p->failed |= !end;
    if (!end)
        return;
    store_le(end + room - 8, 0, 8);
    copy_short(end, text.bytes, (size_t)text.size);
}

/*
 * Makes the packed `strings`, and some room after them, the content of a heap that has none. One
 * whose `address` is HDF5_UNDEFINED is made.
 */
TENLODE_NODISCARD tenlode_status local_heap_fill(source *s, local_heap *heap, packer *strings,
                                                 tenlode_error *err);

/* Adds packed strings. *offset is HDF5_UNDEFINED if no room for them was found. */
TENLODE_NODISCARD tenlode_status local_heap_add(source *s, local_heap *heap, const packer *strings,
                                                uint64_t *offset, tenlode_error *err);

/* Makes room for `size` bytes, and more in proportion to the heap. */
TENLODE_NODISCARD tenlode_status local_heap_grow(source *s, local_heap *heap, uint64_t size,
                                                 tenlode_error *err);

#endif
