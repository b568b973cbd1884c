/* Compares the elements of two values, block by block and in any order, and keeps the score. */
#ifndef TENLODE_DIFF_TALLY_H
#define TENLODE_DIFF_TALLY_H

#include "rows.h"
#include "scaling.h"
#include "tenlode/diff.h"
#include "tenlode/text.h"

/* What the metrics are made from, beside the scores of rows. */
typedef struct sums {
    double absolute;
    double relative;
    double squared;
    double aa, ab, bb; /* products */
} sums;

/* Pairs hold that of a, then that of b. */
typedef struct tally {
    const tenlode_diff_options *options;
    tenlode_dtype dtypes[2]; /* the same, or both real numbers */
    uint32_t rank;
    const uint64_t *shape;
    uint64_t items; /* of each element of a block: the last axes of `shape`, which its box lacks */
    row_scores *rows;        /* NULL, unless the caller sets it to get metrics */
    const scaling *scalings; /* NULL, unless the caller sets it to dequantize: a pair */

    uint64_t differing;
    uint64_t lone_nans;
    uint64_t worst_index; /* in the whole value, row-major */
    double worst_error;
    char worst_texts[2][TENLODE_NUMBER_TEXT_SIZE];
    sums sums;
} tally;

void tally_begin(tally *t, const tenlode_diff_options *options, const tenlode_dtype dtypes[2],
                 uint32_t rank, const uint64_t *shape);

/* Numbers or strings. */
void tally_add(tally *t, const block_pair *block);

/* Item `index` of a block of anything else differs, as the two texts show. */
void tally_add_unlike(tally *t, const block_pair *block, uint64_t index, const char *a,
                      const char *b);

/* The dtype of the numbers that one side stands for. */
tenlode_dtype tally_real_dtype(const tally *t, int side);

/* Whether a float32 holds every value of `dtype`. */
bool fits_float32(tenlode_dtype dtype);

#endif
