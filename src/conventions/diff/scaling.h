/* What the integers of a quantized tensor stand for. */
#ifndef TENLODE_DIFF_SCALING_H
#define TENLODE_DIFF_SCALING_H

#include "block_pair.h"

typedef struct scaling {
    uint32_t channels; /* 0: the elements stand for themselves */
    uint64_t stride;   /* between channels */
    const double *scales;
    const int64_t *zero_points; /* NULL for zeros */
    tenlode_dtype real;         /* float32 or float64: the scales and results are rounded to it */
    void *memory[2];            /* what the arrays lie in, if that is to be freed */
} scaling;

/* Turns one side of a batch into the numbers that it stands for. */
void scaling_apply(const scaling *s, const block_pair *block, const uint64_t *shape, batch *part,
                   int side);

void scaling_release(scaling *s);

#endif
