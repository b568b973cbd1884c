/* Tells from the blocks that a reader has missed whether it is going through the file. */
#ifndef TENLODE_STORES_HDF5_PAGER_READ_AHEAD_H
#define TENLODE_STORES_HDF5_PAGER_READ_AHEAD_H

#include "base/checked.h"

/* All zeros is a fresh one. */
typedef struct read_ahead {
    uint64_t front;  /* the block after those that were read in this direction */
    uint64_t hinted; /* the system has heard of the blocks before this one */
    uint32_t streak;
} read_ahead;

/*
 * Notes a miss, and gives the number of blocks from it on that are worth reading: 1 at first, then
 * more and more. Writers fill the gaps that they left, so a look back does not end a streak.
 */
static inline uint32_t read_ahead_note(read_ahead *r, uint64_t block)
{
    enum { BEHIND = 96, AHEAD = 8, SHORTEST_STREAK = 8, LONGEST_STREAK = 256 };

    if (block + BEHIND < r->front || block > r->front + AHEAD) {
        r->streak /= 2;
        if (r->streak < SHORTEST_STREAK)
            *r = (read_ahead){.front = block + 1};
        return 1;
    }
    if (block < r->front)
        return 1;
    r->front = block + 1;
    r->streak += r->streak < LONGEST_STREAK;
    return r->streak < SHORTEST_STREAK ? 1 : r->streak;
}

#endif
