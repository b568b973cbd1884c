/* A treap by offset, in which each node knows the largest run below it. Node 0 stands for none. */
#include "stores/hdf5/pager/free_space.h"

#include "base/checked.h"
#include "base/error.h"

typedef struct run_node {
    free_run run; /* of size 0 in a spare one */
    uint64_t largest;
    uint32_t child[2]; /* the first is the next, in a spare one */
} run_node;

static run_node *node_at(const free_space *space, uint32_t index)
{
    return (run_node *)space->nodes.bytes + index;
}

static uint64_t priority(uint32_t index)
{
    const uint64_t mixed = index * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

static uint32_t refresh(const free_space *space, uint32_t index)
{
    run_node *n = node_at(space, index);
    n->largest = max_u64(n->run.size, max_u64(node_at(space, n->child[0])->largest,
                                              node_at(space, n->child[1])->largest));
    return index;
}

static uint32_t insert(const free_space *space, uint32_t index, uint32_t added)
{
    if (!index)
        return added;
    run_node *n = node_at(space, index);
    const int side = node_at(space, added)->run.offset > n->run.offset;
    const uint32_t below = n->child[side] = insert(space, n->child[side], added);
    if (priority(below) < priority(index))
        return refresh(space, index);
    n->child[side] = node_at(space, below)->child[!side];
    node_at(space, below)->child[!side] = refresh(space, index);
    return refresh(space, below);
}

static uint32_t join(const free_space *space, uint32_t left, uint32_t right)
{
    if (!left || !right)
        return left | right;
    if (priority(left) > priority(right)) {
        node_at(space, left)->child[1] = join(space, node_at(space, left)->child[1], right);
        return refresh(space, left);
    }
    node_at(space, right)->child[0] = join(space, left, node_at(space, right)->child[0]);
    return refresh(space, right);
}

/* Replaces the run at `offset` with one that keeps the order. An empty one removes it. */
static uint32_t replace_below(free_space *space, uint32_t index, uint64_t offset, free_run run)
{
    run_node *n = node_at(space, index);
    if (n->run.offset != offset) {
        const int side = offset > n->run.offset;
        n->child[side] = replace_below(space, n->child[side], offset, run);
        return refresh(space, index);
    }
    space->total += run.size - n->run.size;
    n->run = run;
    if (run.size)
        return refresh(space, index);
    const uint32_t rest = join(space, n->child[0], n->child[1]);
    n->child[0] = space->spare;
    space->spare = index;
    return rest;
}

static void replace(free_space *space, uint64_t offset, free_run run)
{
    space->root = replace_below(space, space->root, offset, run);
}

/* The last run that starts before `offset`, and the first that does not; 0 if there is none. */
static void find_neighbours(const free_space *space, uint64_t offset, uint32_t near[2])
{
    near[0] = near[1] = 0;
    for (uint32_t index = space->root; index;) {
        const run_node *n = node_at(space, index);
        const bool is_before = n->run.offset < offset;
        near[!is_before] = index;
        index = n->child[is_before];
    }
}

static free_run run_at(const free_space *space, uint32_t index)
{
    return index ? node_at(space, index)->run : (free_run){0};
}

static void stop_growing(free_space *space, growing_run *growing)
{
    if (growing->has_grown) {
        const free_run run = run_at(space, growing->node);
        replace(space, run.offset, run);
    }
    *growing = (growing_run){0};
}

static void stop_all_growing(free_space *space)
{
    for (size_t i = 0; i < GROWING_RUNS; i++)
        stop_growing(space, &space->growing[i]);
}

static bool grow_in_place(free_space *space, free_run run, uint64_t end)
{
    for (size_t i = 0; i < GROWING_RUNS; i++) {
        growing_run *growing = &space->growing[i];
        if (!growing->node || run.offset + run.size >= min_u64(growing->limit, end))
            continue;
        free_run *known = &node_at(space, growing->node)->run;
        if (known->offset + known->size != run.offset)
            continue;
        known->size += run.size;
        space->total += run.size;
        growing->has_grown = true;
        return true;
    }
    return false;
}

/* For a run that comes between those two. */
static void note_newcomer(free_space *space, const uint32_t near[2])
{
    for (size_t i = 0; i < GROWING_RUNS; i++)
        if (space->growing[i].node == near[0] || space->growing[i].node == near[1])
            stop_growing(space, &space->growing[i]);
}

static tenlode_status add_node(free_space *space, free_run run, tenlode_error *err)
{
    static const run_node none;
    uint32_t index = space->spare;

    if (index) {
        space->spare = node_at(space, index)->child[0];
    } else {
        if ((!space->nodes.size && !buffer_append(&space->nodes, &none, sizeof none)) ||
            space->nodes.size / sizeof none == UINT32_MAX ||
            !buffer_extend(&space->nodes, sizeof none))
            return error_memory(err);
        index = (uint32_t)(space->nodes.size / sizeof none - 1);
    }
    *node_at(space, index) = (run_node){.run = run, .largest = run.size};
    space->root = insert(space, space->root, index);
    space->total += run.size;
    return TENLODE_OK;
}

tenlode_status free_space_add(free_space *space, free_run run, uint64_t *end, tenlode_error *err)
{
    uint32_t near[2];

    if (grow_in_place(space, run, *end))
        return TENLODE_OK;
    find_neighbours(space, run.offset, near);
    note_newcomer(space, near);
    const free_run before = run_at(space, near[0]), after = run_at(space, near[1]);
    uint64_t stop = run.offset + run.size;

    if (before.offset + before.size > run.offset || (after.size && after.offset < stop) ||
        stop > *end)
        return error_set(err, TENLODE_ERR_CORRUPT,
                         "two structures share the space at byte %" PRIu64, run.offset);
    const bool joins_before = before.size && before.offset + before.size == run.offset;
    const bool joins_after = after.size && after.offset == stop;
    const uint64_t start = joins_before ? before.offset : run.offset;

    stop += joins_after ? after.size : 0;
    const free_run whole = {start, stop == *end ? 0 : stop - start};
    if (stop == *end)
        *end = start;
    if (joins_after)
        replace(space, after.offset, joins_before ? (free_run){0} : whole);
    if (joins_before)
        replace(space, before.offset, whole);
    if (joins_before && !joins_after && whole.size) {
        growing_run *growing = &space->growing[space->next_growing++ % GROWING_RUNS];
        stop_growing(space, growing);
        *growing = (growing_run){near[0], false, after.size ? after.offset : UINT64_MAX};
    }
    return joins_before || joins_after || !whole.size ? TENLODE_OK : add_node(space, whole, err);
}

bool free_space_take(free_space *space, uint64_t size, uint64_t *offset)
{
    stop_all_growing(space);
    if (!space->root || node_at(space, space->root)->largest < size)
        return false;
    const run_node *n = node_at(space, space->root);
    for (;;) {
        const bool is_left = node_at(space, n->child[0])->largest >= size;
        if (!is_left && n->run.size >= size)
            break;
        n = node_at(space, n->child[!is_left]);
    }
    *offset = n->run.offset;
    replace(space, *offset, (free_run){*offset + size, n->run.size - size});
    return true;
}

bool free_space_take_at(free_space *space, uint64_t offset, uint64_t size)
{
    uint32_t near[2];

    stop_all_growing(space);
    find_neighbours(space, offset, near);
    const free_run run = run_at(space, near[1]);
    if (run.offset != offset || run.size < size)
        return false;
    replace(space, offset, (free_run){offset + size, run.size - size});
    return true;
}

bool free_space_list(const free_space *space, buffer *runs)
{
    for (uint32_t index = 1; index < space->nodes.size / sizeof(run_node); index++) {
        const free_run *run = &node_at(space, index)->run;
        if (run->size && !buffer_append(runs, run, sizeof *run))
            return false;
    }
    return true;
}

void free_space_free(free_space *space)
{
    buffer_free(&space->nodes);
    *space = (free_space){0};
}
