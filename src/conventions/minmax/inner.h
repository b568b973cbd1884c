/* Ops that keep float tensors inside them, which no recorder sees. */
#ifndef TENLODE_MINMAX_INNER_H
#define TENLODE_MINMAX_INNER_H

#include "base/buffer.h"
#include "tenlode/minmax.h"

/* Appends a tenlode_minmax_gap for each op that `matches` leave without a range that it needs. */
TENLODE_NODISCARD tenlode_status inner_find_gaps(tenlode_model *model, uint32_t model_index,
                                                 const tenlode_minmax_match *matches, size_t count,
                                                 buffer *gaps, tenlode_error *err);

#endif
