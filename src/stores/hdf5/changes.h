/*
 * Changes to objects and links. Each first checks all that it will touch, so what is refused, or is
 * left to libhdf5, has changed nothing.
 */
#ifndef TENLODE_STORES_HDF5_CHANGES_H
#define TENLODE_STORES_HDF5_CHANGES_H

#include "stores/store.h"

/* The operations of store.h. */
tenlode_status hdf5_define(store *s, const char *path, const store_definition *definition,
                           const void *elements, tenlode_error *err);
tenlode_status hdf5_write(store *s, const char *path, const tenlode_type *type,
                          const tenlode_range *slice, const void *elements, tenlode_error *err);
tenlode_status hdf5_write_chunk(store *s, const char *path, const store_chunk *chunk,
                                tenlode_error *err);
tenlode_status hdf5_resize(store *s, const char *path, const uint64_t *shape, tenlode_error *err);
tenlode_status hdf5_make_group(store *s, const char *path, uint32_t order, tenlode_error *err);
tenlode_status hdf5_make_type(store *s, const char *path, const tenlode_type *type,
                              tenlode_error *err);
tenlode_status hdf5_make_link(store *s, const char *path, const store_link *link,
                              tenlode_error *err);
tenlode_status hdf5_move(store *s, const char *from, const char *to, tenlode_error *err);
tenlode_status hdf5_remove(store *s, const char *path, tenlode_error *err);

#endif
