/* Writing elements into a tensor that is open. */
#ifndef TENLODE_STORES_LIBHDF5_WRITE_H
#define TENLODE_STORES_LIBHDF5_WRITE_H

#include "stores/libhdf5/session.h"

/* `elements` are from h5_export(). A NULL slice is everything, and with MPI only one rank writes
 * that. */
TENLODE_NODISCARD tenlode_status h5_write_elements(h5_store *s, const h5_target *target,
                                                   const tenlode_range *slice, const void *elements,
                                                   tenlode_error *err);

/* Whether a contiguous tensor with these properties may get its space without a fill value. */
bool h5_is_left_unfilled(hid_t creation);

#endif
