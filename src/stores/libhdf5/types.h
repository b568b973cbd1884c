/* Between libhdf5's datatypes and ours, by way of the datatype message that both can encode. */
#ifndef TENLODE_STORES_LIBHDF5_TYPES_H
#define TENLODE_STORES_LIBHDF5_TYPES_H

#include "stores/libhdf5/session.h"

/* Describes `id`, which stays the caller's. The trees live in `memory`. */
TENLODE_NODISCARD tenlode_status h5_describe_type(h5_store *s, hid_t id, arena *memory,
                                                  h5_type *out, tenlode_error *err);

/* For a new value of `type`, with a temporary id: that of the committed type at `path`, if any. */
TENLODE_NODISCARD tenlode_status h5_new_type(h5_store *s, const tenlode_type *type,
                                             const char *path, h5_type *out, tenlode_error *err);

/* Whether a type holds what lies in a global heap: any handle but a reference to an object. */
bool h5_uses_heap(const tenlode_type *type);

#endif
