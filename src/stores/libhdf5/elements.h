/* Shapes, slices and names in the forms that libhdf5 takes and gives. */
#ifndef TENLODE_STORES_LIBHDF5_ELEMENTS_H
#define TENLODE_STORES_LIBHDF5_ELEMENTS_H

#include "stores/libhdf5/session.h"

/* A temporary dataspace for a new value. */
TENLODE_NODISCARD tenlode_status h5_new_space(h5_store *s, const store_value *value, hid_t *out,
                                              tenlode_error *err);

/* Temporary dataspaces that select a slice in a tensor, and its dense elements in memory. */
TENLODE_NODISCARD tenlode_status h5_select_slice(h5_store *s, hid_t tensor, uint32_t rank,
                                                 const tenlode_range *slice, hid_t *in_file,
                                                 hid_t *in_memory, tenlode_error *err);

/* How to label a link's or an attribute's name. */
H5T_cset_t h5_charset_of(const char *name);

#endif
