/* Finding and opening objects. The few that were used last stay open. */
#ifndef TENLODE_STORES_LIBHDF5_OBJECTS_H
#define TENLODE_STORES_LIBHDF5_OBJECTS_H

#include "stores/libhdf5/session.h"

/* The open object at the first `size` bytes of `path`, or NULL. */
h5_object *h5_find_open(h5_store *s, const char *path, size_t size);

/* Takes over `id`, even on failure, as the object at that path. */
TENLODE_NODISCARD tenlode_status h5_keep_open(h5_store *s, const char *path, size_t size, hid_t id,
                                              h5_object **out, tenlode_error *err);

/* An id of the object at `path` from `group`, for the caller to close. */
TENLODE_NODISCARD tenlode_status h5_open_id(h5_store *s, hid_t group, const char *path, hid_t *out,
                                            tenlode_error *err);

TENLODE_NODISCARD tenlode_status h5_open(h5_store *s, const char *path, h5_object **out,
                                         tenlode_error *err);

TENLODE_NODISCARD tenlode_status h5_close_object(h5_store *s, h5_object *object,
                                                 tenlode_error *err);

/* Closes all of them, whatever the result. That writes out their caches. */
TENLODE_NODISCARD tenlode_status h5_close_objects(h5_store *s, tenlode_error *err);

/* Releases their memory. It does not call libhdf5. */
void h5_free_objects(h5_store *s);

/* Appends a path and a NUL for each wanted tensor. Those that cannot be opened are passed over. */
TENLODE_NODISCARD tenlode_status h5_find_tensors(h5_store *s, bool (*is_wanted)(hid_t tensor),
                                                 buffer *paths, tenlode_error *err);

/* The address of an object's header, which is its id. */
TENLODE_NODISCARD tenlode_status h5_address(h5_store *s, hid_t object, uint64_t *address,
                                            tenlode_error *err);
TENLODE_NODISCARD tenlode_status h5_address_by_name(h5_store *s, hid_t group, const char *name,
                                                    uint64_t *address, tenlode_error *err);

TENLODE_NODISCARD tenlode_status h5_count_links_and_attrs(h5_store *s, hid_t object,
                                                          uint64_t *hard_links, uint64_t *attrs,
                                                          tenlode_error *err);

#endif
