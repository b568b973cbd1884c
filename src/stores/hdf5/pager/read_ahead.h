/* Tells from the blocks that a reader has missed which parts of the file it is going through. */
#ifndef TENLODE_STORES_HDF5_PAGER_READ_AHEAD_H
#define TENLODE_STORES_HDF5_PAGER_READ_AHEAD_H

#include <stdint.h>

#define REGION_BLOCKS 128

/* So few that reads at random in a large file do not add up. */
#define RECENT_REGIONS 8

/* All zeros is a fresh one. */
typedef struct read_ahead {
    struct region {
        uint64_t number;
        uint32_t misses;
    } recent[RECENT_REGIONS]; /* the latest first */
} read_ahead;

/*
 * Notes a miss, and gives the count for its region. A region that follows one with `many` has that
 * many at its second miss.
 */
static inline uint32_t read_ahead_note(read_ahead *r, uint64_t block, uint32_t many)
{
    struct region own = {block / REGION_BLOCKS, 0};
    unsigned place = 0;

    for (; place < RECENT_REGIONS; place++) {
        const struct region *other = &r->recent[place];
        if (other->number == own.number) {
            own = *other;
            break;
        }
        if (other->number + 1 == own.number && other->misses >= many)
            own.misses = many - 2;
    }
    for (place -= place == RECENT_REGIONS; place > 0; place--)
        r->recent[place] = r->recent[place - 1];
    own.misses += own.misses < UINT32_MAX;
    r->recent[0] = own;
    return own.misses;
}

#endif
