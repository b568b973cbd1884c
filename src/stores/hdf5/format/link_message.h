/* Link messages (IV.A.2.g). */
#ifndef TENLODE_STORES_HDF5_FORMAT_LINK_MESSAGE_H
#define TENLODE_STORES_HDF5_FORMAT_LINK_MESSAGE_H

#include "stores/hdf5/format/packer.h"
#include "stores/hdf5/format/source.h"
#include "stores/listing.h"

/* The most bytes that a message has for what a link leads to. */
#define LINK_LARGEST_VALUE UINT16_MAX

/* What a message holds beside its link. */
typedef struct link_extras {
    uint64_t order;
    bool has_order;
    bool is_ascii;
} link_extras;

/* Links with different names, in the order of their creation. Their strings outlast the call. */
typedef struct link_batch {
    size_t count;
    void (*get)(const void *context, size_t index, store_link *link);
    const void *context;
    bool are_stored; /* the group is known to have each of the names */
} link_batch;

/* The strings of `link` point into the message. */
TENLODE_NODISCARD tenlode_status link_message_decode(cursor c, const hdf5_extent *file,
                                                     store_link *link, link_extras *extras,
                                                     tenlode_error *err);

/* TENLODE_ERR_LIMIT if no message can hold the link. */
TENLODE_NODISCARD tenlode_status link_message_check(const store_link *link, tenlode_error *err);

TENLODE_NODISCARD tenlode_status link_message_encode(packer *p, const hdf5_extent *file,
                                                     const store_link *link, link_extras extras,
                                                     tenlode_error *err);

/* Adds a link that was decoded, with its place in the order if that is wanted. */
TENLODE_NODISCARD tenlode_status link_list(store_listing *listing, store_link *link,
                                           link_extras extras, tenlode_error *err);

/* Fails on a name that no path could reach. */
TENLODE_NODISCARD static inline tenlode_status link_name_check(tenlode_text name,
                                                               tenlode_error *err)
{
    bool is_sound = name.size > 1 || (name.size == 1 && name.bytes[0] != '.');
    for (uint64_t i = 0; i < name.size; i++)
        is_sound &= name.bytes[i] != '/' && name.bytes[i] != '\0';
    return is_sound ? TENLODE_OK
                    : error_damaged(err, "a link has the impossible name \"%.*s\"",
                                    (int)min_u64(name.size, 100), name.bytes);
}

#endif
