/* Casts in which a side is an odd number: one that is given by where its bits are. */
#ifndef TENLODE_BASE_CAST_ODD_H
#define TENLODE_BASE_CAST_ODD_H

#include "base/cast_plan.h"

/* As cast_run(). Neither side is complex. */
size_t cast_odd_run(const cast_plan *plan, const uint8_t *src, uint8_t *dst, size_t count);

#endif
