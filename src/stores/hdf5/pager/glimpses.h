/*
 * Short pieces of the last commit, for a writer that has just opened the file. Many make one small
 * change. A piece then serves all the reads of a structure, and the log's of its old bytes, at a
 * fraction of the cost of a block.
 */
#ifndef TENLODE_STORES_HDF5_PAGER_GLIMPSES_H
#define TENLODE_STORES_HDF5_PAGER_GLIMPSES_H

#include <stdbool.h>

#include "stores/hdf5/pager/medium.h"

#define MOST_GLIMPSES 24

typedef struct glimpse {
    uint64_t start, end;
    const uint8_t *bytes;
} glimpse;

/* All zeros is one that takes nothing. */
typedef struct glimpses {
    glimpse pieces[MOST_GLIMPSES];
    uint8_t *bytes;
    size_t used;
    uint32_t count;
    uint32_t uses_left;
} glimpses;

void glimpses_start(glimpses *g);

/*
 * Lends those of the medium's `committed` bytes. NULL if it is used up, they are too many, or they
 * cannot be read.
 */
const uint8_t *glimpses_take(glimpses *g, const medium *m, uint64_t committed, uint64_t offset,
                             uint64_t size);

/* False unless it has them all. It changes nothing, so threads may share it. */
bool glimpses_copy(const glimpses *g, uint64_t committed, uint64_t offset, void *dst, size_t size);

/* It must be freed once a commit has changed the medium. */
void glimpses_free(glimpses *g);

#endif
