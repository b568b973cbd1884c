/* The plain kinds of index: integers, slices, an Ellipsis, and lists of integers. */
#ifndef TENLODE_PYTHON_SUBSCRIPT_H
#define TENLODE_PYTHON_SUBSCRIPT_H

#include "node.h"

typedef struct subscript {
    uint32_t rank;
    uint32_t result_rank; /* an integer takes its axis away */
    uint32_t list_count;
    bool are_points; /* its lists pair up */
    bool is_whole;   /* of the shape that the tensor had at `stamp` */
    uint64_t stamp;
    uint64_t result_shape[TENLODE_MAX_RANK];
    tenlode_range ranges[TENLODE_MAX_RANK];  /* that of a list has its count */
    tenlode_indices lists[TENLODE_MAX_RANK]; /* set only if there is one */
} subscript;

/* Any number of lists, which pair up as for TENLODE_READ_POINTS. */
#define SELECTION_POINTS UINT32_MAX

/*
 * Gives 1, and a selection to release; 0 if the key is not plain or has more than `most_lists`
 * lists; or -1 with an exception. Each list selects along its own axis, unless `most_lists` is
 * SELECTION_POINTS.
 */
int subscript_parse(subscript *s, const Tensor *tensor, PyObject *key, uint32_t most_lists);

void subscript_release(subscript *s);

#endif
