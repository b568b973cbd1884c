/* Turns the names of a step into groups, tensors and attributes. */
#ifndef TENLODE_STORES_ADIOS2_READ_SCAN_H
#define TENLODE_STORES_ADIOS2_READ_SCAN_H

#include "stores/adios2/read/state.h"

/* Brings the tree up to the current step. */
TENLODE_NODISCARD tenlode_status reader_scan(reader *r, tenlode_error *err);

/* The node of a variable that some step so far has held as a tensor, or NULL. */
const bp_node *reader_tensor_named(const reader *r, const char *name);

#endif
