/* Global heap collections, which hold variable-length strings (III.E). */
#ifndef TENLODE_STORES_HDF5_FORMAT_GLOBAL_HEAP_H
#define TENLODE_STORES_HDF5_FORMAT_GLOBAL_HEAP_H

#include "stores/hdf5/format/source.h"

/* Where the objects are, in the collections met lately. All zeros is an empty one. */
typedef struct global_heaps {
    map collections;
    buffer objects;
    uint64_t last_address;
    uint64_t last_span;
    uint64_t kept_bytes;      /* of the file, in the collections that are noted */
    uint64_t forgotten_bytes; /* likewise, since the limits last doubled */
    uint32_t doublings;
} global_heaps;

/* A handle is a length, the address of a collection and an index in it. */
static inline uint32_t global_heap_handle_size(const hdf5_extent *file)
{
    return 4 + file->offset_size + 4;
}

/* A view of the string behind a handle, up to its first NUL. */
TENLODE_NODISCARD tenlode_status global_heap_text(source *s, global_heaps *heaps,
                                                  const void *handle, tenlode_text *text,
                                                  tenlode_error *err);

void global_heaps_free(global_heaps *heaps);

#endif
