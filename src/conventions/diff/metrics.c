#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/checked.h"
#include "comparison.h"

enum { OUTPUT_PATH_SIZE = 48 };

static const char *const metric_names[] = {"max_abs", "mae",  "mape", "mpeir", "mse",
                                           "top1",    "top5", "sqnr", "cosine"};

/* One or more records. The `values` of `metrics` are sums, not yet divided by their `terms`. */
typedef struct totals {
    char path[OUTPUT_PATH_SIZE];
    tenlode_metrics metrics;
    double terms[COUNT_OF(metric_names)];
    double aa, ab, bb;
} totals;

const char *tenlode_metric_name(tenlode_metric metric)
{
    return (size_t)metric < COUNT_OF(metric_names) ? metric_names[metric] : NULL;
}

uint32_t diff_metrics_for(const row_scores *rows)
{
    /* Of a column of single scores, top-1 would be 1 whatever they are. */
    const uint32_t top1 = rows->length == 1 && rows->count > 1 ? 1U << TENLODE_METRIC_TOP1 : 0;
    const uint32_t top5 = rows->length < TOP_COUNT ? 1U << TENLODE_METRIC_TOP5 : 0;
    return rows->count ? ALL_METRICS & ~top1 & ~top5 : 0;
}

static uint32_t usual_class_axis(const char *path, const tenlode_info *info)
{
    bool is_record;
    if (info->shape[0] == 1 && diff_output_of(path, &is_record) && is_record)
        return ALL_AXES;
    return axis_stride(info->rank, info->shape, 1) == 1 ? 1 : info->rank - 1;
}

tenlode_status diff_begin_rows(const comparison *c, const char *path, const tenlode_info *info,
                               row_scores *rows)
{
    const tenlode_diff_options *options = &c->options;
    uint32_t axis = ALL_AXES;
    if (info->rank >= 2 && !(options->flags & TENLODE_DIFF_ONE_ROW)) {
        if (!(options->flags & TENLODE_DIFF_CLASS_AXIS))
            axis = usual_class_axis(path, info);
        else if (!axis_named(options->class_axis, info->rank, &axis))
            return error_set(c->err, TENLODE_ERR_SHAPE,
                             "it has no axis %" PRId32 " for the classes", options->class_axis);
    }
    if (info->is_null)
        rows_begin(rows, 1, &info->count, ALL_AXES);
    else
        rows_begin(rows, info->rank, info->shape, axis);
    return TENLODE_OK;
}

static void add_term(totals *total, tenlode_metric metric, double sum, double terms)
{
    total->metrics.values[metric] += sum;
    total->terms[metric] += terms;
}

static void note_scaling(tenlode_metrics *m, const scaling scalings[2])
{
    const scaling *s = &scalings[scalings[1].channels != 0];
    m->channels = s->channels;
    m->scale = s->channels == 1 ? s->scales[0] : 0;
    m->zero_point = s->channels == 1 && s->zero_points ? s->zero_points[0] : 0;
}

static void add_record(totals *total, const tally *t)
{
    const sums *s = &t->sums;
    const row_scores *rows = t->rows;
    const uint32_t measured = diff_metrics_for(rows);
    const uint64_t count = rows->count * rows->length;
    tenlode_metrics *m = &total->metrics;
    m->records++;
    m->rows += rows->count;
    m->count += count;
    m->measured |= measured;
    const bool is_narrow = m->dtype != TENLODE_F64 && fits_float32(tally_real_dtype(t, 0)) &&
                           fits_float32(tally_real_dtype(t, 1));
    m->dtype = is_narrow ? TENLODE_F32 : TENLODE_F64;
    if (t->scalings)
        note_scaling(m, t->scalings);

    double *largest = &m->values[TENLODE_METRIC_MAX_ABS];
    if (rows->largest_error > *largest || isnan(rows->largest_error))
        *largest = rows->largest_error;
    add_term(total, TENLODE_METRIC_MAE, s->absolute, (double)count);
    add_term(total, TENLODE_METRIC_MAPE, 100 * s->relative, (double)count);
    add_term(total, TENLODE_METRIC_MSE, s->squared, (double)count);
    add_term(total, TENLODE_METRIC_MPEIR, rows->peak_ratios, (double)rows->count);
    if (measured >> TENLODE_METRIC_TOP1 & 1)
        add_term(total, TENLODE_METRIC_TOP1, rows->top1_matches, (double)rows->count);
    if (measured >> TENLODE_METRIC_TOP5 & 1)
        add_term(total, TENLODE_METRIC_TOP5, rows->top5_matches / TOP_COUNT, (double)rows->count);
    total->aa += s->aa;
    total->ab += s->ab;
    total->bb += s->bb;
}

static double cosine_of(const totals *total)
{
    const double norms = sqrt(total->aa) * sqrt(total->bb);
    if (norms == 0)
        return 0;
    const double cosine = total->ab / norms;
    return fabs(cosine) > 1 ? copysign(1, cosine) : cosine;
}

static double value_of(const totals *total, tenlode_metric metric)
{
    const double *added = total->metrics.values;
    const bool are_equal = added[TENLODE_METRIC_MAX_ABS] == 0;
    switch (metric) {
    case TENLODE_METRIC_MAX_ABS:
        return added[metric];
    case TENLODE_METRIC_SQNR:
        return are_equal ? INFINITY : 10 * log10(total->aa / added[TENLODE_METRIC_MSE]);
    case TENLODE_METRIC_COSINE:
        return are_equal ? 1 : cosine_of(total);
    default:
        return added[metric] / total->terms[metric];
    }
}

static double round_to(tenlode_dtype dtype, double value)
{
    return dtype == TENLODE_F32 ? (float)value : value;
}

static tenlode_status report_limit(comparison *c, const tenlode_metrics *m, uint32_t metric)
{
    char value[TENLODE_NUMBER_TEXT_SIZE];
    char limit[TENLODE_NUMBER_TEXT_SIZE];
    const float single = (float)m->values[metric];
    tenlode_number_text(
        m->dtype, m->dtype == TENLODE_F32 ? (const void *)&single : &m->values[metric], value);
    tenlode_number_text(TENLODE_F64, &c->options.limits[metric], limit);
    return diff_report(c, &(place){.path = m->path}, TENLODE_DIFF_METRIC,
                       "%s is %s, but must be at %s %s", metric_names[metric], value,
                       metric >= TENLODE_METRIC_TOP1 ? "least" : "most", limit);
}

static tenlode_status hand_out(const comparison *c, tenlode_metrics m)
{
    char *label = diff_label_of(c, m.path, 0);
    m.label = label;
    const bool is_cancelled = c->options.metrics(c->options.context, &m);
    tenlode_free(label);
    return is_cancelled ? error_set(c->err, TENLODE_ERR_CANCELLED, "cancelled") : TENLODE_OK;
}

static tenlode_status report_totals(comparison *c, const char *path, const totals *total)
{
    tenlode_metrics m = total->metrics;
    m.path = path;
    c->summary.measured++;
    for (uint32_t metric = 0; metric < COUNT_OF(metric_names); metric++) {
        if (!(m.measured >> metric & 1))
            continue;
        const double value = round_to(m.dtype, value_of(total, (tenlode_metric)metric));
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
    if (!c->worst.most)
        return hand_out(c, m);
    return ranking_offer(&c->worst, &m) ? TENLODE_OK : error_memory(c->err);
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

tenlode_status diff_add_metrics(comparison *c, const char *path, const tally *t)
{
    bool is_record;
    const char *output = diff_output_of(path, &is_record);
    if (!output || !is_record || strlen(path) >= OUTPUT_PATH_SIZE) {
        totals alone = {0};
        add_record(&alone, t);
        return report_totals(c, path, &alone);
    }
    totals *total = totals_of_output(c, output);
    if (!total)
        return error_memory(c->err);
    add_record(total, t);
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
    const size_t kept = ranking_sort(&c->worst);
    for (size_t i = 0; i < kept; i++)
        TRY(hand_out(c, *ranking_at(&c->worst, i)));
    return TENLODE_OK;
}
