/* The values of attributes, in both layouts. */
#ifndef TENLODE_STORES_ADIOS2_READ_ATTRS_H
#define TENLODE_STORES_ADIOS2_READ_ATTRS_H

#include "stores/adios2/read/state.h"

/* Loads the value of an attribute of the native layout, unless it is loaded. */
TENLODE_NODISCARD tenlode_status reader_load_attr(reader *r, bp_attr *attr, tenlode_error *err);

/* Loads all attributes of a step of the variables layout, in one batch. */
TENLODE_NODISCARD tenlode_status reader_preload_attrs(reader *r, tenlode_error *err);

#endif
