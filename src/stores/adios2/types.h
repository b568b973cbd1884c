/* Our types and boxes in ADIOS2's terms. */
#ifndef TENLODE_STORES_ADIOS2_TYPES_H
#define TENLODE_STORES_ADIOS2_TYPES_H

#include <adios2_c.h>
#include <stdbool.h>

#include "tenlode/tenlode.h"

/* A bool is a uint8. adios2_type_unknown for what ADIOS2 lacks. */
adios2_type adios_type_of(tenlode_dtype dtype);

/* ADIOS2's `char` is int8. TENLODE_OTHER for what we lack. */
tenlode_dtype dtype_of_variable(const adios2_variable *variable);
tenlode_dtype dtype_of_attribute(const adios2_attribute *attribute);

bool variable_is_char(const adios2_variable *variable);
bool attribute_is_char(const adios2_attribute *attribute);

/* Selects a box of a global array. NULL is all of `shape`. */
bool select_box(adios2_variable *variable, uint32_t rank, const uint64_t *shape,
                const tenlode_range *box);

#endif
