/* Lists of the form "Key=Value,Key=Value". */
#ifndef TENLODE_STORES_ADIOS2_PAIRS_H
#define TENLODE_STORES_ADIOS2_PAIRS_H

#include "base/error.h"

typedef tenlode_status pair_visitor(void *context, const char *key, const char *value,
                                    tenlode_error *err);

/* `pairs` may be NULL. */
TENLODE_NODISCARD tenlode_status pairs_visit(const char *pairs, pair_visitor *visit, void *context,
                                             tenlode_error *err);

#endif
