/* Slices of row-major tensors. */
#ifndef TENLODE_BASE_SLICE_H
#define TENLODE_BASE_SLICE_H

#include <stdbool.h>
#include <stddef.h>

#include "tenlode/text.h"

/*
 * Checks a caller's first `given_rank` ranges against a shape, and gives one for each axis, with
 * no TENLODE_TO_END and no step of 0, and their number of elements.
 */
TENLODE_NODISCARD tenlode_status slice_settle(const tenlode_range *given, uint32_t given_rank,
                                              uint32_t rank, const uint64_t *shape,
                                              tenlode_range *slice, uint64_t *count,
                                              tenlode_error *err);

/* The rest take settled slices. */
void slice_of_all(uint32_t rank, const uint64_t *shape, tenlode_range *slice);
bool slice_is_all(uint32_t rank, const uint64_t *shape, const tenlode_range *slice);
uint64_t slice_count(uint32_t rank, const tenlode_range *slice);

/* A slice as `total` runs, each of `length` elements that lie `stride` elements apart. */
typedef struct slice_runs {
    uint64_t total;
    uint64_t length;
    uint64_t stride;
    uint64_t first;
    uint32_t rank; /* of the axes that tell runs apart */
    uint64_t counts[TENLODE_MAX_RANK];
    uint64_t jumps[TENLODE_MAX_RANK];
} slice_runs;

/* Makes the runs as long as it can. A NULL slice is everything. */
void slice_runs_init(slice_runs *runs, uint32_t rank, const uint64_t *shape,
                     const tenlode_range *slice);

/* The index in the whole tensor of the first element of run number `run`. */
uint64_t slice_run_start(const slice_runs *runs, uint64_t run);

/* Copies a slice's elements, of `size` bytes each, to their places in the whole `tensor`. */
void slice_scatter(const slice_runs *runs, size_t size, const void *elements, void *tensor);

/* Writes "(2, 3)" into `text`, and returns it. */
#define SHAPE_TEXT_SIZE TENLODE_SHAPE_TEXT_SIZE
const char *shape_text(uint32_t rank, const uint64_t *shape, char text[SHAPE_TEXT_SIZE]);

#endif
