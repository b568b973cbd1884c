/*
 * The grain of a value is the smallest box that its storage gives at full speed: a chunk that must
 * be decoded whole, or else a page of elements that lie next to each other.
 */
#ifndef TENLODE_API_BLOCKS_GRAIN_H
#define TENLODE_API_BLOCKS_GRAIN_H

#include "api/value.h"

typedef struct grain {
    bool favours_large_reads;
    uint64_t extent[TENLODE_MAX_RANK];
} grain;

/* The action that fills a grain, for a value that has elements. */
value_action value_grain;

#endif
