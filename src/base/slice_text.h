/* Slices as people type them: Python's syntax, such as "0:10, ::2, -1". */
#ifndef TENLODE_BASE_SLICE_TEXT_H
#define TENLODE_BASE_SLICE_TEXT_H

#include "tenlode/tenlode.h"

/* A part of a tensor. A bare index drops its axis, so `shape` may have fewer axes than `ranges`. */
typedef struct selection {
    uint32_t range_count;
    uint32_t rank;
    uint64_t count;
    uint64_t dropped_axes;                  /* a bit for each */
    tenlode_range ranges[TENLODE_MAX_RANK]; /* settled */
    uint64_t shape[TENLODE_MAX_RANK];
} selection;

void select_all(uint32_t rank, const uint64_t *shape, selection *out);

/*
 * As in NumPy, negative numbers count from the end, a range stops at the ends of its axis, "..."
 * stands for any axes, and those left out are whole. Steps must be positive.
 */
TENLODE_NODISCARD tenlode_status select_by_text(const char *text, uint32_t rank,
                                                const uint64_t *shape, selection *out,
                                                tenlode_error *err);

#endif
