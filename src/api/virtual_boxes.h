/* The parts of a virtual tensor that are mapped. */
#ifndef TENLODE_API_VIRTUAL_BOXES_H
#define TENLODE_API_VIRTUAL_BOXES_H

#include "api/virtual_plan.h"

/* As store_ops.boxes. No two overlap: those that would are joined. */
TENLODE_NODISCARD tenlode_status virtual_boxes(const virtual_plan *plan, uint32_t rank,
                                               store_box_visitor *visit, void *context,
                                               tenlode_error *err);

#endif
