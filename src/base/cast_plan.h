/* What a cast converts from and to. */
#ifndef TENLODE_BASE_CAST_PLAN_H
#define TENLODE_BASE_CAST_PLAN_H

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

#endif
