/* Pairs the elements of two regions by their row-major order, as a virtual tensor does. */
#ifndef TENLODE_STORES_REGION_PAIRS_H
#define TENLODE_STORES_REGION_PAIRS_H

#include "base/buffer.h"
#include "stores/region.h"

/* `count` indices on an axis: number k is start + k / block * stride + k % block * step. */
typedef struct stripe {
    uint64_t start, step, block, stride, count;
} stripe;

/* An unlimited span is cut to `unlimited_count` indices. */
stripe stripe_of(const tenlode_span *span, uint64_t unlimited_count);

/* How many indices of an unlimited span are below `extent`. */
uint64_t span_count_below(const tenlode_span *span, uint64_t extent);

/* The index after the last, or 0 if it is empty. False on overflow. */
bool stripe_end(const stripe *s, uint64_t *end);

/* A region in which the element of any number is found at once. */
typedef struct numbered_region {
    uint32_t rank; /* at least 1: a scalar counts as one element on one axis */
    uint64_t total;
    uint64_t shape[TENLODE_MAX_RANK];
    stripe axes[TENLODE_MAX_RANK]; /* of one slab; else the box around all of them */
    buffer runs;                   /* of several slabs; else empty */
} numbered_region;

/*
 * `region` has no points, and lies within the shape, but for an unlimited span. Release *out with
 * numbered_region_free(), also after a failure.
 */
TENLODE_NODISCARD tenlode_status region_number(const tenlode_region *region, uint32_t rank,
                                               const uint64_t *shape, uint64_t unlimited_count,
                                               numbered_region *out, tenlode_error *err);
void numbered_region_free(numbered_region *region);

/* False if the region has no element in the slice. True may be wrong for several slabs. */
bool region_meets(const numbered_region *region, const tenlode_range *slice);

/* The box of step 1 around a region that is not empty. */
void region_bounds(const numbered_region *region, tenlode_range *box);

/* Whether both are one slab of the same shape, but for axes of one index. */
bool regions_are_alike(const numbered_region *a, const numbered_region *b);

/*
 * `from` is a slice of the source, and `to` one of as many elements in the dense result, whose
 * shape is the counts of the slice that was asked for.
 */
typedef tenlode_status pair_visitor(void *context, const tenlode_range *from,
                                    const tenlode_range *to, tenlode_error *err);

/* Visits the elements of `target` that are in `slice`, in few parts. The totals must be equal. */
TENLODE_NODISCARD tenlode_status regions_pair(const numbered_region *source,
                                              const numbered_region *target,
                                              const tenlode_range *slice, pair_visitor *visit,
                                              void *context, tenlode_error *err);

#endif
