/* The links of a group, however it stores them. */
#ifndef TENLODE_STORES_HDF5_FORMAT_GROUP_H
#define TENLODE_STORES_HDF5_FORMAT_GROUP_H

#include "stores/hdf5/format/dense_links.h"

/* All zeros, with a `source` and `selected`, is a fresh one. */
typedef struct group_reader {
    source *source;
    object_header *selected; /* used in place of `header` when it is the group's */
    object_header header;
    fractal_heap heap;
    buffer last_name;
    uint64_t lookups;
    struct lookup_memo *memo; /* once there have been many lookups */
} group_reader;

static inline bool header_is_group(const object_header *header)
{
    return header_has(header, HDF5_MESSAGE_SYMBOL_TABLE) ||
           header_has(header, HDF5_MESSAGE_LINK_INFO);
}

/* As store_ops.lookup() and store_ops.list(). */
TENLODE_NODISCARD tenlode_status group_find(group_reader *groups, uint64_t group, tenlode_text name,
                                            store_link *link, bool *found, tenlode_error *err);
TENLODE_NODISCARD tenlode_status group_list(group_reader *groups, uint64_t group,
                                            store_listing *listing, tenlode_error *err);

void group_reader_free(group_reader *groups);

#endif
