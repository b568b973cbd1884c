/* The place in the tree of groups where an object is about to be made or removed. */
#ifndef TENLODE_STORES_LIBHDF5_TREE_H
#define TENLODE_STORES_LIBHDF5_TREE_H

#include "stores/libhdf5/session.h"

typedef struct h5_place {
    const char *path;
    const char *name; /* its last part */
    hid_t parent;     /* temporary; 0 while some group above is missing */
    bool is_taken;
} h5_place;

/* It changes nothing, and fails if no group can be made above `path`. */
TENLODE_NODISCARD tenlode_status h5_find_place(h5_store *s, const char *path, h5_place *place,
                                               tenlode_error *err);

/* What a new object there keeps the order of: `wanted`, or for 0 what the group above does. */
TENLODE_NODISCARD tenlode_status h5_order_at(h5_store *s, const h5_place *place, uint32_t wanted,
                                             uint8_t *order, tenlode_error *err);

/* Links an object there, after making the missing groups. The name is free. */
TENLODE_NODISCARD tenlode_status h5_link_at(h5_store *s, h5_place *place, hid_t object,
                                            tenlode_error *err);

/* Removes the link that is there. It closes all open objects first. */
TENLODE_NODISCARD tenlode_status h5_unlink_at(h5_store *s, const h5_place *place,
                                              tenlode_error *err);

#endif
