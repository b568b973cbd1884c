/* The least and greatest value of a tensor, at the speed of memory. */
#include <float.h>
#include <math.h>

#include "base/host.h"
#include "tenlode/minmax.h"

/* Enough independent comparisons to fill several vector registers. */
#define LANES 32

typedef struct lanes {
    float low[LANES];
    float high[LANES];
} lanes;

#ifdef __x86_64__
#include <immintrin.h>

/*
 * By hand, because compilers will not use the min and max instructions where NaN matters. These
 * give their second operand if the first is NaN, and a comparison turns -FLT_MAX into NaN.
 */
__attribute__((target("avx"))) static void scan_with_avx(lanes *l, const float *values,
                                                         uint64_t rounds)
{
    enum { WIDTH = 8, VECTORS = LANES / WIDTH, LINE = 2 * WIDTH, AHEAD = 512 };
    const __m256 mask = _mm256_set1_ps(-FLT_MAX);
    __m256 low[VECTORS];
    __m256 high[VECTORS];
    for (int i = 0; i < VECTORS; i++) {
        low[i] = _mm256_loadu_ps(l->low + i * WIDTH);
        high[i] = _mm256_loadu_ps(l->high + i * WIDTH);
    }
    /* Two streams, each fetched ahead, keep more of the memory busy than one. */
    const uint64_t half = rounds * LINE;
    for (; rounds; rounds--, values += LINE) {
        if (rounds > AHEAD / LINE) {
            __builtin_prefetch(values + AHEAD);
            __builtin_prefetch(values + half + AHEAD);
        }
#pragma GCC unroll 4
        for (int i = 0; i < VECTORS; i++) {
            const __m256 loaded = _mm256_loadu_ps(values + (i < 2 ? 0 : half) + i % 2 * WIDTH);
            const __m256 counted = _mm256_or_ps(loaded, _mm256_cmp_ps(loaded, mask, _CMP_EQ_OQ));
            low[i] = _mm256_min_ps(counted, low[i]);
            high[i] = _mm256_max_ps(counted, high[i]);
        }
    }
    for (int i = 0; i < VECTORS; i++) {
        _mm256_storeu_ps(l->low + i * WIDTH, low[i]);
        _mm256_storeu_ps(l->high + i * WIDTH, high[i]);
    }
}
#endif

/* Up to LANES values. It has no branches, so that it is vectorised for any processor. */
static inline void take(lanes *l, const float *values, uint64_t count)
{
    for (uint64_t lane = 0; lane < count; lane++) {
        const float counted = values[lane] == -FLT_MAX ? NAN : values[lane];
        l->low[lane] = counted < l->low[lane] ? counted : l->low[lane];
        l->high[lane] = counted > l->high[lane] ? counted : l->high[lane];
    }
}

int32_t tenlode_minmax_of(const float *values, uint64_t count, float *min, float *max)
{
    WITH_PLAIN_DOUBLES;
    lanes l;
    for (int lane = 0; lane < LANES; lane++) {
        l.low[lane] = INFINITY;
        l.high[lane] = -INFINITY;
    }
#ifdef __x86_64__
    if (count >= 4 * LANES && __builtin_cpu_supports("avx")) {
        scan_with_avx(&l, values, count / LANES);
        values += count - count % LANES;
        count %= LANES;
    }
#endif
    for (; count >= LANES; count -= LANES, values += LANES)
        take(&l, values, LANES);
    take(&l, values, count);

    float low = INFINITY;
    float high = -INFINITY;
    for (int lane = 0; lane < LANES; lane++) {
        low = l.low[lane] < low ? l.low[lane] : low;
        high = l.high[lane] > high ? l.high[lane] : high;
    }
    *min = low;
    *max = high;
    return low <= high;
}
