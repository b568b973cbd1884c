/* Link messages (IV.A.2.g). */
#ifndef TENLODE_STORES_HDF5_FORMAT_LINK_MESSAGE_H
#define TENLODE_STORES_HDF5_FORMAT_LINK_MESSAGE_H

#include "stores/hdf5/format/source.h"
#include "stores/listing.h"

/* The strings of `link` point into the message. */
TENLODE_NODISCARD tenlode_status link_message_decode(cursor c, const hdf5_extent *file,
                                                     store_link *link, tenlode_error *err);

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
