#include <math.h>

#include "base/checked.h"
#include "json.h"
#include "lookup.h"
#include "safe_text.h"
#include "steps.h"
#include "table.h"
#include "tenlode/diff.h"
#include "value_copy.h"

static const char *const limit_options[] = {
    [TENLODE_METRIC_MAX_ABS] = "max-abs", [TENLODE_METRIC_MAE] = "max-mae",
    [TENLODE_METRIC_MAPE] = "max-mape",   [TENLODE_METRIC_MPEIR] = "max-mpeir",
    [TENLODE_METRIC_MSE] = "max-mse",     [TENLODE_METRIC_TOP1] = "min-top1",
    [TENLODE_METRIC_TOP5] = "min-top5"};

static const char *const kind_names[] = {[TENLODE_DIFF_ONLY_IN_A] = "only_in_a",
                                         [TENLODE_DIFF_ONLY_IN_B] = "only_in_b",
                                         [TENLODE_DIFF_KIND] = "kind",
                                         [TENLODE_DIFF_TARGET] = "target",
                                         [TENLODE_DIFF_DTYPE] = "dtype",
                                         [TENLODE_DIFF_SHAPE] = "shape",
                                         [TENLODE_DIFF_VALUES] = "values",
                                         [TENLODE_DIFF_METRIC] = "metric",
                                         [TENLODE_DIFF_NOT_COMPARED] = "not_compared"};

typedef struct session {
    const arguments *args;
    tenlode_file *files[2];
    step_loop steps[2];
    tenlode_diff_options options;
    const char *excluded_paths[MAX_GIVEN + 1];
    const char *excluded_attrs[MAX_GIVEN + 1];
    tenlode_diff_summary total;
    bool is_json;
    bool has_steps;
    bool has_table;
    table metrics;
} session;

static void begin_line(const session *s, const char *path, const char *label)
{
    json_begin_object(NULL);
    if (s->has_steps)
        json_uint("step", s->steps[0].index);
    json_string("path", path);
    if (label)
        json_string("name", label);
}

static void print_difference_json(const session *s, const tenlode_difference *d)
{
    begin_line(s, d->path, d->label);
    if (d->attr)
        json_string("attribute", d->attr);
    if (d->field)
        json_string("field", d->field);
    json_string("difference", kind_names[d->kind]);
    json_string("message", d->what);
    if (d->kind == TENLODE_DIFF_VALUES) {
        json_uint("count", d->count);
        json_uint("differing", d->differing);
        json_uints("index", d->index, d->rank);
        json_double("abs_error", d->error);
    }
    json_end_object();
}

static void write_part(FILE *stream, const char *before, const char *text, const char *after)
{
    if (!text)
        return;
    fputs(before, stream);
    write_safe(stream, text, strlen(text));
    fputs(after, stream);
}

static void write_difference(const session *s, const tenlode_difference *d, FILE *stream)
{
    const bool is_styled = stream == stdout;
    if (!is_styled)
        write_part(stream, "tenlode: ", s->args->operands[1], ": ");
    if (s->has_steps)
        fprintf(stream, "step %" PRIu64 ": ", s->steps[0].index);
    write_part(stream, is_styled ? style(STYLE_NAME) : "", d->path, "");
    write_part(stream, " @", d->attr, "");
    write_part(stream, " .", d->field, "");
    fputs(is_styled ? style(STYLE_PLAIN) : "", stream);
    write_part(stream, " (", d->label, ")");
    if (d->kind == TENLODE_DIFF_ONLY_IN_A || d->kind == TENLODE_DIFF_ONLY_IN_B)
        write_part(stream, ": only in ", s->args->operands[d->kind == TENLODE_DIFF_ONLY_IN_B],
                   "\n");
    else
        write_part(stream, ": ", d->what, "\n");
}

/* With --metrics --json, stdout has the metrics' lines and no others. */
static int32_t print_difference(void *context, const tenlode_difference *d)
{
    const session *s = context;
    progress_clear();
    if (s->is_json && !s->options.metrics)
        print_difference_json(s, d);
    else
        write_difference(s, d, s->is_json ? stderr : stdout);
    return output_has_failed();
}

static void print_metrics_json(const session *s, const tenlode_metrics *m)
{
    begin_line(s, m->path, m->label);
    json_uint("records", m->records);
    for (uint32_t metric = 0; metric < COUNT_OF(limit_options); metric++) {
        const char *key = tenlode_metric_name((tenlode_metric)metric);
        if (!(m->measured >> metric & 1))
            json_null(key);
        else if (m->dtype == TENLODE_F32)
            json_float(key, (float)m->values[metric]);
        else
            json_double(key, m->values[metric]);
    }
    json_end_object();
}

static void add_metrics_row(session *s, const tenlode_metrics *m)
{
    table *t = &s->metrics;
    if (!s->has_table)
        table_begin(t, "lrrrrrrr", "tensor|max abs|MAE|MAPE %|MPEIR|MSE|top-1|top-5");
    s->has_table = true;
    char step[32] = "";
    if (s->has_steps)
        snprintf(step, sizeof step, "step %" PRIu64 ": ", s->steps[0].index);
    if (m->label)
        table_printf(t, STYLE_NAME, "%s%s (%s)", step, m->path, m->label);
    else
        table_printf(t, STYLE_NAME, "%s%s", step, m->path);
    for (uint32_t metric = 0; metric < COUNT_OF(limit_options); metric++) {
        const double value = m->values[metric];
        if (m->measured >> metric & 1)
            table_printf(t, m->failed >> metric & 1 ? STYLE_BAD : STYLE_PLAIN, "%.7g", fabs(value));
        else
            table_text(t, STYLE_DIM, "-");
    }
}

static int32_t print_metrics(void *context, const tenlode_metrics *m)
{
    session *s = context;
    if (s->is_json) {
        progress_clear();
        print_metrics_json(s, m);
    } else {
        add_metrics_row(s, m);
    }
    return output_has_failed();
}

static int32_t show_progress(void *context, uint64_t objects, uint64_t bytes)
{
    (void)context, (void)objects;
    progress_show("comparing", bytes, 0, "bytes");
    return 0;
}

static void choose_options(session *s)
{
    const arguments *args = s->args;
    tenlode_diff_options *o = &s->options;
    *o = TENLODE_DIFF_OPTIONS(.atol = arg_number(args, "delta", arg_number(args, "atol", 0)),
                              .rtol = arg_number(args, "rtol", 0), .context = s,
                              .difference = print_difference, .progress = show_progress,
                              .exclude = arg_texts(args, "exclude", s->excluded_paths),
                              .exclude_attrs = arg_texts(args, "exclude-attr", s->excluded_attrs));
    o->flags = (arg_given(args, "delta") ? TENLODE_DIFF_EXCLUSIVE : 0U) |
               (arg_given(args, "no-attrs") ? TENLODE_DIFF_SKIP_ATTRS : 0U);
    for (uint32_t metric = 0; metric < COUNT_OF(limit_options); metric++) {
        o->limited |= (uint32_t)arg_given(args, limit_options[metric]) << metric;
        o->limits[metric] = arg_number(args, limit_options[metric], 0);
    }
    if (o->limited || arg_given(args, "metrics"))
        o->metrics = print_metrics;
}

static void note_own_difference(session *s, tenlode_diff_kind kind, const char *path,
                                const char *what)
{
    s->total.differences++;
    s->total.not_compared += kind == TENLODE_DIFF_NOT_COMPARED;
    print_difference(s, &(tenlode_difference){.kind = kind, .path = path, .what = what});
}

/* The tensor of a .npy file has no name of its own, so any PATH means that. */
static const char *path_in(const session *s, int side)
{
    const char *path =
        side && s->args->operand_count > 3 ? s->args->operands[3] : s->args->operands[2];
    tenlode_file_info info;
    tenlode_describe_file(s->files[side], &info);
    return info.format == TENLODE_FORMAT_NPY && path && strcmp(path, "/") != 0 ? NPY_PATH : path;
}

static tenlode_status compare_step(session *s, tenlode_error *err)
{
    tenlode_node tops[2];
    tenlode_status found[2];
    for (int side = 2; side-- > 0;) {
        found[side] = look_up(s->files[side], path_in(s, side), NULL, NULL, &tops[side], err);
        if (found[side] != TENLODE_ERR_NOT_FOUND)
            TRY(found[side]);
    }
    if (found[0] != found[1]) {
        const bool is_in_b = found[1] == TENLODE_OK;
        const char *path = path_in(s, is_in_b);
        note_own_difference(s, is_in_b ? TENLODE_DIFF_ONLY_IN_B : TENLODE_DIFF_ONLY_IN_A,
                            path ? path : "/",
                            is_in_b ? "only in the second" : "only in the first");
        return TENLODE_OK;
    }
    TRY(found[0]);
    tenlode_diff_summary summary;
    TRY(tenlode_diff(tops[0], NULL, tops[1], NULL, &s->options, &summary, err));
    s->total.objects += summary.objects;
    s->total.differences += summary.differences;
    s->total.not_compared += summary.not_compared;
    return TENLODE_OK;
}

/* Moves both inputs on, and returns whether both have another step. */
static bool next_steps(session *s)
{
    tenlode_error err;
    for (int side = 0; side < 2; side++) {
        if (steps_next(&s->steps[side], &err) != TENLODE_OK) {
            note_own_difference(s, TENLODE_DIFF_NOT_COMPARED, "/", err.message);
            return false;
        }
    }
    const bool has_a = !s->steps[0].is_done;
    const bool has_b = !s->steps[1].is_done;
    if (has_a != has_b) {
        s->steps[0].index = s->steps[has_b].index;
        note_own_difference(s, has_a ? TENLODE_DIFF_ONLY_IN_A : TENLODE_DIFF_ONLY_IN_B, "/",
                            has_a ? "a step only in the first" : "a step only in the second");
    }
    return has_a && has_b;
}

/* --step picks from the inputs that have steps, so that one step can stand against a plain file. */
static tenlode_status open_both(session *s, tenlode_error *err)
{
    for (int side = 0; side < 2; side++)
        TRY(open_for_reading(s->args, s->args->operands[side], &s->files[side], err));
    for (int side = 0; side < 2; side++) {
        if (file_has(s->files[side], TENLODE_HAS_STEPS) ||
            !file_has(s->files[!side], TENLODE_HAS_STEPS))
            TRY(go_to_step(s->args, s->files[side], err));
        TRY(steps_begin(&s->steps[side], s->args, s->files[side], err));
        s->has_steps |= s->steps[side].count != 1;
    }
    return TENLODE_OK;
}

static tenlode_status compare(session *s, tenlode_error *err)
{
    TRY(open_both(s, err));
    tenlode_error missing = {0};
    do {
        /* PATH need not be in every step. */
        const tenlode_status status = compare_step(s, err);
        if (status == TENLODE_ERR_NOT_FOUND)
            missing = *err;
        else
            TRY(status);
    } while (next_steps(s));
    if (s->total.objects || s->total.differences)
        return TENLODE_OK;
    *err = missing;
    return missing.status;
}

static void print_verdict(const tenlode_diff_summary *total)
{
    const uint64_t certain = total->differences - total->not_compared;
    progress_clear();
    printf("%s%" PRIu64 " difference%s", style(total->differences ? STYLE_BAD : STYLE_GOOD),
           certain, plural(certain));
    if (total->not_compared)
        printf(" and %" PRIu64 " not compared", total->not_compared);
    fputs(style(STYLE_PLAIN), stdout);
    if (total->objects)
        printf(" in %" PRIu64 " object%s", total->objects, plural(total->objects));
    putchar('\n');
}

static int run(const arguments *args)
{
    if (arg_given(args, "delta") && arg_given(args, "atol"))
        return fail_usage(args, "give -d or --atol, not both");
    tenlode_error err;
    session s = {.args = args, .is_json = arg_given(args, "json")};
    choose_options(&s);
    const tenlode_status status = compare(&s, &err);
    tenlode_discard(s.files[0]);
    tenlode_discard(s.files[1]);
    if ((s.has_table && table_end(&s.metrics) != EXIT_DONE) || status == TENLODE_ERR_CANCELLED)
        return EXIT_FAILED;
    if (status != TENLODE_OK)
        return fail(&err);
    if (!s.is_json && (s.total.differences || output_is_terminal()))
        print_verdict(&s.total);
    return s.total.differences ? EXIT_FLAWED : EXIT_DONE;
}

static const option options[] = {
    {"atol", OPTION_NUMBER, "X", "numbers match if |a - b| <= atol + rtol |a|", .most = INFINITY},
    {"rtol", OPTION_NUMBER, "X", "the relative part of that tolerance", .most = INFINITY},
    {"delta", OPTION_NUMBER, "X", "as in i5diff: they match if |a - b| < X", .letter = 'd',
     .most = INFINITY},
    {"no-attrs", OPTION_FLAG, .help = "leave attributes out"},
    {"metrics", OPTION_FLAG, .help = "add the error metrics of each tensor",
     .aliases = "print_mae print_mape print_mpeir print_mse print_top1_match print_top5_match"},
    {"max-abs", OPTION_NUMBER, "X", "limit on the largest error", .most = INFINITY},
    {"max-mae", OPTION_NUMBER, "X", "limit on the mean absolute error", .most = INFINITY},
    {"max-mape", OPTION_NUMBER, "X", "limit on the mean error in percent of a", .most = INFINITY},
    {"max-mpeir", OPTION_NUMBER, "X", "limit on the mean ratio of peak error to the range of a",
     .most = INFINITY},
    {"max-mse", OPTION_NUMBER, "X", "limit on the mean squared error", .most = INFINITY},
    {"min-top1", OPTION_NUMBER, "X", "least share of records whose largest element is in one place",
     .most = 1},
    {"min-top5", OPTION_NUMBER, "X", "likewise for the five largest", .most = 1},
    {"json", OPTION_FLAG, .help = "a line for each difference; with --metrics, for each tensor"},
    {0},
};

const command command_diff = {
    .name = "diff",
    .summary = "compare two files of any formats",
    .operands = "A B [PATH] [PATH_IN_B]",
    .details =
        "Names, dtypes, labels, units, shapes, links, attributes and values count; byte order and "
        "storage do not. References count by their targets. NaN equals only NaN. What cannot be "
        "read counts as a difference. A is the "
        "reference.\n"
        "A limit implies --metrics, and takes the place of comparing each element, unless a "
        "tolerance is given too.",
    .uses = USES_INPUT | USES_STEPS | USES_EXCLUDES,
    .options = options,
    .examples = {{"diff expected.h5 obtained.h5 --atol 1e-3", "Exit status 1 if they differ."},
                 {"diff -d 0.001 expected.h5 obtained.h5 /value", "What i5diff does."},
                 {"diff float.h5 int8.h5 --max-mae 0.02 --min-top1 0.98", "Judge by metrics."},
                 {"diff run.bp golden.npy /E/x --step 3", "A tensor against a NumPy file."}},
    .run = run,
};
