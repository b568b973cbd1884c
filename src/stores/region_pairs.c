#include "stores/region_pairs.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"

/* ---- One axis -------------------------------------------------------------------------------- */

static stripe evenly(uint64_t start, uint64_t step, uint64_t count)
{
    return (stripe){start, step, max_u64(count, 1), 0, count};
}

static bool is_even(const stripe *s)
{
    return s->count <= s->block;
}

stripe stripe_of(const tenlode_span *span, uint64_t unlimited_count)
{
    const uint64_t count = span->block == 0 || span->count == 0 ? 0
                           : span_is_unlimited(span)            ? unlimited_count
                                                                : span->count * span->block;
    if (count <= span->block || span->stride == span->block)
        return evenly(span->start, 1, count);
    if (span->block == 1)
        return evenly(span->start, span->stride, count);
    return (stripe){span->start, 1, span->block, span->stride, count};
}

uint64_t span_count_below(const tenlode_span *span, uint64_t extent)
{
    if (extent <= span->start)
        return 0;
    const uint64_t room = extent - span->start;
    if (span->block == TENLODE_UNLIMITED)
        return room;
    return room / span->stride * span->block + min_u64(room % span->stride, span->block);
}

bool stripe_end(const stripe *s, uint64_t *end)
{
    uint64_t inside;
    *end = 0;
    return s->count == 0 || (checked_mul((s->count - 1) / s->block, s->stride, end) &&
                             checked_mul((s->count - 1) % s->block, s->step, &inside) &&
                             checked_add(*end, inside, end) && checked_add(*end, s->start, end) &&
                             checked_add(*end, 1, end));
}

static uint64_t stripe_index(const stripe *s, uint64_t number)
{
    return s->start + number / s->block * s->stride + number % s->block * s->step;
}

/* The indices of as many of `numbers`, from the first, as lie evenly. */
static tenlode_range stripe_indices(const stripe *s, tenlode_range numbers)
{
    const uint64_t left = min_u64(s->block - numbers.start % s->block, s->count - numbers.start);
    const uint64_t count = min_u64(numbers.count, (left - 1) / numbers.step + 1);
    return (tenlode_range){stripe_index(s, numbers.start), count,
                           count > 1 ? numbers.step * s->step : 1};
}

/* Indices that a stripe and a range share, by their numbers in each. */
typedef struct overlap {
    tenlode_range in_stripe, in_range;
} overlap;

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* Finds the next overlap from number *next of the range on, and moves that past it. */
static bool next_overlap(const stripe *s, tenlode_range range, uint64_t *next, overlap *out)
{
    while (*next < range.count) {
        const uint64_t index = range.start + *next * range.step;
        const uint64_t offset = index > s->start ? index - s->start : 0;
        const uint64_t number =
            is_even(s) ? ceil_div(offset, s->step)
                       : offset / s->stride * s->block + min_u64(offset % s->stride, s->block);
        if (number >= s->count)
            return false;
        if (stripe_index(s, number) != index) {
            *next = ceil_div(stripe_index(s, number) - range.start, range.step);
            continue;
        }
        const uint64_t divisor = common_divisor(range.step, s->step), step = s->step / divisor;
        out->in_stripe =
            (tenlode_range){number, (range.count - 1 - *next) / step + 1, range.step / divisor};
        out->in_stripe.count = stripe_indices(s, out->in_stripe).count;
        out->in_range = (tenlode_range){*next, out->in_stripe.count, step};
        *next = is_even(s) ? range.count : *next + out->in_range.count;
        return true;
    }
    return false;
}

static void overlap_advance(overlap *o, uint64_t count)
{
    o->in_stripe.start += count * o->in_stripe.step;
    o->in_range.start += count * o->in_range.step;
    o->in_range.count = o->in_stripe.count -= count;
}

/* ---- Numbering ------------------------------------------------------------------------------- */

/* Neighbours along the last axis. */
typedef struct run {
    uint64_t position; /* of the first in the tensor, row-major */
    uint64_t count;
    uint64_t number; /* of the first in the region */
} run;

static tenlode_status add_runs(numbered_region *r, const tenlode_span *slab, uint32_t axis,
                               uint64_t position, tenlode_error *err)
{
    const stripe s = stripe_of(&slab[axis], 0);
    const bool is_last = axis + 1 == r->rank;
    const uint64_t count = is_last && s.step == 1 ? s.block : 1;
    for (uint64_t number = 0; number < s.count; number += count) {
        const run added = {position * r->shape[axis] + stripe_index(&s, number), count, 0};
        if (!is_last)
            TRY(add_runs(r, slab, axis + 1, added.position, err));
        else if (r->runs.size / sizeof added == TENLODE_MAX_MAPPED_RUNS)
            return error_set(err, TENLODE_ERR_LIMIT,
                             "an irregular region has more than %" PRIu64 " rows",
                             TENLODE_MAX_MAPPED_RUNS);
        else if (!buffer_append(&r->runs, &added, sizeof added))
            return error_memory(err);
    }
    return TENLODE_OK;
}

static int compare_runs(const void *a, const void *b)
{
    const uint64_t first = ((const run *)a)->position, second = ((const run *)b)->position;
    return (first > second) - (first < second);
}

static tenlode_status number_slabs(const tenlode_region *region, numbered_region *r,
                                   tenlode_error *err)
{
    for (uint64_t i = 0; i < region->count; i++) {
        const tenlode_span *slab = &region->spans[i * r->rank];
        bool is_empty = false;
        for (uint32_t axis = 0; axis < r->rank; axis++)
            is_empty |= slab[axis].count == 0 || slab[axis].block == 0;
        for (uint32_t axis = 0; !is_empty && axis < r->rank; axis++) {
            stripe *box = &r->axes[axis];
            const uint64_t start =
                r->runs.size ? min_u64(box->start, slab[axis].start) : slab[axis].start;
            const uint64_t end =
                max_u64(r->runs.size ? box->start + box->count : 0, span_end(&slab[axis]));
            *box = evenly(start, 1, end - start);
        }
        if (!is_empty)
            TRY(add_runs(r, slab, 0, 0, err));
    }
    run *runs = (run *)r->runs.bytes;
    const size_t count = r->runs.size / sizeof *runs;
    if (count)
        qsort(runs, count, sizeof *runs, compare_runs);
    for (size_t i = 0; i < count; r->total += runs[i++].count) {
        if (i && runs[i].position < runs[i - 1].position + runs[i - 1].count)
            return error_set(err, TENLODE_ERR_ARGUMENT, "the slabs of the region overlap");
        runs[i].number = r->total;
    }
    return TENLODE_OK;
}

tenlode_status region_number(const tenlode_region *region, uint32_t rank, const uint64_t *shape,
                             uint64_t unlimited_count, numbered_region *out, tenlode_error *err)
{
    const bool is_all = region->kind == TENLODE_REGION_ALL;
    const bool has_slabs = region->kind == TENLODE_REGION_SLABS && region->count;
    uint64_t counts[TENLODE_MAX_RANK];
    out->rank = rank ? rank : 1;
    out->total = 0;
    out->runs = (buffer){0};
    for (uint32_t axis = 0; axis < out->rank; axis++) {
        out->shape[axis] = rank ? shape[axis] : 1;
        out->axes[axis] = has_slabs ? stripe_of(&region->spans[axis], unlimited_count)
                                    : evenly(0, 1, is_all ? out->shape[axis] : 0);
        counts[axis] = out->axes[axis].count;
    }
    if (has_slabs && region->count > 1)
        return number_slabs(region, out, err);
    if (!checked_count(out->rank, counts, &out->total))
        return error_set(err, TENLODE_ERR_LIMIT, "the region has more than 2^64 elements");
    return TENLODE_OK;
}

void numbered_region_free(numbered_region *region)
{
    buffer_free(&region->runs);
}

bool region_meets(const numbered_region *region, const tenlode_range *slice)
{
    overlap ignored;
    for (uint32_t axis = 0; region->total && axis < region->rank; axis++)
        if (!next_overlap(&region->axes[axis], slice[axis], &(uint64_t){0}, &ignored))
            return false;
    return region->total > 0;
}

void region_bounds(const numbered_region *region, tenlode_range *box)
{
    for (uint32_t axis = 0; axis < region->rank; axis++) {
        const stripe *s = &region->axes[axis];
        box[axis] = (tenlode_range){s->start, stripe_index(s, s->count - 1) + 1 - s->start, 1};
    }
}

/* The first axis from `axis` on that has several indices, or the rank. */
static uint32_t next_long_axis(const numbered_region *region, uint32_t axis)
{
    while (axis < region->rank && region->axes[axis].count == 1)
        axis++;
    return axis;
}

bool regions_are_alike(const numbered_region *a, const numbered_region *b)
{
    uint32_t i = next_long_axis(a, 0), k = next_long_axis(b, 0);
    while (i < a->rank && k < b->rank && a->axes[i].count == b->axes[k].count) {
        i = next_long_axis(a, i + 1);
        k = next_long_axis(b, k + 1);
    }
    return i == a->rank && k == b->rank && !a->runs.size && !b->runs.size;
}

/* ---- Pairing --------------------------------------------------------------------------------- */

typedef struct pairing {
    const numbered_region *source;
    const stripe *target;
    uint32_t rank; /* of the target */
    const tenlode_range *slice;
    uint64_t first_number; /* of `target`, if that is one run of many */
    pair_visitor *visit;
    void *context;
    tenlode_range from[TENLODE_MAX_RANK], to[TENLODE_MAX_RANK];
} pairing;

/* Alike regions pair axis by axis, so that a part is a whole box. */
static tenlode_status pair_boxes(pairing *p, uint32_t axis, uint32_t source_axis,
                                 tenlode_error *err)
{
    if (axis == p->rank)
        return p->visit(p->context, p->from, p->to, err);
    const bool is_long = p->target[axis].count > 1;
    source_axis = next_long_axis(p->source, source_axis);
    overlap o;
    for (uint64_t next = 0; next_overlap(&p->target[axis], p->slice[axis], &next, &o);) {
        for (; o.in_range.count; overlap_advance(&o, p->to[axis].count)) {
            p->to[axis] = o.in_range;
            if (is_long) {
                p->from[source_axis] = stripe_indices(&p->source->axes[source_axis], o.in_stripe);
                p->to[axis].count = p->from[source_axis].count;
            }
            TRY(pair_boxes(p, axis + 1, source_axis + is_long, err));
        }
    }
    return TENLODE_OK;
}

static void axes_of_run(const numbered_region *region, const run *r, stripe *axes)
{
    uint64_t position = r->position;
    for (uint32_t axis = region->rank; axis-- > 0; position /= region->shape[axis])
        axes[axis] =
            evenly(position % region->shape[axis], 1, axis + 1 == region->rank ? r->count : 1);
}

/* The slice that holds as many elements of these numbers, from the first, as lie in one row. */
static uint64_t locate(const numbered_region *region, tenlode_range numbers, tenlode_range *slice)
{
    stripe of_run[TENLODE_MAX_RANK];
    const stripe *axes = region->runs.size ? of_run : region->axes;
    if (region->runs.size) {
        const run *runs = (const run *)region->runs.bytes;
        size_t low = 0;
        for (size_t high = region->runs.size / sizeof *runs; high - low > 1;) {
            const size_t middle = low + (high - low) / 2;
            *(runs[middle].number <= numbers.start ? &low : &high) = middle;
        }
        axes_of_run(region, &runs[low], of_run);
        numbers.start -= runs[low].number;
    }
    uint64_t rest = numbers.start, count = 1;
    for (uint32_t axis = region->rank; axis-- > 0; rest /= axes[axis].count) {
        numbers.start = rest % axes[axis].count;
        slice[axis] = stripe_indices(&axes[axis], numbers);
        count *= slice[axis].count;
        if (axes[axis].count > 1)
            numbers.count = 1;
    }
    return count;
}

/* Any others pair row by row. `number` counts the target's indices on the axes so far. */
static tenlode_status pair_rows(pairing *p, uint32_t axis, uint64_t number, tenlode_error *err)
{
    overlap o;
    for (uint64_t next = 0; next_overlap(&p->target[axis], p->slice[axis], &next, &o);) {
        for (; o.in_range.count; overlap_advance(&o, p->to[axis].count)) {
            tenlode_range numbers = o.in_stripe;
            numbers.start += number * p->target[axis].count;
            p->to[axis] = o.in_range;
            if (axis + 1 < p->rank) {
                p->to[axis].count = 1;
                TRY(pair_rows(p, axis + 1, numbers.start, err));
                continue;
            }
            numbers.start += p->first_number;
            p->to[axis].count = locate(p->source, numbers, p->from);
            TRY(p->visit(p->context, p->from, p->to, err));
        }
    }
    return TENLODE_OK;
}

tenlode_status regions_pair(const numbered_region *source, const numbered_region *target,
                            const tenlode_range *slice, pair_visitor *visit, void *context,
                            tenlode_error *err)
{
    pairing p = {source, target->axes, target->rank, slice, .visit = visit, .context = context};
    if (!region_meets(target, slice))
        return TENLODE_OK;
    if (regions_are_alike(source, target)) {
        for (uint32_t axis = 0; axis < source->rank; axis++)
            p.from[axis] = (tenlode_range){source->axes[axis].start, 1, 1};
        return pair_boxes(&p, 0, 0, err);
    }
    if (!target->runs.size)
        return pair_rows(&p, 0, 0, err);

    stripe of_run[TENLODE_MAX_RANK];
    memcpy(of_run, target->axes, sizeof of_run);
    const run *runs = (const run *)target->runs.bytes;
    p.target = of_run;
    for (size_t i = 0; i < target->runs.size / sizeof *runs; i++) {
        axes_of_run(target, &runs[i], of_run);
        p.first_number = runs[i].number;
        TRY(pair_rows(&p, 0, 0, err));
    }
    return TENLODE_OK;
}
