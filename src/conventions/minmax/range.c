/* Percentiles and the moving average. Each cast below is where ONE rounds, and is needed. */
#include "conventions/minmax/range.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/host.h"
#include "base/options.h"

static bool is_within(float value, float most)
{
    return value >= 0 && value <= most;
}

tenlode_status rule_settle(const tenlode_minmax_rule *given, tenlode_minmax_rule *rule,
                           tenlode_error *err)
{
    *rule = TENLODE_MINMAX_BY_PERCENTILES(1, 99);
    if (!given)
        return TENLODE_OK;
    TRY(options_copy(rule, sizeof *rule, given, err));
    if (rule->mode == TENLODE_MINMAX_PERCENTILE) {
        const float worst =
            is_within(rule->min_percentile, 100) ? rule->max_percentile : rule->min_percentile;
        if (!is_within(worst, 100))
            return error_set(err, TENLODE_ERR_ARGUMENT,
                             "a percentile must be from 0 to 100, not %g", (double)worst);
        return TENLODE_OK;
    }
    if (rule->mode != TENLODE_MINMAX_MOVING_AVERAGE)
        return error_set(err, TENLODE_ERR_ARGUMENT, "no mode %d", (int)rule->mode);
    if (rule->batch == 0)
        return error_set(err, TENLODE_ERR_ARGUMENT, "a batch must have at least 1 run");
    if (!is_within(rule->constant, 1))
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "the constant of a moving average must be from 0 to 1, not %g",
                         (double)rule->constant);
    return TENLODE_OK;
}

/* Puts `value` at or below place `at` of a heap with its greatest on top. */
static void sift_down(float *heap, size_t size, size_t at, float value)
{
    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && heap[child + 1] > heap[child];
        if (heap[child] <= value)
            break;
        heap[at] = heap[child];
    }
    heap[at] = value;
}

/*
 * The values at `rank` and rank + 1 in sorted order; false when memory runs out. It keeps only
 * those on the nearer side in a heap, so for the usual percentiles most values cost one comparison.
 */
static bool select_pair(const float *values, size_t count, size_t rank, float pair[2])
{
    const bool from_top = count - rank < rank + 2;
    const float sign = from_top ? -1.0F : 1.0F;
    const size_t size = from_top ? count - rank : rank + 2;
    float small[256];
    float *heap = size <= COUNT_OF(small) ? small : malloc(size * sizeof *heap);
    if (!heap || size < 2)
        return false;

    for (size_t i = size; i-- > 0;)
        sift_down(heap, size, i, sign * values[i]);
    for (size_t i = size; i < count; i++)
        if (sign * values[i] < heap[0])
            sift_down(heap, size, 0, sign * values[i]);
    pair[!from_top] = sign * heap[0];
    pair[from_top] = sign * (size > 2 && heap[2] > heap[1] ? heap[2] : heap[1]);
    if (heap != small)
        free(heap);
    return true;
}

static float extreme(const float *values, size_t count, bool is_min)
{
    float best = values[0];
    for (size_t i = 1; i < count; i++)
        if (is_min ? values[i] < best : values[i] > best)
            best = values[i];
    return best;
}

static bool percentile(const float *values, size_t count, float percent, float *result)
{
    const float last = (float)(count - 1);
    const size_t rank = (size_t)((double)(float)(last * percent) / 100.0);
    if (percent == 0 || percent == 100 || rank >= count - 1) {
        *result = extreme(values, count, percent == 0);
        return true;
    }
    float pair[2];
    if (!select_pair(values, count, rank, pair))
        return false;
    const double below = (float)((float)rank / last);
    const double above = ((double)rank + 1.0) / ((double)count - 1.0);
    const float fraction = (float)(((double)percent / 100.0 - below) / (above - below));
    *result = pair[0] + (float)(fraction * (float)(pair[1] - pair[0]));
    return true;
}

static float moving_average(const float *values, size_t count, const tenlode_minmax_rule *rule,
                            bool is_min)
{
    const float alpha = 1.0F - rule->constant;
    float average = 0;
    for (uint64_t first = 0; first < count; first += rule->batch) {
        const float batch =
            extreme(values + first, (size_t)min_u64(rule->batch, count - first), is_min);
        const double kept = (float)(average * alpha);
        average = first ? (float)(kept + (double)batch * (1.0 - (double)alpha)) : batch;
    }
    return average;
}

tenlode_status tenlode_minmax_range(const tenlode_minmax_series *series,
                                    const tenlode_minmax_rule *rule, float *min, float *max,
                                    tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    tenlode_minmax_rule settled;
    TRY(rule_settle(rule, &settled, err));
    if (!series || series->count == 0)
        return error_set(err, TENLODE_ERR_NOT_FOUND, "no run has this tensor");
    if (settled.mode == TENLODE_MINMAX_MOVING_AVERAGE) {
        *min = moving_average(series->minima, series->count, &settled, true);
        *max = moving_average(series->maxima, series->count, &settled, false);
    } else if (!percentile(series->minima, series->count, settled.min_percentile, min) ||
               !percentile(series->maxima, series->count, settled.max_percentile, max)) {
        return error_memory(err);
    }
    return TENLODE_OK;
}
