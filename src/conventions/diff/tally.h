/* Compares the elements of two values, block by block and in any order, and keeps the score. */
#ifndef TENLODE_DIFF_TALLY_H
#define TENLODE_DIFF_TALLY_H

#include <stdbool.h>

#include "base/decimal.h"
#include "tenlode/diff.h"

#define TOP_COUNT 5

/* The largest elements, the very largest first. NaN is never among them. */
typedef struct top_elements {
    uint32_t count;
    double values[TOP_COUNT];
    uint64_t indices[TOP_COUNT];
} top_elements;

/* What the metrics are made from. */
typedef struct sums {
    double absolute;
    double relative;
    double squared;
    double largest_error;
    double least_a;
    double most_a;
    top_elements top[2];
} sums;

/* Pairs hold that of a, then that of b. */
typedef struct tally {
    const tenlode_diff_options *options;
    tenlode_dtype dtypes[2]; /* the same, or both real numbers */
    uint32_t rank;
    const uint64_t *shape;
    uint64_t items; /* of each element of a block: the last axes of `shape`, which its box lacks */
    bool has_sums;

    uint64_t differing;
    uint64_t lone_nans;
    uint64_t worst_index; /* in the whole value, row-major */
    double worst_error;
    char worst_texts[2][DECIMAL_SIZE];
    sums sums;
} tally;

/* The elements of one box of both values. */
typedef struct block_pair {
    const tenlode_range *box; /* NULL for the whole */
    uint32_t rank;
    const void *elements[2];
    uint64_t count;
    bool is_uniform; /* only the first element of each is given: all the others equal it */
} block_pair;

void tally_begin(tally *t, const tenlode_diff_options *options, const tenlode_dtype dtypes[2],
                 uint32_t rank, const uint64_t *shape, bool has_sums);

/* Numbers or strings. */
void tally_add(tally *t, const block_pair *block);

/* Item `index` of a block of anything else differs, as the two texts show. */
void tally_add_unlike(tally *t, const block_pair *block, uint64_t index, const char *a,
                      const char *b);

/* Whether a float32 holds every value of `dtype`. */
bool fits_float32(tenlode_dtype dtype);

#endif
