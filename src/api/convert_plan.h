/* Matches two types, part by part. */
#ifndef TENLODE_API_CONVERT_PLAN_H
#define TENLODE_API_CONVERT_PLAN_H

#include "api/converter.h"

/* Both types must outlast the plan. One that is there already is dropped. */
TENLODE_NODISCARD tenlode_status convert_plan(converter *c, const tenlode_type *from,
                                              const tenlode_type *to, tenlode_error *err);

#endif
