/* Strings that variables hold. */
#ifndef TENLODE_STORES_ADIOS2_READ_STRINGS_H
#define TENLODE_STORES_ADIOS2_READ_STRINGS_H

#include "stores/adios2/read/state.h"

/* Fetches a scalar string into the memory of the step. */
TENLODE_NODISCARD tenlode_status reader_get_string(reader *r, adios2_variable *variable,
                                                   bp_value *value, tenlode_error *err);

/* Makes `elements` the strings in the zero-padded rows of a matrix, one for each of `count`. */
TENLODE_NODISCARD tenlode_status reader_split_rows(reader *r, bp_value *value, const char *rows,
                                                   uint64_t width, tenlode_error *err);

#endif
