/* What objects keep the creation order of, as TENLODE_ORDER_... */
#ifndef TENLODE_STORES_LIBHDF5_ORDER_H
#define TENLODE_STORES_LIBHDF5_ORDER_H

#include "stores/libhdf5/session.h"

/* Of an open object. */
TENLODE_NODISCARD tenlode_status h5_order_of(h5_store *s, h5_object *object, uint8_t *order,
                                             tenlode_error *err);

TENLODE_NODISCARD tenlode_status h5_order_of_group(h5_store *s, hid_t group, uint8_t *order,
                                                   tenlode_error *err);

/* Only the creation properties of a group or a file take TENLODE_ORDER_LINKS. */
TENLODE_NODISCARD tenlode_status h5_set_order(h5_store *s, hid_t creation, uint32_t order,
                                              tenlode_error *err);

#endif
