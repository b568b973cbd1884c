/* Object headers of both versions, with their continuation blocks (IV.A.1). */
#ifndef TENLODE_STORES_HDF5_FORMAT_OBJECT_HEADER_H
#define TENLODE_STORES_HDF5_FORMAT_OBJECT_HEADER_H

#include "stores/hdf5/format/source.h"

typedef struct header_message {
    uint32_t start; /* in the header's `bytes` */
    uint16_t size;
    uint8_t flags; /* HDF5_MESSAGE_IS_... */
} header_message;

/* Links or attributes: the messages that a header may have many of. */
typedef struct header_list {
    buffer messages;
    map by_name; /* left to the user of a long list, and emptied with it */
} header_list;

/* A copy of one header, in memory that is used again for the next. All zeros is an empty one. */
typedef struct object_header {
    uint64_t address; /* 0 while it holds none */
    uint32_t hard_links;
    uint32_t present; /* one bit for each type of message */
    header_message first[HDF5_MESSAGE_TYPES];
    header_list links;
    header_list attrs;
    buffer continuations;
    buffer bytes;
} object_header;

/* Does nothing if `header` holds that one already. */
TENLODE_NODISCARD tenlode_status header_load(source *s, uint64_t address, object_header *header,
                                             tenlode_error *err);

/*
 * Makes `header` the one at `address` if that is the same but for the `size` bytes at `field`,
 * which lie in the body of a message. Pointers into it stay valid.
 */
TENLODE_NODISCARD tenlode_status header_load_twin(source *s, uint64_t address,
                                                  object_header *header, const uint8_t *field,
                                                  size_t size, bool *is_twin, tenlode_error *err);

void header_free(object_header *header);

static inline bool header_has(const object_header *header, unsigned type)
{
    return header->present >> type & 1;
}

static inline cursor header_message_body(const object_header *header, header_message message)
{
    return cursor_over(header->bytes.bytes + message.start, message.size);
}

/* The first message of a type that it has. */
static inline cursor header_body(const object_header *header, unsigned type)
{
    return header_message_body(header, header->first[type]);
}

static inline size_t header_list_count(const header_list *list)
{
    return list->messages.size / sizeof(header_message);
}

static inline header_message header_list_get(const header_list *list, size_t index)
{
    return ((const header_message *)list->messages.bytes)[index];
}

/* Gives the name of message number `index`, until the next call. */
typedef tenlode_status header_namer(void *context, size_t index, tenlode_text *name,
                                    tenlode_error *err);

/* Sets *index to that of the message called `name`, or to SIZE_MAX. */
TENLODE_NODISCARD tenlode_status header_list_find(header_list *list, tenlode_text name,
                                                  header_namer *name_of, void *context,
                                                  size_t *index, tenlode_error *err);

static inline bool text_equal(tenlode_text a, tenlode_text b)
{
    return a.size == b.size && memcmp(a.bytes, b.bytes, (size_t)a.size) == 0;
}

#endif
