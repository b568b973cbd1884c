#include <math.h>

#include "json.h"
#include "minmax_common.h"

static void print_line(const tenlode_minmax_series *series, float min, float max)
{
    json_begin_object(NULL);
    json_key(&series->key);
    json_uint("runs", series->count);
    json_float("min", min);
    json_float("max", max);
    if (series->name)
        json_string("name", series->name);
    json_end_object();
}

static void add_row(table *t, const tenlode_minmax_series *series, float min, float max)
{
    table_key(t, &series->key);
    table_count(t, series->count);
    table_number(t, TENLODE_F32, &min);
    table_number(t, TENLODE_F32, &max);
    if (t->column)
        table_text(t, STYLE_PLAIN, series->name ? series->name : "");
}

/* As JSON, unless there is a table. */
static int print_ranges(const arguments *args, const tenlode_minmax *set, table *t)
{
    const tenlode_minmax_rule rule = chosen_rule(args);
    const tenlode_minmax_series *series = NULL;
    uint64_t not_finite = 0;
    uint64_t inverted = 0;
    for (uint64_t i = 0; (series = tenlode_minmax_at(set, i)) && !output_has_failed(); i++) {
        float min = 0;
        float max = 0;
        tenlode_error err;
        if (tenlode_minmax_range(series, &rule, &min, &max, &err) != TENLODE_OK)
            return fail(&err);
        not_finite += !isfinite(min) || !isfinite(max);
        inverted += min > max;
        if (t)
            add_row(t, series, min, max);
        else
            print_line(series, min, max);
    }
    if (not_finite)
        report("%s: the range of %" PRIu64 " tensor%s is not finite", args->operands[0], not_finite,
               plural(not_finite));
    if (inverted)
        report("%s: the range of %" PRIu64 " tensor%s has its min above its max", args->operands[0],
               inverted, plural(inverted));
    return EXIT_DONE;
}

static int print_table(const arguments *args, const tenlode_minmax *set)
{
    table t;
    if (has_names(set))
        table_begin(&t, "rrlrrrl", KEY_HEADINGS "|runs|min|max|name");
    else
        table_begin(&t, "rrlrrr", KEY_HEADINGS "|runs|min|max");
    const int status = print_ranges(args, set, &t);
    const int table_status = table_end(&t);
    return status == EXIT_DONE ? table_status : status;
}

static int run(const arguments *args)
{
    tenlode_minmax *set = NULL;
    int status = load_records(args, args->operands[0], &set);
    if (status == EXIT_DONE)
        status = arg_given(args, "json") ? print_ranges(args, set, NULL) : print_table(args, set);
    tenlode_minmax_free(set);
    return status;
}

const command command_minmax_ranges = {
    .name = "minmax ranges",
    .summary = "compute each tensor's quantization range from a min-max file",
    .operands = "FILE",
    .details = "FILE is a min-max file of ONE, as HDF5 or raw. A tensor's range comes from its "
               "minima and maxima in the runs that have it, and equals ONE's to the bit.",
    .uses = USES_INPUT,
    .options =
        (const option[]){{"json", OPTION_FLAG, .help = "one line of JSON for each tensor"}, {0}},
    .shared_options = range_options,
    .examples = {{"minmax ranges minmax.h5", "Percentiles 1 and 99."},
                 {"minmax ranges minmax.bin --min-percentile 0 --max-percentile 100 --json",
                  "The extremes of all runs."},
                 {"minmax ranges minmax.h5 --mode moving_average --moving-avg-batch 8",
                  "A moving average over batches of 8 runs."}},
    .run = run,
};
