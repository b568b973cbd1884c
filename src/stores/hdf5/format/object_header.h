/*
 * Object headers of both versions, with their continuation blocks (IV.A.1). An edit changes the
 * copy in memory, and ends the life of every cursor and header_message that was taken from it.
 */
#ifndef TENLODE_STORES_HDF5_FORMAT_OBJECT_HEADER_H
#define TENLODE_STORES_HDF5_FORMAT_OBJECT_HEADER_H

#include "stores/hdf5/format/packer.h"
#include "stores/hdf5/format/source.h"
#include "stores/listing.h"

/* libhdf5 keeps a little below 64 KiB, and must be able to move any message of ours. */
#define HEADER_LARGEST_MESSAGE 65500

#define HEADER_V1_PREFIX 16

typedef struct header_message {
    uint32_t start; /* in the header's `bytes` */
    uint16_t size;
    uint8_t flags; /* HDF5_MESSAGE_IS_... */
} header_message;

/* Links or attributes: the messages that a header may have many of. */
typedef struct header_list {
    buffer messages;
    map by_name; /* of the first `indexed` messages of a long list */
    size_t indexed;
} header_list;

/* A copy of one header, in memory that is used again for the next. All zeros is an empty one. */
typedef struct object_header {
    uint64_t address; /* 0 while it holds none, or one that was never stored */
    uint32_t hard_links;
    uint8_t version;
    uint8_t flags; /* HDF5_HEADER_... */
    bool is_changed;
    uint32_t first_block_size;
    uint32_t start, end; /* of the messages in `bytes`, where those of all blocks lie in a row */
    uint32_t present;    /* one bit for each type of message */
    header_message first[HDF5_MESSAGE_TYPES];
    header_list links;
    header_list attrs;
    buffer continuations;
    union {
        buffer bytes;
        packer packer;
    };
} object_header;

/* Does nothing if `header` holds that one already. */
TENLODE_NODISCARD tenlode_status header_load(source *s, uint64_t address, object_header *header,
                                             tenlode_error *err);

/*
 * If the header at `address` can be read, and is the same as `header` but for its times and for
 * `field`, which lies in the body of a message, this gives a view of its own field. Otherwise NULL.
 */
const uint8_t *header_view_twin(source *s, uint64_t address, const object_header *header,
                                cursor field);

/* Makes `header` that twin. Pointers into it stay valid. */
void header_become_twin(object_header *header, uint64_t address, cursor field, const uint8_t *own);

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

/* The bytes that stand before the body of each message. */
static inline unsigned header_message_prefix(const object_header *header)
{
    return header->version == 1 ? 8 : header->flags & HDF5_HEADER_ORDER_TRACKED ? 6 : 4;
}

/* Steps through all messages, starting from one that is all zeros. False after the last. */
bool header_next(const object_header *header, header_message *message, unsigned *type);

/* A message's place in the order of creation, if the header tracks that; otherwise 0. */
static inline uint16_t header_message_order(const object_header *header, header_message message)
{
    return header->flags & HDF5_HEADER_ORDER_TRACKED
               ? (uint16_t)load_le(header->bytes.bytes + message.start - 2, 2)
               : 0;
}

/* With more attributes than this, a version 2 header keeps them in dense storage. */
static inline uint32_t header_most_compact_attrs(const object_header *header)
{
    const size_t at = header->flags & HDF5_HEADER_HAS_TIMES ? 22 : 6;
    return header->flags & HDF5_HEADER_HAS_PHASES ? (uint32_t)load_le(header->bytes.bytes + at, 2)
                                                  : 8;
}

/* Makes it an empty header of version 2, with one link to it. `flags` is HDF5_HEADER_ORDER_... */
void header_start(object_header *header, unsigned flags);

/*
 * Starts a message. Pack its body, from memory other than the header's, and then call one of the
 * three that follow. If they fail the header is as it was: TENLODE_ERR_LIMIT means too large.
 */
static inline packer *header_begin(object_header *header, unsigned type, unsigned flags,
                                   uint16_t order)
{
    header->bytes.size = header->end;
    header->packer.failed = false;
    pack_uint(&header->packer,
              header->version == 1 ? type | (uint64_t)flags << 32
                                   : type | (uint64_t)flags << 24 | (uint64_t)order << 32,
              8);
    header->bytes.size -= header->packer.failed ? 0 : 8 - header_message_prefix(header);
    return &header->packer;
}

TENLODE_NODISCARD tenlode_status header_end(object_header *header, tenlode_error *err);
/* The message takes the place of `old`. */
TENLODE_NODISCARD tenlode_status header_end_as(object_header *header, header_message old,
                                               tenlode_error *err);
static inline void header_cancel(object_header *header)
{
    header->bytes.size = header->end;
}

TENLODE_NODISCARD tenlode_status header_add(object_header *header, unsigned type, unsigned flags,
                                            const void *body, size_t size, tenlode_error *err);
/* Replaces the first message of the type, or adds one. */
TENLODE_NODISCARD tenlode_status header_set(object_header *header, unsigned type, unsigned flags,
                                            const void *body, size_t size, tenlode_error *err);
void header_remove(object_header *header, header_message message);
/* `types` has a bit for each type of message that goes. */
void header_remove_all(object_header *header, uint32_t types);

/* A body to change in place, but for a name in it. Cursors and messages stay valid. */
static inline uint8_t *header_edit(object_header *header, header_message message)
{
    header->is_changed = true;
    return header->bytes.bytes + message.start;
}

/* Turns version 1 into 2. One that has attributes then needs an attribute info message. */
void header_upgrade(object_header *header);

#endif
