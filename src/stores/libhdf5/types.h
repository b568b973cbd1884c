/* Between libhdf5's datatypes and ours. */
#ifndef TENLODE_STORES_LIBHDF5_TYPES_H
#define TENLODE_STORES_LIBHDF5_TYPES_H

#include "stores/libhdf5/session.h"

/*
 * Describes elements as we read them: as stored, except that an odd number format is widened, which
 * sets *is_widened, and that a handle is a `char *`.
 */
TENLODE_NODISCARD tenlode_status h5_describe_type(h5_store *s, hid_t stored, arena *memory,
                                                  const tenlode_type **out, bool *is_widened,
                                                  tenlode_error *err);

/* Whether an integer or bitfield fills 1, 2, 4 or 8 bytes. */
bool h5_is_plain_integer(hid_t type);

/*
 * A temporary type for elements in memory, less the fields that are TENLODE_OTHER. It converts to
 * and from `stored`, the type that `type` describes; for a new value that is 0.
 */
TENLODE_NODISCARD tenlode_status h5_memory_type(h5_store *s, const tenlode_type *type, hid_t stored,
                                                hid_t *out, tenlode_error *err);

/* A temporary type for a new value, which libhdf5 1.10 can read. */
TENLODE_NODISCARD tenlode_status h5_new_type(h5_store *s, const tenlode_type *type, hid_t *out,
                                             tenlode_error *err);

#endif
