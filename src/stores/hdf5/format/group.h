/* The links of a group, however it stores them. */
#ifndef TENLODE_STORES_HDF5_FORMAT_GROUP_H
#define TENLODE_STORES_HDF5_FORMAT_GROUP_H

#include "stores/hdf5/format/dense_links.h"
#include "stores/hdf5/format/link_message.h"

typedef enum group_form { GROUP_NONE, GROUP_SYMBOL_TABLE, GROUP_COMPACT, GROUP_DENSE } group_form;

/* All zeros, with a `source` and `selected`, is a fresh one. */
typedef struct group_reader {
    source *source;
    object_header *selected; /* used in place of `header` when it is the group's */
    object_header header;
    fractal_heap heap;
    buffer last_name;
    packer draft; /* for edits */
    uint64_t lookups;
    struct lookup_memo *memo; /* once there have been many lookups */
} group_reader;

static inline bool header_is_group(const object_header *header)
{
    return header_has(header, HDF5_MESSAGE_SYMBOL_TABLE) ||
           header_has(header, HDF5_MESSAGE_LINK_INFO);
}

/* What an object keeps the creation order of: TENLODE_ORDER_LINKS, TENLODE_ORDER_ATTRS. */
static inline uint8_t header_order(const object_header *header)
{
    uint8_t order = header->flags & HDF5_HEADER_ORDER_TRACKED ? TENLODE_ORDER_ATTRS : 0;

    if (header_has(header, HDF5_MESSAGE_LINK_INFO)) {
        cursor c = header_body(header, HDF5_MESSAGE_LINK_INFO);
        order |= cursor_u16(&c) >> 8 & DENSE_ORDER_TRACKED ? TENLODE_ORDER_LINKS : 0;
    }
    return order;
}

/* As store_ops.lookup() and store_ops.list(). */
TENLODE_NODISCARD tenlode_status group_find(group_reader *groups, uint64_t group, tenlode_text name,
                                            store_link *link, bool *found, tenlode_error *err);
TENLODE_NODISCARD tenlode_status group_list(group_reader *groups, uint64_t group,
                                            store_listing *listing, tenlode_error *err);

/* As group_find(), in a header that need not be stored. */
TENLODE_NODISCARD tenlode_status group_find_in(group_reader *groups, object_header *header,
                                               tenlode_text name, store_link *link, bool *found,
                                               tenlode_error *err);

/* Sets *index to that of the link among the header's own messages, or to SIZE_MAX. */
TENLODE_NODISCARD tenlode_status group_find_compact(const hdf5_extent *file, object_header *header,
                                                    tenlode_text name, size_t *index,
                                                    store_link *link, link_extras *extras,
                                                    tenlode_error *err);

/* Drops, in constant time, what is known of the header at `address` and of its links. */
void group_forget(group_reader *groups, uint64_t address);

/* Drops all that is known, but not `selected`: for when the file has changed in other ways. */
void group_forget_all(group_reader *groups);

void group_reader_free(group_reader *groups);

#endif
