/* III.E: the global heap, which holds variable-length strings. */
#ifndef TENLODE_STORES_HDF5_WRITE_STRING_HEAP_H
#define TENLODE_STORES_HDF5_WRITE_STRING_HEAP_H

#include "stores/hdf5/write/output.h"
#include "stores/type.h"

/* A handle in the file: the string's size, its collection's address and its index there. */
#define STRING_HANDLE_SIZE (4 + WORD + 4)

/* The collection that is being filled, whose room in the file is reserved. */
typedef struct string_heap {
    packer collection;
    uint64_t address;
    uint64_t size;
    uint32_t count;
} string_heap;

/* Replaces each tenlode_text in `elements` with a handle. */
TENLODE_NODISCARD tenlode_status string_heap_take(string_heap *heap, output *out,
                                                  const tenlode_type *type, uint8_t *elements,
                                                  uint64_t count, tenlode_error *err);

/* Writes the collection as it stands. More strings may follow. */
TENLODE_NODISCARD tenlode_status string_heap_flush(string_heap *heap, output *out,
                                                   tenlode_error *err);

#endif
