/* Constant components: groups with the attributes `value` and, mostly, `shape`. */
#ifndef TENLODE_OPENPMD_CONSTANT_H
#define TENLODE_OPENPMD_CONSTANT_H

#include "conventions/openpmd/source_state.h"

/*
 * Describes the constant at a real path of the current iteration. One without a shape takes that of
 * its record or species. *found is false for any other group, and if no shape is to be had.
 */
TENLODE_NODISCARD tenlode_status pmd_describe_constant(const pmd_source *source, const char *path,
                                                       tenlode_node group,
                                                       tenlode_pmd_component *component,
                                                       bool *found, tenlode_error *err);

#endif
