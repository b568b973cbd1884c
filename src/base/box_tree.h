/* Finds those of many boxes that meet a slice, in time that follows how many do. */
#ifndef TENLODE_BASE_BOX_TREE_H
#define TENLODE_BASE_BOX_TREE_H

#include "base/buffer.h"
#include "tenlode/tenlode.h"

/* One axis of a box. */
typedef struct box_side {
    uint64_t start, end;
} box_side;

/* Once built it never changes. All zeros is a tree without boxes. */
typedef struct box_tree {
    uint32_t rank;
    size_t leaves;    /* a power of two */
    box_side *bounds; /* `rank` for each node; node n has the children 2n and 2n + 1 */
    size_t *numbers;  /* of each leaf's box */
} box_tree;

/* `boxes` has `rank` sides, at least one, for each of `count`. False without memory. */
TENLODE_NODISCARD bool box_tree_build(box_tree *tree, uint32_t rank, const box_side *boxes,
                                      size_t count);

/* Fills `found` with the rising size_t numbers of the boxes within the bounds of a settled slice.
 */
TENLODE_NODISCARD bool box_tree_find(const box_tree *tree, const tenlode_range *slice,
                                     buffer *found);

void box_tree_free(box_tree *tree);

#endif
