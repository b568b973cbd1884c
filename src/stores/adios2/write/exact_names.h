/*
 * ADIOS2 matches names exactly, so a copy keeps those of its source: U stays U, not /U. A name is
 * taken only where it spells the copy's path, and only before the first step that has the object.
 */
#ifndef TENLODE_STORES_ADIOS2_WRITE_EXACT_NAMES_H
#define TENLODE_STORES_ADIOS2_WRITE_EXACT_NAMES_H

#include "stores/adios2/write/state.h"

/* `flat_name` may be NULL. */
TENLODE_NODISCARD tenlode_status writer_name_tensor(writer *w, bp_node *node, const char *flat_name,
                                                    tenlode_error *err);
TENLODE_NODISCARD tenlode_status writer_name_attr(writer *w, bp_attr *attr, const char *flat_name,
                                                  tenlode_error *err);

#endif
