#include "moments.h"

#include <math.h>

#include "base/checked.h"
#include "base/dtype.h"
#include "base/parallel.h"

/* Sums go in lanes, which a compiler may then run side by side. A batch stays in the L1 cache. */
enum { LANES = 8, BATCH = 2048 };

/* Between these, neither the squares of a batch nor their sum leave the range of a double. */
#define LEAST_PLAIN 0x1p-400
#define MOST_PLAIN 0x1p400

/* Of finite numbers. The mean is `centre` + `excess`, which keeps more digits than one number. */
typedef struct summary {
    uint64_t count;
    long double least, most, centre, excess, squares;
} summary;

static void merge(moments *m, summary part, uint64_t weight)
{
    if (!m->finite) {
        m->origin = part.centre;
        m->least = part.least;
        m->most = part.most;
    }
    const long double before = (long double)m->finite;
    const long double added = (long double)(part.count * weight);
    const long double gap = (part.centre - m->origin) + part.excess - m->mean;
    const long double share = added / (before + added);
    m->finite += part.count * weight;
    m->mean += gap * share;
    m->squares += part.squares * (long double)weight + gap * gap * before * share;
    m->least = part.least < m->least ? part.least : m->least;
    m->most = part.most > m->most ? part.most : m->most;
}

typedef struct extremes {
    double least, most, sum;
} extremes;

/* `values` is padded to whole lanes with copies of its first. */
VECTORISED static extremes find_extremes(const double *values, size_t count)
{
    double least[LANES], most[LANES], sum[LANES] = {0};
    for (size_t lane = 0; lane < LANES; lane++)
        least[lane] = most[lane] = values[0];
    for (size_t i = 0; i < count; i += LANES) {
#pragma GCC unroll 1
        for (size_t lane = 0; lane < LANES; lane++) {
            const double x = values[i + lane];
            least[lane] = x < least[lane] ? x : least[lane];
            most[lane] = x > most[lane] ? x : most[lane];
            sum[lane] += x - values[0];
        }
    }
    extremes all = {values[0], values[0], 0};
    for (size_t lane = 0; lane < LANES; lane++)
        all = (extremes){least[lane] < all.least ? least[lane] : all.least,
                         most[lane] > all.most ? most[lane] : all.most, all.sum + sum[lane]};
    return all;
}

/* `values` is padded to whole lanes with `centre`. */
VECTORISED static void sum_distances(const double *values, size_t count, double centre,
                                     double totals[2])
{
    double sum[LANES] = {0}, squares[LANES] = {0};
    for (size_t i = 0; i < count; i += LANES) {
#pragma GCC unroll 1
        for (size_t lane = 0; lane < LANES; lane++) {
            const double distance = values[i + lane] - centre;
            sum[lane] += distance;
            squares[lane] += distance * distance;
        }
    }
    totals[0] = totals[1] = 0;
    for (size_t lane = 0; lane < LANES; lane++) {
        totals[0] += sum[lane];
        totals[1] += squares[lane];
    }
}

static void pad(double *values, size_t count, double with)
{
    for (size_t i = count; i % LANES; i++)
        values[i] = with;
}

/* False, with nothing done, if doubles do not suffice. The values count from `base`. */
static bool add_doubles(moments *m, double *values, size_t count, long double base, uint64_t weight)
{
    pad(values, count, values[0]);
    const extremes found = find_extremes(values, count);
    const double largest = fmax(fabs(found.least), fabs(found.most));
    if (!isfinite(found.sum) || largest > MOST_PLAIN || (largest > 0 && largest < LEAST_PLAIN))
        return false;
    const double centre = values[0] + found.sum / (double)count;
    double totals[2];
    pad(values, count, centre);
    sum_distances(values, count, centre, totals);
    const double excess = totals[0] / (double)count;
    merge(m,
          (summary){count, base + found.least, base + found.most, base != 0 ? base : centre,
                    base != 0 ? (long double)centre + excess : excess,
                    fmax(totals[1] - totals[0] * excess, 0)},
          weight);
    return true;
}

/* The slow way, for what a double cannot square or hold. */
static void add_long_doubles(moments *m, const void *elements, size_t count, uint64_t weight)
{
    const size_t size = tenlode_dtype_size(m->dtype);
    long double values[BATCH / LANES];
    for (size_t first = 0; first < count; first += COUNT_OF(values)) {
        const size_t some = (size_t)min_u64(count - first, COUNT_OF(values));
        (void)!tenlode_cast(m->dtype, (const char *)elements + first * size, TENLODE_LONG_DOUBLE,
                            values, some, TENLODE_CAST_SATURATE, NULL);
        for (size_t i = 0; i < some; i++) {
            m->nan += isnan(values[i]) ? weight : 0;
            m->inf += isinf(values[i]) ? weight : 0;
            if (isfinite(values[i]))
                merge(m, (summary){1, values[i], values[i], values[i], 0, 0}, weight);
        }
    }
}

/* Takes out what is not finite, and returns how many are left. */
static size_t drop_specials(moments *m, double *values, size_t count, uint64_t weight)
{
    size_t kept = 0;
    size_t nan = 0;
    for (size_t i = 0; i < count; i++) {
        const double x = values[i];
        values[kept] = x;
        kept += isfinite(x) != 0;
        nan += isnan(x) != 0;
    }
    m->nan += nan * weight;
    m->inf += (count - kept - nan) * weight;
    return kept;
}

static void add_reals(moments *m, const void *elements, size_t count, uint64_t weight)
{
    double values[BATCH];
    (void)!tenlode_cast(m->dtype, elements, TENLODE_F64, values, count, TENLODE_CAST_SATURATE,
                        NULL);
    if (add_doubles(m, values, count, 0, weight))
        return;
    const moments before = *m;
    const size_t kept = drop_specials(m, values, count, weight);
    if (kept == 0 || (kept < count && add_doubles(m, values, kept, 0, weight)))
        return;
    *m = before;
    add_long_doubles(m, elements, count, weight);
}

/* They count from the least of their batch, so that times in nanoseconds keep their last digits. */
static void add_wide_integers(moments *m, const uint64_t *integers, size_t count, uint64_t weight)
{
    const uint64_t bias = m->dtype == TENLODE_I64 ? UINT64_C(1) << 63 : 0;
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < count; i++) {
        least = min_u64(least, integers[i] ^ bias);
        most = max_u64(most, integers[i] ^ bias);
    }
    if ((most - least) >> 53) {
        add_long_doubles(m, integers, count, weight);
        return;
    }
    double values[BATCH];
    for (size_t i = 0; i < count; i++)
        values[i] = (double)(int64_t)((integers[i] ^ bias) - least);
    const long double base = bias ? (long double)(int64_t)(least ^ bias) : (long double)least;
    (void)add_doubles(m, values, count, base, weight);
}

static void count_complex(moments *m, const void *elements, size_t count, uint64_t weight)
{
    for (size_t i = 0; i < 2 * count; i += 2) {
        const float *narrow = elements;
        const double *wide = elements;
        const double real = m->dtype == TENLODE_C64 ? narrow[i] : wide[i];
        const double imaginary = m->dtype == TENLODE_C64 ? narrow[i + 1] : wide[i + 1];
        if (isnan(real) || isnan(imaginary))
            m->nan += weight;
        else if (isinf(real) || isinf(imaginary))
            m->inf += weight;
    }
}

void moments_add(moments *m, const void *elements, uint64_t count, uint64_t weight)
{
    const size_t size = tenlode_dtype_size(m->dtype);
    for (uint64_t first = 0; first < count; first += BATCH) {
        const void *batch = (const char *)elements + first * size;
        const size_t some = (size_t)min_u64(count - first, BATCH);
        if (dtype_is_complex(m->dtype))
            count_complex(m, batch, some, weight);
        else if (m->dtype == TENLODE_LONG_DOUBLE)
            add_long_doubles(m, batch, some, weight);
        else if (m->dtype == TENLODE_I64 || m->dtype == TENLODE_U64)
            add_wide_integers(m, batch, some, weight);
        else
            add_reals(m, batch, some, weight);
    }
}

void moments_finish(const moments *m, tenlode_stats *stats)
{
    stats->nan = m->nan;
    stats->inf = m->inf;
    stats->finite = m->finite;
    stats->dtype = m->dtype;
    if (!m->finite)
        return;
    (void)!tenlode_cast(TENLODE_LONG_DOUBLE, &m->least, m->dtype, &stats->min, 1,
                        TENLODE_CAST_SATURATE, NULL);
    (void)!tenlode_cast(TENLODE_LONG_DOUBLE, &m->most, m->dtype, &stats->max, 1,
                        TENLODE_CAST_SATURATE, NULL);
    stats->mean = m->origin + m->mean;
    stats->std = sqrtl(m->squares / (long double)m->finite);
}
