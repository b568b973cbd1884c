#include "base/box_tree.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/keyed_sort.h"

static box_side *bounds_of(const box_tree *tree, size_t node)
{
    return tree->bounds + node * tree->rank;
}

/* In row-major order of their corners, boxes that share a node lie close together. */
static bool order_leaves(box_tree *tree, const box_side *boxes, size_t count)
{
    keyed *items = calloc(count, 2 * sizeof *items);
    if (!items)
        return false;
    for (size_t i = 0; i < count; i++)
        items[i].value = i;
    for (uint32_t axis = tree->rank; axis-- > 0;) {
        for (size_t i = 0; i < count; i++)
            items[i].key = boxes[items[i].value * tree->rank + axis].start;
        keyed_sort_by_key(items, items + count, count);
    }
    for (size_t i = 0; i < count; i++)
        tree->numbers[i] = (size_t)items[i].value;
    free(items);
    return true;
}

bool box_tree_build(box_tree *tree, uint32_t rank, const box_side *boxes, size_t count)
{
    *tree = (box_tree){.rank = rank};
    if (count == 0)
        return true;
    for (tree->leaves = 1; tree->leaves < count;)
        tree->leaves *= 2;
    tree->bounds = calloc(2 * tree->leaves, rank * sizeof *tree->bounds);
    tree->numbers = calloc(count, sizeof *tree->numbers);
    if (!tree->bounds || !tree->numbers || !order_leaves(tree, boxes, count))
        return false;

    for (size_t i = 0; i < tree->leaves; i++)
        for (uint32_t axis = 0; axis < rank; axis++)
            bounds_of(tree, tree->leaves + i)[axis] =
                i < count ? boxes[tree->numbers[i] * rank + axis] : (box_side){UINT64_MAX, 0};
    for (size_t node = tree->leaves - 1; node > 0; node--) {
        const box_side *left = bounds_of(tree, 2 * node), *right = left + rank;
        for (uint32_t axis = 0; axis < rank; axis++)
            bounds_of(tree, node)[axis] = (box_side){min_u64(left[axis].start, right[axis].start),
                                                     max_u64(left[axis].end, right[axis].end)};
    }
    return true;
}

static bool collect(const box_tree *tree, size_t node, const tenlode_range *slice, buffer *found)
{
    const box_side *sides = bounds_of(tree, node);
    for (uint32_t axis = 0; axis < tree->rank; axis++) {
        const tenlode_range range = slice[axis];
        if (sides[axis].end <= range.start ||
            sides[axis].start > range.start + (range.count - 1) * range.step)
            return true;
    }
    if (node >= tree->leaves)
        return buffer_append(found, &tree->numbers[node - tree->leaves], sizeof(size_t));
    return collect(tree, 2 * node, slice, found) && collect(tree, 2 * node + 1, slice, found);
}

static int compare_numbers(const void *a, const void *b)
{
    const size_t first = *(const size_t *)a, second = *(const size_t *)b;
    return (first > second) - (first < second);
}

bool box_tree_find(const box_tree *tree, const tenlode_range *slice, buffer *found)
{
    found->size = 0;
    if (tree->leaves && !collect(tree, 1, slice, found))
        return false;
    if (found->size > sizeof(size_t))
        qsort(found->bytes, found->size / sizeof(size_t), sizeof(size_t), compare_numbers);
    return true;
}

void box_tree_free(box_tree *tree)
{
    free(tree->bounds);
    free(tree->numbers);
    *tree = (box_tree){0};
}
