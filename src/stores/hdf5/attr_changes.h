/* Changes to attributes and comments, with the upkeep of what their values point to. */
#ifndef TENLODE_STORES_HDF5_ATTR_CHANGES_H
#define TENLODE_STORES_HDF5_ATTR_CHANGES_H

#include "stores/store.h"

/* The operations of store.h. */
tenlode_status hdf5_set_attr(store *s, const char *path, const char *name, const store_value *value,
                             const void *elements, tenlode_error *err);
tenlode_status hdf5_remove_attr(store *s, const char *path, const char *name, tenlode_error *err);
tenlode_status hdf5_set_comment(store *s, const char *path, const char *comment,
                                tenlode_error *err);

#endif
