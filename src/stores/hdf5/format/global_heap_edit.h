/* Adding objects to the global heap, and taking them out (III.E). */
#ifndef TENLODE_STORES_HDF5_FORMAT_GLOBAL_HEAP_EDIT_H
#define TENLODE_STORES_HDF5_FORMAT_GLOBAL_HEAP_EDIT_H

#include "stores/hdf5/format/global_heap.h"
#include "stores/hdf5/format/packer.h"

/* All zeros is a fresh one. Each call keeps the reader's `heaps` right. */
typedef struct heap_writer {
    uint64_t address; /* of the collection that is being filled */
    uint64_t size;    /* 0 if there is none */
    uint64_t written; /* its bytes that are in the file; `pending` follows them */
    uint32_t last_index;
    packer pending;
    buffer released; /* heap_ids */
} heap_writer;

/* Adds an object, which can be read after global_heap_settle(). `bytes` must not be a view. */
TENLODE_NODISCARD tenlode_status global_heap_add(source *s, heap_writer *w, global_heaps *heaps,
                                                 const void *bytes, size_t size, heap_id *id,
                                                 tenlode_error *err);
TENLODE_NODISCARD tenlode_status global_heap_settle(source *s, heap_writer *w, global_heaps *heaps,
                                                    tenlode_error *err);

/* Both at once. */
TENLODE_NODISCARD tenlode_status global_heap_put(source *s, heap_writer *w, global_heaps *heaps,
                                                 const void *bytes, size_t size, heap_id *id,
                                                 tenlode_error *err);

/* Notes that nothing leads to an object any more. It goes at the next flush. */
TENLODE_NODISCARD tenlode_status global_heap_release(heap_writer *w, heap_id id,
                                                     tenlode_error *err);

/* Closes the gaps that released objects leave, and gives up the collections that are empty. */
TENLODE_NODISCARD tenlode_status global_heap_flush(source *s, heap_writer *w, global_heaps *heaps,
                                                   tenlode_error *err);

void heap_writer_free(heap_writer *w);

#endif
