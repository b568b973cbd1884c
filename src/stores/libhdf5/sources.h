/*
 * The other files that hold a tensor's elements: virtual sources and external storage. libhdf5
 * would look for them anywhere, and give fill values for those that are missing or short.
 */
#ifndef TENLODE_STORES_LIBHDF5_SOURCES_H
#define TENLODE_STORES_LIBHDF5_SOURCES_H

#include "stores/libhdf5/session.h"

/* Whether a described object is a virtual tensor, or one with external storage. */
bool h5_has_sources(const h5_object *object);

/* Whether a virtual tensor has a mapping without end, and so takes its shape from its sources. */
bool h5_shape_needs_sources(h5_store *s, hid_t creation);

/* Checks that all of them, at any depth, are there and within reach; admits them to the driver. */
TENLODE_NODISCARD tenlode_status h5_check_sources(h5_store *s, h5_object *tensor,
                                                  tenlode_error *err);

/* Withdraws all but the main file from the driver. No tensor that uses them may be open. */
void h5_close_sources(h5_store *s);

#endif
