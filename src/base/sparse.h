/* Goes through tensors of which little is stored, in a time that follows what is stored. */
#ifndef TENLODE_BASE_SPARSE_H
#define TENLODE_BASE_SPARSE_H

#include <stdbool.h>

#include "tenlode/tenlode.h"

/* Unless the region `is_stored`, each tensor has one value all over it. */
typedef tenlode_status region_visitor(void *context, const tenlode_range *region, bool is_stored,
                                      tenlode_error *err);

/*
 * Cuts the shape that one or two tensors have into regions, and visits those in any order. `rank`
 * may leave out the axes of their types.
 */
TENLODE_NODISCARD tenlode_status sparse_visit(const tenlode_node *tensors, size_t tensor_count,
                                              uint32_t rank, const uint64_t *shape,
                                              region_visitor *visit, void *context,
                                              tenlode_error *err);

#endif
