/*
 * Changes to the links of a group. These choose its form (links in the header, a symbol table or
 * dense storage) and change it when they must. They write all but the header, which they edit in
 * memory for the caller to save. Counts of hard links, and the objects, are left to the caller.
 */
#ifndef TENLODE_STORES_HDF5_FORMAT_GROUP_EDIT_H
#define TENLODE_STORES_HDF5_FORMAT_GROUP_EDIT_H

#include "stores/hdf5/format/group.h"

/* Makes a new header that of an empty group. */
TENLODE_NODISCARD tenlode_status group_start(group_reader *groups, object_header *header,
                                             bool tracks_order, tenlode_error *err);

/* Fails if the structures that every change meets are damaged, or cannot be edited. */
TENLODE_NODISCARD tenlode_status group_check(group_reader *groups, object_header *header,
                                             tenlode_error *err);

/* Fails for a link that the group could never hold. */
TENLODE_NODISCARD tenlode_status group_accepts(const object_header *header, const store_link *link,
                                               tenlode_error *err);

/* Adds links. One that replaces another of its name takes that one's place in the order. */
TENLODE_NODISCARD tenlode_status group_put_all(group_reader *groups, object_header *header,
                                               const link_batch *links, tenlode_error *err);
TENLODE_NODISCARD tenlode_status group_put(group_reader *groups, object_header *header,
                                           const store_link *link, tenlode_error *err);

/* Goes by names alone, and passes over those that the group lacks. */
TENLODE_NODISCARD tenlode_status group_remove_all(group_reader *groups, object_header *header,
                                                  const link_batch *links, tenlode_error *err);

/* Gives back the space that the links take outside a header which is about to go. */
TENLODE_NODISCARD tenlode_status group_release(group_reader *groups, object_header *header,
                                               tenlode_error *err);

#endif
