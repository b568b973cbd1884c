#ifndef TENLODE_MINMAX_RANGE_H
#define TENLODE_MINMAX_RANGE_H

#include "tenlode/minmax.h"

/* Checks a caller's rule, which may be NULL, and gives it in full. */
TENLODE_NODISCARD tenlode_status rule_settle(const tenlode_minmax_rule *given,
                                             tenlode_minmax_rule *rule, tenlode_error *err);

#endif
