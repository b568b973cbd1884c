/* Checked conversion between number dtypes and byte orders. */
#ifndef TENLODE_BASE_CAST_H
#define TENLODE_BASE_CAST_H

#include "base/cast_kernels.h"
#include "base/cast_plan.h"

/* Whether the bytes stay as they are. A bool's do not: any byte but 0 becomes 1. */
static inline bool cast_is_copy(const cast_plan *plan)
{
    return plan->from == plan->to && plan->swap_from == plan->swap_to && plan->to != TENLODE_BOOL &&
           !plan->odd_from.bits && !plan->odd_to.bits;
}

/*
 * Converts between buffers of any alignment that do not overlap. Returns `count`, or the index of
 * the first element that does not fit.
 */
size_t cast_run(const cast_plan *plan, const void *src, void *dst, size_t count);

/* Sets, and returns, the error for the source `element` that did not fit. */
tenlode_status cast_explain(const cast_plan *plan, const void *element, uint64_t index,
                            tenlode_error *err);

/* Checks a caller's rule. */
TENLODE_NODISCARD tenlode_status cast_check_rule(tenlode_cast_rule rule, tenlode_error *err);

#endif
