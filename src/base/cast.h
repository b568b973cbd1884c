/* Checked conversion between number dtypes and byte orders. */
#ifndef TENLODE_BASE_CAST_H
#define TENLODE_BASE_CAST_H

#include <stdbool.h>

#include "tenlode/types.h"

/* If it has `bits`, a side of a cast is an odd number of `size` bytes, whatever its dtype. */
typedef struct cast_odd {
    const tenlode_bits *bits; /* for which bits_can_be_cast() */
    uint32_t size;
} cast_odd;

typedef struct cast_plan {
    tenlode_dtype from;
    tenlode_dtype to;
    tenlode_cast_rule rule;
    bool swap_from; /* the source is not in the host's byte order */
    bool swap_to;
    cast_odd odd_from;
    cast_odd odd_to;
} cast_plan;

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

/* Reverses the bytes of `count` numbers of `size` bytes, between buffers that do not overlap. */
void swap_bytes(const void *src, void *dst, size_t count, size_t size);

#endif
