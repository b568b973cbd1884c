#include <search.h>
#include <stdlib.h>

#include "json.h"
#include "table.h"
#include "tenlode/survey.h"
#include "tree_loop.h"
#include "value_json.h"

/* Of a tensor with several links. */
typedef struct measurement {
    uint64_t id;
    tenlode_stats stats;
} measurement;

typedef struct report_of_stats {
    bool is_json;
    table rows;
    void *measured; /* a search tree of `measurement` */
} report_of_stats;

/* In a double, unless only a long double holds it. */
static void print_moment(const char *key, const tenlode_stats *stats, long double moment)
{
    if (stats->dtype == TENLODE_LONG_DOUBLE)
        json_element(key, TENLODE_LONG_DOUBLE, &moment);
    else
        json_double(key, (double)moment);
}

static void print_json(const tenlode_stats *stats)
{
    json_uint("count", stats->count);
    if (stats->finite) {
        json_element("min", stats->dtype, &stats->min);
        json_element("max", stats->dtype, &stats->max);
        print_moment("mean", stats, stats->mean);
        print_moment("std", stats, stats->std);
    } else {
        json_null("min");
        json_null("max");
        json_null("mean");
        json_null("std");
    }
    json_uint("nan", stats->nan);
    json_uint("inf", stats->inf);
    json_uint("bytes", stats->bytes);
    json_uint("stored_bytes", stats->stored_bytes);
}

static void add_row(table *t, const tenlode_stats *stats)
{
    char size[SIZE_TEXT_SIZE];
    table_count(t, stats->count);
    if (stats->finite) {
        table_number(t, stats->dtype, &stats->min);
        table_number(t, stats->dtype, &stats->max);
        table_printf(t, STYLE_PLAIN, "%.6Lg", stats->mean);
        table_printf(t, STYLE_PLAIN, "%.6Lg", stats->std);
    }
    for (int i = 0; !stats->finite && i < 4; i++)
        table_text(t, STYLE_DIM, "-");
    table_printf(t, stats->nan ? STYLE_WARNING : STYLE_DIM, "%" PRIu64, stats->nan);
    table_printf(t, stats->inf ? STYLE_WARNING : STYLE_DIM, "%" PRIu64, stats->inf);
    table_text(t, STYLE_PLAIN, size_text(stats->bytes, size));
    table_text(t, STYLE_PLAIN, size_text(stats->stored_bytes, size));
}

static int compare_ids(const void *a, const void *b)
{
    const measurement *left = a, *right = b;
    return left->id < right->id ? -1 : left->id > right->id;
}

static tenlode_status measure_once(report_of_stats *r, const tenlode_entry *entry,
                                   tenlode_stats *stats, tenlode_error *err)
{
    const uint64_t id = tenlode_shared_tensor_id(entry);
    measurement **known = id ? tfind(&(measurement){.id = id}, &r->measured, compare_ids) : NULL;
    if (known) {
        *stats = (*known)->stats;
        return TENLODE_OK;
    }
    TRY(tenlode_measure(entry->node, NULL, stats, err));
    /* Without the memory to keep it, it is measured again. */
    measurement *kept = id ? malloc(sizeof *kept) : NULL;
    if (kept) {
        *kept = (measurement){id, *stats};
        if (!tsearch(kept, &r->measured, compare_ids))
            free(kept);
    }
    return TENLODE_OK;
}

static bool print_tensor(void *context, const step_loop *steps, const tenlode_entry *entry,
                         const tenlode_error *damage)
{
    report_of_stats *r = context;
    if (!damage && entry->info.kind != TENLODE_KIND_TENSOR)
        return true;
    tenlode_error err;
    tenlode_stats stats;
    if (!damage && measure_once(r, entry, &stats, &err) != TENLODE_OK)
        damage = &err;
    if (r->is_json) {
        json_begin_object(NULL);
        if (steps->count != 1)
            json_uint("step", steps->index);
        json_string("path", entry->path);
        if (damage)
            print_error(damage);
        else
            print_json(&stats);
        json_end_object();
    } else if (damage) {
        report_error(damage);
    } else {
        if (steps->count != 1)
            table_printf(&r->rows, STYLE_NAME, "step %" PRIu64 ": %s", steps->index, entry->path);
        else
            table_text(&r->rows, STYLE_NAME, entry->path);
        add_row(&r->rows, &stats);
    }
    return !damage;
}

static int run(const arguments *args)
{
    report_of_stats r = {.is_json = arg_given(args, "json")};
    if (!r.is_json)
        table_begin(&r.rows, "lrrrrrrrrr", "tensor|count|min|max|mean|std|NaN|inf|size|on disk");
    const int status = for_each_object(args, UINT64_MAX, 0, print_tensor, &r);
    tdestroy(r.measured, free);
    if (r.is_json)
        return status;
    if (status == EXIT_FAILED)
        table_discard(&r.rows);
    return status == EXIT_FAILED || table_end(&r.rows) != EXIT_DONE ? EXIT_FAILED : status;
}

const command command_stats = {
    .name = "stats",
    .summary = "print the range, mean, spread and size of each tensor",
    .operands = "FILE [PATH]",
    .details = "min, max, mean and std are of the finite real numbers; NaN and infinities are "
               "counted. std is that of the population. Tensors of other types have only their "
               "count and sizes.",
    .uses = USES_INPUT | USES_STEPS,
    .options = (const option[]){{"json", OPTION_FLAG, .help = "a line for each tensor"}, {0}},
    .examples = {{"stats model.h5", "Look for NaN, or for weights that have grown large."},
                 {"stats run.bp /E --json", "One group in every step, for a script."}},
    .run = run,
};
