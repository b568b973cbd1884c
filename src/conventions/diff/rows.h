/*
 * The metrics that are taken sample by sample. A row is the elements along the class axis. Its
 * pieces may come in any order, so a row that a batch does not hold whole stays open until it ends.
 */
#ifndef TENLODE_DIFF_ROWS_H
#define TENLODE_DIFF_ROWS_H

#include "base/map.h"
#include "block_pair.h"

#define TOP_COUNT 5

/* In place of a class axis: the tensor is one row. */
#define ALL_AXES UINT32_MAX

/* The largest elements, the very largest first. NaN is never among them. */
typedef struct top_elements {
    uint32_t count;
    double values[TOP_COUNT];
    uint64_t classes[TOP_COUNT];
} top_elements;

typedef struct row_spread {
    double least_a;
    double most_a;
    double largest_error;
} row_spread;

typedef struct open_row {
    uint64_t number;
    uint64_t seen;         /* elements */
    struct open_row *next; /* the one that was wanted after it, last time */
    row_spread spread;
    top_elements top[2];
} open_row;

typedef struct row_scores {
    const uint64_t *shape;
    uint32_t axis; /* ALL_AXES if there is only one row */
    uint64_t count;
    uint64_t length;
    uint64_t stride; /* between the elements of a row */

    /* Of the rows that have ended. All but the first are sums. */
    double largest_error;
    double peak_ratios;
    double top1_matches;
    double top5_matches;

    open_row only;
    open_row *last;
    map by_number;
    arena memory;
    uint64_t open_count;
    tenlode_status failure; /* ..._MEMORY, or ..._LIMIT past TENLODE_MAX_OPEN_ROWS */
} row_scores;

void rows_begin(row_scores *rows, uint32_t rank, const uint64_t *shape, uint32_t axis);

/* The most elements that the batches of this block should have. */
size_t rows_batch_size(const row_scores *rows, const block_pair *block);

void rows_add(row_scores *rows, const block_pair *block, const batch *part);

/* Frees the open rows, and keeps the scores. */
void rows_release(row_scores *rows);

#endif
