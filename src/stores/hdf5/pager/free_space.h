/* The runs of a file that nothing uses. Neighbours merge, and each call takes logarithmic time. */
#ifndef TENLODE_STORES_HDF5_PAGER_FREE_SPACE_H
#define TENLODE_STORES_HDF5_PAGER_FREE_SPACE_H

#include <stdbool.h>

#include "base/buffer.h"
#include "tenlode/tenlode.h"

typedef struct free_run {
    uint64_t offset;
    uint64_t size;
} free_run;

/* A run that has just grown. More that is freed behind it, short of `limit`, needs no search. */
typedef struct growing_run {
    uint32_t node;  /* 0 for none */
    bool has_grown; /* since the nodes above it learnt its size */
    uint64_t limit;
} growing_run;

/* Objects that are removed in turn tend to lie in turn: their headers, and their elements. */
#define GROWING_RUNS 4

/* All zeros is an empty one. */
typedef struct free_space {
    buffer nodes;
    uint32_t root;
    uint32_t spare;
    uint64_t total;
    growing_run growing[GROWING_RUNS];
    uint32_t next_growing;
} free_space;

/*
 * Adds a run, which lies before *end. If that frees the last bytes, *end falls instead.
 * TENLODE_ERR_CORRUPT if some of it is free already.
 */
TENLODE_NODISCARD tenlode_status free_space_add(free_space *space, free_run run, uint64_t *end,
                                                tenlode_error *err);

/* Takes `size` bytes, not 0, from the first run that has them. */
bool free_space_take(free_space *space, uint64_t size, uint64_t *offset);

/* Likewise from the run that starts at `offset`. */
bool free_space_take_at(free_space *space, uint64_t offset, uint64_t size);

/* Appends all runs, in no order. False when memory runs out. */
bool free_space_list(const free_space *space, buffer *runs);

void free_space_free(free_space *space);

#endif
