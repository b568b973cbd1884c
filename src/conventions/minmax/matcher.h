/* A matcher's tables. A slot is an input or op output of the model: a match of `plan`. */
#ifndef TENLODE_MINMAX_MATCHER_H
#define TENLODE_MINMAX_MATCHER_H

#include "base/buffer.h"
#include "base/map.h"
#include "tenlode/matcher.h"

struct tenlode_matcher {
    tenlode_model *model;
    uint32_t flags;
    tenlode_minmax_plan *plan;
    uint32_t input_count; /* of the main subgraph: the first slots */
    map names;            /* of all tensors: to the last slot with that name plus 1, or to 0 */
    uint64_t *earlier;    /* likewise for each slot, the one before it with the same name */
    buffer keys;          /* those that were lent last */
    map causes;           /* of omissions: to their number plus 1 */
    buffer omissions;
    arena messages;
};

/* Whether `size` bytes, of a raw calibration set, can be the float32 tensor of a slot. */
TENLODE_NODISCARD tenlode_status matcher_check_bytes(tenlode_matcher *m,
                                                     const tenlode_minmax_match *slot,
                                                     uint64_t size, tenlode_error *err);

/* Counts the error in `why` as an omission. */
TENLODE_NODISCARD tenlode_status matcher_leave_out(tenlode_matcher *m, tenlode_error *why);

#endif
