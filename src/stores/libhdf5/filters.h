/* The filters in a tensor's creation properties. */
#ifndef TENLODE_STORES_LIBHDF5_FILTERS_H
#define TENLODE_STORES_LIBHDF5_FILTERS_H

#include "stores/libhdf5/session.h"

/* Sets `filters`, which live in `memory`. */
TENLODE_NODISCARD tenlode_status h5_describe_filters(h5_store *s, hid_t creation, arena *memory,
                                                     store_value *value, tenlode_error *err);

/* Refuses a description that may lack parameters, without which stored chunks are of no use. */
TENLODE_NODISCARD tenlode_status h5_check_parameters(const store_value *value, tenlode_error *err);

/* Names the first filter that libhdf5 lacks. Without one, it leaves `err` alone. */
TENLODE_NODISCARD tenlode_status h5_check_filters(const store_value *value, tenlode_error *err);

/* Refuses a filter that is missing, or that would change what is there already. */
TENLODE_NODISCARD tenlode_status h5_check_filters_for_writing(const store_value *value,
                                                              tenlode_error *err);

TENLODE_NODISCARD tenlode_status h5_set_filters(h5_store *s, hid_t creation,
                                                const store_value *value, tenlode_error *err);

#endif
