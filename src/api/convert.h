/* Converts whole elements from one type to another, by a plan that is made once. */
#ifndef TENLODE_API_CONVERT_H
#define TENLODE_API_CONVERT_H

#include "api/convert_plan.h"
#include "api/value.h"

/* As convert_plan(), and sets a converter up for reading that value into a caller's type. */
TENLODE_NODISCARD tenlode_status convert_plan_reading(converter *c, const value *v,
                                                      const tenlode_type *from,
                                                      const tenlode_type *to,
                                                      tenlode_cast_rule rule, tenlode_error *err);

/*
 * Converts between buffers that do not overlap; what no field covers in `dst` may be left alone.
 * After TENLODE_ERR_RANGE, *misfit is the first element that does not fit, and the message counts
 * it from `first_index`.
 */
TENLODE_NODISCARD tenlode_status convert_run(converter *c, const void *src, void *dst, size_t count,
                                             uint64_t first_index, size_t *misfit,
                                             tenlode_error *err);

/* Ends what the elements converted so far lead to. */
void convert_reset(converter *c);

void convert_free(converter *c);

#endif
