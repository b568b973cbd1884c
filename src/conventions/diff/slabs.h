/* Cuts a box into slabs of whole rows, so that few rows are open at a time. */
#ifndef TENLODE_DIFF_SLABS_H
#define TENLODE_DIFF_SLABS_H

#include <stdbool.h>

#include "tenlode/tenlode.h"

typedef struct slabs {
    tenlode_range box[TENLODE_MAX_RANK]; /* the current slab */
    const tenlode_range *whole;
    uint32_t rank;
    uint64_t extents[TENLODE_MAX_RANK];
} slabs;

/* Starts at the first slab of `whole`. The cuts follow the chunks of both tensors, if they can. */
TENLODE_NODISCARD tenlode_status slabs_begin(slabs *s, const tenlode_node tensors[2], uint32_t rank,
                                             const tenlode_range *whole, uint32_t class_axis,
                                             tenlode_error *err);

/* Returns false after the last. */
bool slabs_next(slabs *s);

#endif
