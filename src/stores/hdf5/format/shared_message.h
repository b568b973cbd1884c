/* Messages that stand for one in another header or in a heap (IV.A.2, III.I). */
#ifndef TENLODE_STORES_HDF5_FORMAT_SHARED_MESSAGE_H
#define TENLODE_STORES_HDF5_FORMAT_SHARED_MESSAGE_H

#include "stores/hdf5/format/fractal_heap.h"
#include "stores/hdf5/format/object_header.h"
#include "stores/hdf5/format/superblock.h"

/* All zeros, with a `source` and a `superblock`, is a fresh one. */
typedef struct shared_messages {
    source *source;
    const superblock *superblock;
    object_header header;
    fractal_heap heap;
} shared_messages;

/* Both give a view of the real message, until the next call that takes `shared` or the source. */
TENLODE_NODISCARD tenlode_status shared_message_resolve(shared_messages *shared, unsigned type,
                                                        cursor pointer, cursor *body,
                                                        tenlode_error *err);
TENLODE_NODISCARD tenlode_status shared_message_in_heap(shared_messages *shared, unsigned type,
                                                        uint64_t id, cursor *body,
                                                        tenlode_error *err);

/* The address of the header that has the real message; 0 if a heap has it. */
uint64_t shared_message_address(cursor pointer, const hdf5_extent *file);

/* The header's first message of a type that it has, wherever that is. */
TENLODE_NODISCARD static inline tenlode_status message_of(shared_messages *shared,
                                                          const object_header *header,
                                                          unsigned type, cursor *body,
                                                          tenlode_error *err)
{
    *body = header_body(header, type);
    return header->first[type].flags & HDF5_MESSAGE_IS_SHARED
               ? shared_message_resolve(shared, type, *body, body, err)
               : TENLODE_OK;
}

void shared_messages_free(shared_messages *shared);

#endif
