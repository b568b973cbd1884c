#include "tally.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/checked.h"
#include "base/dtype.h"
#include "base/parallel.h"

enum { EXCERPT_SIZE = 40, EXCERPT_LEAD = 12 };

bool fits_float32(tenlode_dtype dtype)
{
    return dtype == TENLODE_F32 || tenlode_dtype_size(dtype) <= 2;
}

void tally_begin(tally *t, const tenlode_diff_options *options, const tenlode_dtype dtypes[2],
                 uint32_t rank, const uint64_t *shape)
{
    t->options = options;
    t->dtypes[0] = dtypes[0];
    t->dtypes[1] = dtypes[1];
    t->rank = rank;
    t->shape = shape;
    t->items = 1;
    t->rows = NULL;
    t->scalings = NULL;
    t->differing = t->lone_nans = 0;
    t->sums = (sums){0};
}

static bool is_scaled(const tally *t, int side)
{
    return t->scalings && t->scalings[side].channels;
}

tenlode_dtype tally_real_dtype(const tally *t, int side)
{
    return is_scaled(t, side) ? t->scalings[side].real : t->dtypes[side];
}

static uint64_t whole_index(const tally *t, const block_pair *block, uint64_t index)
{
    return block_index(block, t->shape, index / t->items) * t->items + index % t->items;
}

static const void *element_at(const tally *t, const block_pair *block, int side, uint64_t index)
{
    return (const char *)block->elements[side] + index * tenlode_dtype_size(t->dtypes[side]);
}

static uint64_t weight_of(const block_pair *block)
{
    return block->is_uniform ? block->count : 1;
}

/* Counts a differing element, and returns whether it is the worst so far. */
static bool note_differing(tally *t, const block_pair *block, uint64_t index, double error)
{
    const bool is_first = t->differing == 0;
    t->differing += weight_of(block);
    if (!is_first && (error < t->worst_error || (isnan(t->worst_error) && !isnan(error))))
        return false;
    const bool is_tie = !is_first && (error == t->worst_error || isnan(t->worst_error));
    const uint64_t whole = whole_index(t, block, index);
    if (is_tie && whole > t->worst_index)
        return false;
    t->worst_error = error;
    t->worst_index = whole;
    return true;
}

/* Quotes both strings, from a little before where they part. */
static void keep_excerpts(tally *t, const tenlode_text *a, const tenlode_text *b)
{
    size_t start = 0;
    while (start < a->size && start < b->size && a->bytes[start] == b->bytes[start])
        start++;
    start = start < EXCERPT_SIZE ? 0 : start - EXCERPT_LEAD;
    for (int side = 0; side < 2; side++) {
        const tenlode_text *text = side ? b : a;
        const size_t size =
            strnlen(text->bytes + start, (size_t)min_u64(text->size - start, EXCERPT_SIZE));
        snprintf(t->worst_texts[side], TENLODE_NUMBER_TEXT_SIZE, "\"%s%.*s%s\"", start ? "..." : "",
                 (int)size, text->bytes + start, start + size < text->size ? "..." : "");
    }
}

void tally_add_unlike(tally *t, const block_pair *block, uint64_t index, const char *a,
                      const char *b)
{
    if (!note_differing(t, block, index, NAN))
        return;
    snprintf(t->worst_texts[0], TENLODE_NUMBER_TEXT_SIZE, "%s", a);
    snprintf(t->worst_texts[1], TENLODE_NUMBER_TEXT_SIZE, "%s", b);
}

static void add_strings(tally *t, const block_pair *block, uint64_t count)
{
    const tenlode_text *a = block->elements[0];
    const tenlode_text *b = block->elements[1];
    for (uint64_t i = 0; i < count; i++)
        if ((a[i].size != b[i].size || memcmp(a[i].bytes, b[i].bytes, (size_t)a[i].size) != 0) &&
            note_differing(t, block, i, NAN))
            keep_excerpts(t, &a[i], &b[i]);
}

#define ERROR_BETWEEN(a, b, magnitude)                                                             \
    ((a) == (b) || (isnan(a) && isnan(b)) ? 0 : magnitude((a) - (b)))

VECTORISED static void subtract(batch *part)
{
    for (size_t i = 0; i < part->count; i++)
        part->errors[i] = ERROR_BETWEEN(part->values[0][i], part->values[1][i], fabs);
}

/* Replaces the errors between types that a double does not hold. */
static void subtract_exactly(batch *part, tenlode_dtype dtype, const void *a, const void *b)
{
    const uint64_t bias = dtype == TENLODE_I64 ? UINT64_C(1) << 63 : 0;
    for (size_t i = 0; i < part->count; i++) {
        if (dtype == TENLODE_LONG_DOUBLE) {
            const long double error =
                ERROR_BETWEEN(((const long double *)a)[i], ((const long double *)b)[i], fabsl);
            part->errors[i] = error > 0 && error < DBL_TRUE_MIN ? DBL_TRUE_MIN : (double)error;
        } else {
            const uint64_t x = ((const uint64_t *)a)[i] ^ bias;
            const uint64_t y = ((const uint64_t *)b)[i] ^ bias;
            part->errors[i] = (double)(max_u64(x, y) - min_u64(x, y));
        }
    }
}

static double part_at(const void *elements, tenlode_dtype dtype, size_t index)
{
    return dtype == TENLODE_C64 ? ((const float *)elements)[index]
                                : ((const double *)elements)[index];
}

/* A complex number's value is its modulus. */
static void subtract_complex(batch *part, tenlode_dtype dtype, const void *a, const void *b)
{
    for (size_t i = 0; i < part->count; i++) {
        const double x[] = {part_at(a, dtype, 2 * i), part_at(a, dtype, 2 * i + 1)};
        const double y[] = {part_at(b, dtype, 2 * i), part_at(b, dtype, 2 * i + 1)};
        part->values[0][i] = hypot(x[0], x[1]);
        part->errors[i] = hypot(ERROR_BETWEEN(x[0], y[0], fabs), ERROR_BETWEEN(x[1], y[1], fabs));
    }
}

static void fill_batch(const tally *t, const block_pair *block, batch *part)
{
    const tenlode_dtype dtype = t->dtypes[0];
    const void *elements[] = {element_at(t, block, 0, part->first),
                              element_at(t, block, 1, part->first)};
    if (dtype_is_complex(dtype)) {
        subtract_complex(part, dtype, elements[0], elements[1]);
        return;
    }
    /* Every real number saturates to a double. */
    for (int side = 0; side < 2; side++) {
        (void)!tenlode_cast(t->dtypes[side], elements[side], TENLODE_F64, part->values[side],
                            part->count, TENLODE_CAST_SATURATE, NULL);
        if (is_scaled(t, side))
            scaling_apply(&t->scalings[side], block, t->shape, part, side);
    }
    if (dtype == t->dtypes[1] && !t->scalings &&
        (dtype == TENLODE_I64 || dtype == TENLODE_U64 || dtype == TENLODE_LONG_DOUBLE))
        subtract_exactly(part, dtype, elements[0], elements[1]);
    else
        subtract(part);
}

static bool is_tolerated(const tally *t, double error, double reference)
{
    const tenlode_diff_options *options = t->options;
    const double bound = options->atol + (options->rtol > 0 ? options->rtol * fabs(reference) : 0);
    if (!(options->flags & TENLODE_DIFF_EXCLUSIVE))
        return error <= bound && isfinite(error);
    /* i5diff works in float32. */
    return t->dtypes[0] == TENLODE_F32 ? (float)error < (float)bound : error < bound;
}

/* Counts the errors past the tolerance, or gives SIZE_MAX if one may be the worst so far. */
VECTORISED static size_t count_milder(const batch *part, double atol, double rtol, double worst)
{
    size_t differing = 0;
    size_t milder = 0;
    for (size_t i = 0; i < part->count; i++) {
        const double error = part->errors[i];
        const double bound = atol + rtol * fabs(part->values[0][i]);
        differing += error > bound ? 1 : 0;
        milder += (error < worst ? 1 : 0) & (bound < INFINITY ? 1 : 0);
    }
    return milder == part->count ? differing : SIZE_MAX;
}

static void judge_batch(tally *t, const block_pair *block, const batch *part)
{
    const tenlode_diff_options *options = t->options;
    const size_t milder = t->differing && !(options->flags & TENLODE_DIFF_EXCLUSIVE)
                              ? count_milder(part, options->atol, options->rtol, t->worst_error)
                              : SIZE_MAX;
    if (milder != SIZE_MAX) {
        t->differing += milder * weight_of(block);
        return;
    }
    size_t worst = BATCH;
    for (size_t i = 0; i < part->count; i++) {
        const double error = part->errors[i];
        if (error == 0 || is_tolerated(t, error, part->values[0][i]))
            continue;
        t->lone_nans += isnan(error) ? weight_of(block) : 0;
        worst = note_differing(t, block, part->first + i, error) ? i : worst;
    }
    for (int side = 0; worst < BATCH && side < 2; side++) {
        const tenlode_dtype dtype = tally_real_dtype(t, side);
        const void *element = element_at(t, block, side, part->first + worst);
        float narrow;
        if (is_scaled(t, side) && dtype == TENLODE_F32) {
            narrow = (float)part->values[side][worst];
            element = &narrow;
        } else if (is_scaled(t, side)) {
            element = &part->values[side][worst];
        }
        tenlode_number_text(dtype, element, t->worst_texts[side]);
    }
}

/* Side by side, so that a vector instruction can add to all. */
typedef struct lane_sums {
    double absolute[LANES], relative[LANES], squared[LANES], aa[LANES], ab[LANES], bb[LANES];
} lane_sums;

static inline void add_to_lane(lane_sums *s, size_t lane, double a, double b, double error)
{
    s->absolute[lane] += error;
    s->squared[lane] += error * error;
    s->relative[lane] += error / fabs(a);
    s->aa[lane] += a * a;
    s->ab[lane] += a * b;
    s->bb[lane] += b * b;
}

VECTORISED static void sum_finite(const batch *part, lane_sums *out)
{
    lane_sums s = {0};
    size_t i = 0;
    for (; i + LANES <= part->count; i += LANES)
        FOR_EACH_LANE (lane)
            add_to_lane(&s, lane, part->values[0][i + lane], part->values[1][i + lane],
                        part->errors[i + lane]);
    *out = s;
    for (; i < part->count; i++)
        add_to_lane(out, 0, part->values[0][i], part->values[1][i], part->errors[i]);
}

static double total_of(const double lanes[LANES])
{
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
}

static void sum_batch(sums *total, const batch *part, double weight)
{
    lane_sums s;
    sum_finite(part, &s);
    /* NaN against NaN, and an infinity against itself, add nothing. */
    if (!isfinite(total_of(s.aa))) {
        s = (lane_sums){0};
        for (size_t i = 0; i < part->count; i++)
            if (isfinite(part->values[0][i]) || part->errors[i] != 0)
                add_to_lane(&s, 0, part->values[0][i], part->values[1][i], part->errors[i]);
    }
    total->absolute += total_of(s.absolute) * weight;
    total->relative += total_of(s.relative) * weight;
    total->squared += total_of(s.squared) * weight;
    total->aa += total_of(s.aa) * weight;
    total->ab += total_of(s.ab) * weight;
    total->bb += total_of(s.bb) * weight;
}

static void add_numbers(tally *t, const block_pair *block, uint64_t count)
{
    const size_t size = tenlode_dtype_size(t->dtypes[0]);
    const size_t step = t->rows ? rows_batch_size(t->rows, block) : BATCH;
    batch part;
    for (part.first = 0; part.first < count; part.first += step) {
        part.count = (size_t)min_u64(count - part.first, step);
        const bool is_same = t->dtypes[0] == t->dtypes[1] && !t->scalings &&
                             memcmp(element_at(t, block, 0, part.first),
                                    element_at(t, block, 1, part.first), part.count * size) == 0;
        if (is_same && !t->rows)
            continue;
        fill_batch(t, block, &part);
        if (!is_same)
            judge_batch(t, block, &part);
        if (t->rows) {
            sum_batch(&t->sums, &part, (double)weight_of(block));
            rows_add(t->rows, block, &part);
        }
    }
}

void tally_add(tally *t, const block_pair *block)
{
    const uint64_t count = (block->is_uniform ? 1 : block->count) * t->items;
    if (t->dtypes[0] == TENLODE_STRING)
        add_strings(t, block, count);
    else
        add_numbers(t, block, count);
}
