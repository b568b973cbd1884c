/* Compares records, sequences, references and what no C type holds, all parts in one pass. */
#ifndef TENLODE_DIFF_TYPED_H
#define TENLODE_DIFF_TYPED_H

#include "parts.h"

/* Reads both values by the types of `whole`, and reports each part whose values differ. */
TENLODE_NODISCARD tenlode_status typed_compare(comparison *c, const place *at,
                                               const value_side sides[2], part_pair *whole);

#endif
