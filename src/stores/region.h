/* Regions, as descriptions of some elements of a tensor. */
#ifndef TENLODE_STORES_REGION_H
#define TENLODE_STORES_REGION_H

#include <stdbool.h>

#include "base/arena.h"
#include "tenlode/types.h"

/*
 * TENLODE_ERR_ARGUMENT, with the cause, unless the region is well formed and lies within the shape.
 * A NULL `shape` has no end. If `may_be_unlimited`, one axis of a single slab may go on for ever,
 * and that axis is not held against the shape.
 */
TENLODE_NODISCARD tenlode_status region_check(const tenlode_region *region, uint32_t rank,
                                              const uint64_t *shape, bool may_be_unlimited,
                                              tenlode_error *err);

static inline bool span_is_unlimited(const tenlode_span *span)
{
    return span->count == TENLODE_UNLIMITED || span->block == TENLODE_UNLIMITED;
}

/* The index after the last of a span that is checked and neither empty nor unlimited. */
static inline uint64_t span_end(const tenlode_span *span)
{
    return span->start + (span->count - 1) * span->stride + span->block;
}

/* The axis on which a checked region goes on for ever, or -1. */
int region_unlimited_axis(const tenlode_region *region);

/* Gives `region` lists of its own, in `memory`. False when memory runs out. */
bool region_keep(tenlode_region *region, arena *memory);

/* Bytes of the lists of a region. */
static inline size_t region_list_bytes(const tenlode_region *region)
{
    const size_t each = region->kind == TENLODE_REGION_POINTS  ? sizeof *region->points
                        : region->kind == TENLODE_REGION_SLABS ? sizeof *region->spans
                                                               : 0;
    return (size_t)region->count * region->rank * each;
}

/* Enough for a copy of a region and its lists, wherever it starts. */
static inline size_t region_bytes(const tenlode_region *region)
{
    return sizeof *region + region_list_bytes(region) + 2 * _Alignof(max_align_t);
}

#endif
