/* Global heap collections, which hold strings, sequences and regions (III.E). */
#ifndef TENLODE_STORES_HDF5_FORMAT_GLOBAL_HEAP_H
#define TENLODE_STORES_HDF5_FORMAT_GLOBAL_HEAP_H

#include "stores/hdf5/format/source.h"
#include "tenlode/types.h"

/* An object: the address of its collection, and its index there. */
typedef struct heap_id {
    uint64_t address;
    uint32_t index;
} heap_id;

/* Where the objects are, in the collections met lately. All zeros is an empty one. */
typedef struct global_heaps {
    map collections;
    buffer objects;
    uint64_t last_address;
    uint64_t last_span;
    uint64_t kept_bytes;      /* of the file, in the collections that are noted */
    uint64_t forgotten_bytes; /* likewise, since the limits last doubled */
    uint32_t doublings;
    /* Objects are mostly read as they were written, and the next one needs no search. */
    heap_id next;
    uint64_t next_head; /* its address, if it exists */
    uint64_t next_end;  /* of its collection */
    arena lent;         /* for what is decoded from one object */
} global_heaps;

static inline heap_id cursor_heap_id(cursor *c, const hdf5_extent *file)
{
    const uint64_t address = cursor_address(c, file);
    return (heap_id){address, cursor_u32(c)};
}

static inline bool heap_id_is_null(heap_id id)
{
    return id.address == 0 || id.address == HDF5_UNDEFINED;
}

/* A handle is a length and a heap_id. */
static inline uint32_t global_heap_handle_size(const hdf5_extent *file)
{
    return 4 + file->offset_size + 4;
}

static inline heap_id heap_id_in(const uint8_t *handle, const hdf5_extent *file)
{
    if (__builtin_expect(file->offset_size == 8, 1))
        return (heap_id){load_le(handle + 4, 8), (uint32_t)load_le(handle + 12, 4)};
    cursor c = cursor_over(handle + 4, file->offset_size + 4);
    return cursor_heap_id(&c, file);
}

/* The head of a collection and that of an object are equally long. */
static inline uint64_t global_heap_head_size(const hdf5_extent *file)
{
    return 8 + file->length_size + padding_to_8(file->length_size);
}

/* Checks the head of a collection, and gives the size of all of it. */
TENLODE_NODISCARD tenlode_status global_heap_size(source *s, uint64_t address, uint64_t *size,
                                                  tenlode_error *err);

/* The head of the object at `offset` in a collection. Index 0 is the end of the objects. */
TENLODE_NODISCARD tenlode_status global_heap_entry(source *s, uint64_t address, uint64_t size,
                                                   uint64_t offset, uint32_t *index,
                                                   uint64_t *length, tenlode_error *err);

/* A view of an object. */
TENLODE_NODISCARD tenlode_status global_heap_object(source *s, global_heaps *heaps, heap_id id,
                                                    cursor *view, tenlode_error *err);

/*
 * A view of the items behind a handle, whose length counts `item_size` bytes for each. `what` they
 * are is for errors, as in "a string".
 */
TENLODE_NODISCARD tenlode_status global_heap_items(source *s, global_heaps *heaps,
                                                   const void *handle, uint32_t item_size,
                                                   const char *what, tenlode_sequence *items,
                                                   tenlode_error *err);

/* The collection at that address has changed, or is gone. */
void global_heaps_forget(global_heaps *heaps, uint64_t address);

void global_heaps_free(global_heaps *heaps);

#endif
