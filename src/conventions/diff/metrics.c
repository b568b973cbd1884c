#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/checked.h"
#include "comparison.h"

enum { OUTPUT_PATH_SIZE = 48 };

static const char *const metric_names[] = {"max_abs", "mae",  "mape", "mpeir",
                                           "mse",     "top1", "top5"};

/* The metrics of one or more records, not yet divided by their number. */
typedef struct totals {
    char path[OUTPUT_PATH_SIZE];
    uint64_t records;
    uint64_t count;
    uint32_t measured;
    bool needs_double;
    double values[COUNT_OF(metric_names)];
    uint64_t terms[COUNT_OF(metric_names)];
} totals;

const char *tenlode_metric_name(tenlode_metric metric)
{
    return (size_t)metric < COUNT_OF(metric_names) ? metric_names[metric] : NULL;
}

uint32_t diff_metrics_for(uint64_t count)
{
    const uint32_t all = (1U << COUNT_OF(metric_names)) - 1;
    return count >= TOP_COUNT ? all : count ? all & ~(1U << TENLODE_METRIC_TOP5) : 0;
}

/* Places that both leave empty, for want of numbers that are not NaN, agree. */
static double top_share(const top_elements top[2], uint32_t k)
{
    const uint64_t counts[] = {min_u64(top[0].count, k), min_u64(top[1].count, k)};
    uint64_t common = k - max_u64(counts[0], counts[1]);
    for (uint64_t i = 0; i < counts[0]; i++)
        for (uint64_t j = 0; j < counts[1]; j++)
            common += top[0].indices[i] == top[1].indices[j];
    return (double)common / k;
}

static void add_term(totals *total, tenlode_metric metric, double sum, uint64_t terms)
{
    total->values[metric] += sum;
    total->terms[metric] += terms;
}

static void add_record(totals *total, const tally *t, uint64_t count)
{
    const sums *s = &t->sums;
    total->records++;
    total->count += count;
    total->measured |= diff_metrics_for(count);
    total->needs_double |= !fits_float32(t->dtypes[0]) || !fits_float32(t->dtypes[1]);
    if (!count)
        return;
    double *largest = &total->values[TENLODE_METRIC_MAX_ABS];
    *largest = s->largest_error > *largest || isnan(s->largest_error) ? s->largest_error : *largest;
    total->terms[TENLODE_METRIC_MAX_ABS] = 1;
    add_term(total, TENLODE_METRIC_MAE, s->absolute, count);
    add_term(total, TENLODE_METRIC_MAPE, 100 * s->relative, count);
    add_term(total, TENLODE_METRIC_MSE, s->squared, count);
    const double range = s->most_a > s->least_a ? s->most_a - s->least_a : 1;
    add_term(total, TENLODE_METRIC_MPEIR, s->largest_error / range, 1);
    add_term(total, TENLODE_METRIC_TOP1, top_share(s->top, 1), 1);
    if (count >= TOP_COUNT)
        add_term(total, TENLODE_METRIC_TOP5, top_share(s->top, TOP_COUNT), 1);
}

static double round_to(tenlode_dtype dtype, double value)
{
    return dtype == TENLODE_F32 ? (float)value : value;
}

static tenlode_status report_limit(comparison *c, const tenlode_metrics *m, uint32_t metric)
{
    char value[DECIMAL_SIZE];
    char limit[DECIMAL_SIZE];
    const float single = (float)m->values[metric];
    decimal_write(value, m->dtype,
                  m->dtype == TENLODE_F32 ? (const void *)&single : &m->values[metric]);
    decimal_write(limit, TENLODE_F64, &c->options.limits[metric]);
    return diff_report(c, &(place){.path = m->path}, TENLODE_DIFF_METRIC,
                       "%s is %s, but must be at %s %s", metric_names[metric], value,
                       metric >= TENLODE_METRIC_TOP1 ? "least" : "most", limit);
}

static tenlode_status report_totals(comparison *c, const char *path, const totals *total)
{
    tenlode_metrics m = {.path = path,
                         .records = total->records,
                         .count = total->count,
                         .measured = total->measured,
                         .dtype = total->needs_double ? TENLODE_F64 : TENLODE_F32};
    for (uint32_t metric = 0; metric < COUNT_OF(metric_names); metric++) {
        if (!(m.measured >> metric & 1))
            continue;
        const double value =
            round_to(m.dtype, total->values[metric] / (double)total->terms[metric]);
        const double limit = round_to(m.dtype, c->options.limits[metric]);
        const bool passes = metric >= TENLODE_METRIC_TOP1 ? value >= limit : value <= limit;
        m.values[metric] = value;
        if (!passes && c->options.limited >> metric & 1) {
            m.failed |= 1U << metric;
            TRY(report_limit(c, &m, metric));
        }
    }
    if (!c->options.metrics)
        return TENLODE_OK;
    char *label = diff_label_of(c, path);
    m.label = label;
    const bool is_cancelled = c->options.metrics(c->options.context, &m);
    tenlode_free(label);
    if (is_cancelled)
        return error_set(c->err, TENLODE_ERR_CANCELLED, "cancelled");
    return TENLODE_OK;
}

static totals *totals_of_output(comparison *c, const char *output)
{
    map_entry *slot = map_insert(&c->output_slots, output, strlen(output));
    if (!slot)
        return NULL;
    if (!slot->value.number) {
        totals fresh = {0};
        snprintf(fresh.path, sizeof fresh.path, "/value/*/%s", output);
        if (!buffer_append(&c->outputs, &fresh, sizeof fresh))
            return NULL;
        slot->value.number = c->outputs.size / sizeof fresh;
    }
    return (totals *)(void *)c->outputs.bytes + slot->value.number - 1;
}

tenlode_status diff_add_metrics(comparison *c, const char *path, const tally *t, uint64_t count)
{
    bool is_record;
    const char *output = diff_output_of(path, &is_record);
    if (!output || !is_record || strlen(path) >= OUTPUT_PATH_SIZE) {
        totals alone = {0};
        add_record(&alone, t, count);
        return report_totals(c, path, &alone);
    }
    totals *total = totals_of_output(c, output);
    if (!total)
        return error_memory(c->err);
    add_record(total, t, count);
    return TENLODE_OK;
}

static int by_output_number(const void *a, const void *b)
{
    return strverscmp(((const totals *)a)->path, ((const totals *)b)->path);
}

tenlode_status diff_finish_metrics(comparison *c)
{
    totals *outputs = (totals *)(void *)c->outputs.bytes;
    const size_t count = c->outputs.size / sizeof *outputs;
    if (count)
        qsort(outputs, count, sizeof *outputs, by_output_number);
    for (size_t i = 0; i < count; i++)
        TRY(report_totals(c, outputs[i].path, &outputs[i]));
    return TENLODE_OK;
}
