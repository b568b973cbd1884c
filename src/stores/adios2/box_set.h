/* The blocks of one tensor in one step. ADIOS2 reads blocks that overlap in no fixed order. */
#ifndef TENLODE_STORES_ADIOS2_BOX_SET_H
#define TENLODE_STORES_ADIOS2_BOX_SET_H

#include "base/buffer.h"
#include "tenlode/tenlode.h"

/* Boxes of one rank, 1 or more, that do not overlap. All zeros is an empty set. */
typedef struct box_set {
    size_t count;
    buffer boxes;
    buffer bounds; /* if there are several: a box around each run, so that most need no look */
} box_set;

/* Adds a box of step 1, unless it is empty or overlaps one of the set. */
TENLODE_NODISCARD tenlode_status box_set_add(box_set *set, uint32_t rank, const tenlode_range *box,
                                             bool *overlaps, tenlode_error *err);

/* Adds the parts of a box that the set lacks. It gives up when *cuts_left comes down to 0. */
TENLODE_NODISCARD tenlode_status box_set_cover(box_set *set, uint32_t rank,
                                               const tenlode_range *box, uint64_t *cuts_left,
                                               tenlode_error *err);

/* The index of the first box of the set that overlaps this one, or their count. */
size_t box_set_find(const box_set *set, uint32_t rank, const tenlode_range *box);

static inline const tenlode_range *box_set_get(const box_set *set, uint32_t rank, size_t index)
{
    return (const tenlode_range *)(const void *)set->boxes.bytes + index * rank;
}

/* The elements that two boxes share. */
uint64_t box_overlap(uint32_t rank, const tenlode_range *a, const tenlode_range *b);

/* Makes `bound` the smallest box that holds both. */
void box_widen(uint32_t rank, tenlode_range *bound, const tenlode_range *box);

void box_set_clear(box_set *set);
void box_set_free(box_set *set);

#endif
