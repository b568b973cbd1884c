#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "diff_output.h"
#include "lookup.h"
#include "steps.h"
#include "value_copy.h"

/* What a report with metrics shows, unless it is told otherwise. */
enum { USUAL_TENSORS = 100, USUAL_DIFFERENCES = 10 };

static const char *const limit_options[] = {
    [TENLODE_METRIC_MAX_ABS] = "max-abs",  [TENLODE_METRIC_MAE] = "max-mae",
    [TENLODE_METRIC_MAPE] = "max-mape",    [TENLODE_METRIC_MPEIR] = "max-mpeir",
    [TENLODE_METRIC_MSE] = "max-mse",      [TENLODE_METRIC_TOP1] = "min-top1",
    [TENLODE_METRIC_TOP5] = "min-top5",    [TENLODE_METRIC_SQNR] = "min-sqnr",
    [TENLODE_METRIC_COSINE] = "min-cosine"};

static const char *const implying_metrics[] = {"metrics", "worst", "class-axis", "scale", "model"};

typedef struct session {
    const arguments *args;
    tenlode_file *files[2];
    step_loop steps[2];
    tenlode_diff_options options;
    const char *excluded_paths[MAX_GIVEN + 1];
    const char *excluded_attrs[MAX_GIVEN + 1];
    double *scales;
    int64_t *zero_points;
    diff_output out;
} session;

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
                              .rtol = arg_number(args, "rtol", 0), .context = &s->out,
                              .difference = diff_output_difference, .progress = show_progress,
                              .exclude = arg_texts(args, "exclude", s->excluded_paths),
                              .exclude_attrs = arg_texts(args, "exclude-attr", s->excluded_attrs));
    o->flags = (arg_given(args, "delta") ? TENLODE_DIFF_EXCLUSIVE : 0U) |
               (arg_given(args, "no-attrs") ? TENLODE_DIFF_SKIP_ATTRS : 0U);
    for (uint32_t metric = 0; metric < COUNT_OF(limit_options); metric++) {
        o->limited |= (uint32_t)arg_given(args, limit_options[metric]) << metric;
        o->limits[metric] = arg_number(args, limit_options[metric], 0);
    }
    diff_output *out = &s->out;
    *out = (diff_output){
        .names = args->operands, .is_json = arg_given(args, "json"), .has_metrics = o->limited};
    for (size_t i = 0; i < COUNT_OF(implying_metrics); i++)
        out->has_metrics |= arg_given(args, implying_metrics[i]);
    out->most_differences =
        arg_count(args, "max-differences", out->has_metrics ? USUAL_DIFFERENCES : UINT64_MAX);
    o->metrics = out->has_metrics ? diff_output_metrics : NULL;
    o->worst_count = arg_count(args, "worst", out->is_json ? 0 : USUAL_TENSORS);
    o->model_tensor = arg_text(args, "tensor");
}

static int parse_axis(const arguments *args, const char *name, int32_t *axis)
{
    const char *text = arg_text(args, name);
    char *end;
    if (!text)
        return EXIT_DONE;
    const long number = strtol(text, &end, 10);
    if (end == text || *end || number < -TENLODE_MAX_RANK || number >= TENLODE_MAX_RANK)
        return fail_usage(args, "--%s takes an axis, from 0 or back from -1, not '%s'", name, text);
    *axis = (int32_t)number;
    return EXIT_DONE;
}

static uint32_t count_items(const char *list)
{
    uint32_t count = 1;
    for (; (list = strchr(list, ',')); list++)
        count++;
    return count;
}

/* Whether a number was read from `start` to `end`, and its item ends there. Moves on to the next.
 */
static bool end_item(const char **start, const char *end)
{
    const char *comma = end + strspn(end, " \t");
    const bool is_whole = end != *start && !errno && (*comma == ',' || !*comma);
    *start = *comma ? comma + 1 : comma;
    return is_whole;
}

/* One zero point may serve all channels. */
static int parse_scales(session *s)
{
    const arguments *args = s->args;
    const char *scales = arg_text(args, "scale");
    const char *points = arg_given(args, "zero-point") ? arg_text(args, "zero-point") : "0";
    const uint32_t count = count_items(scales);
    const uint32_t point_count = count_items(points);
    if (point_count != 1 && point_count != count)
        return fail_usage(args, "there are %" PRIu32 " zero points for %" PRIu32 " scale%s",
                          point_count, count, plural(count));
    s->options.channel_count = count;
    s->options.scales = s->scales = calloc(count, sizeof *s->scales);
    s->options.zero_points = s->zero_points = calloc(count, sizeof *s->zero_points);
    if (!s->scales || !s->zero_points)
        return fail_text("out of memory");
    for (uint32_t i = 0; i < count; i++) {
        char *end;
        errno = 0;
        s->scales[i] = strtod(scales, &end);
        if (!end_item(&scales, end))
            return fail_usage(args, "--scale takes numbers with commas between them, not '%s'",
                              arg_text(args, "scale"));
        s->zero_points[i] = i < point_count ? strtoll(points, &end, 10) : s->zero_points[0];
        if (i < point_count && !end_item(&points, end))
            return fail_usage(args,
                              "--zero-point takes whole numbers with commas between them, not '%s'",
                              arg_text(args, "zero-point"));
    }
    s->options.channel_axis = -1;
    return parse_axis(args, "channel-axis", &s->options.channel_axis);
}

static int read_options(session *s)
{
    const arguments *args = s->args;
    const char *axis = arg_text(args, "class-axis");
    if (arg_given(args, "delta") && arg_given(args, "atol"))
        return fail_usage(args, "give -d or --atol, not both");
    if (arg_given(args, "scale") && arg_given(args, "model"))
        return fail_usage(args, "give --scale or --model, not both");
    if (!arg_given(args, "scale") &&
        (arg_given(args, "zero-point") || arg_given(args, "channel-axis")))
        return fail_usage(args, "--zero-point and --channel-axis go with --scale");
    if (arg_given(args, "tensor") && !arg_given(args, "model"))
        return fail_usage(args, "--tensor goes with --model");
    choose_options(s);
    if (axis && strcasecmp(axis, "none") == 0)
        s->options.flags |= TENLODE_DIFF_ONE_ROW;
    else if (parse_axis(args, "class-axis", &s->options.class_axis) != EXIT_DONE)
        return EXIT_FAILED;
    else if (axis)
        s->options.flags |= TENLODE_DIFF_CLASS_AXIS;
    return arg_given(args, "scale") ? parse_scales(s) : EXIT_DONE;
}

static void note_own_difference(session *s, tenlode_diff_kind kind, const char *path,
                                const char *what)
{
    s->out.total.differences++;
    s->out.total.not_compared += kind == TENLODE_DIFF_NOT_COMPARED;
    diff_output_difference(&s->out,
                           &(tenlode_difference){.kind = kind, .path = path, .what = what});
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
    s->out.total.objects += summary.objects;
    s->out.total.differences += summary.differences;
    s->out.total.not_compared += summary.not_compared;
    s->out.total.measured += summary.measured;
    s->out.total.dequantized += summary.dequantized;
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
        if (s->steps[side].count != 1)
            s->out.step = &s->steps[0].index;
    }
    const char *model = arg_text(s->args, "model");
    return model ? tenlode_model_open(model, &s->options.model, err) : TENLODE_OK;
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
    if (s->out.total.objects || s->out.total.differences)
        return TENLODE_OK;
    *err = missing;
    return missing.status;
}

static int compare_and_print(session *s)
{
    tenlode_error err;
    const tenlode_status status = compare(s, &err);
    const bool has_scales = s->options.model || s->options.channel_count;
    tenlode_discard(s->files[0]);
    tenlode_discard(s->files[1]);
    tenlode_model_close(s->options.model);
    const int exit_status = diff_output_end(&s->out, status == TENLODE_OK);
    if (status != TENLODE_OK && status != TENLODE_ERR_CANCELLED)
        return fail(&err);
    if (status == TENLODE_OK && has_scales && !s->out.total.dequantized &&
        !s->out.total.not_compared)
        report("no tensor holds quantized integers, so no scale was used");
    return exit_status;
}

static int run(const arguments *args)
{
    session s = {.args = args};
    int status = read_options(&s);
    if (status == EXIT_DONE)
        status = compare_and_print(&s);
    free(s.scales);
    free(s.zero_points);
    return status;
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
    {"min-top1", OPTION_NUMBER, "X", "least share of rows whose largest element is in one place",
     .most = 1},
    {"min-top5", OPTION_NUMBER, "X", "likewise for the five largest", .most = 1},
    {"min-sqnr", OPTION_NUMBER, "DB", .help = "least ratio of signal to noise, in decibels"},
    {"min-cosine", OPTION_NUMBER, "X", "least cosine similarity", .least = -1, .most = 1},
    {"class-axis", OPTION_TEXT, "N|none",
     .help = "the axis along which a row runs (default: the last); none makes a tensor one row"},
    {"scale", OPTION_TEXT, "X[,...]", .help = "an integer q counts as scale * (q - zero point)"},
    {"zero-point", OPTION_TEXT, "N[,...]", .help = "that zero point (default: 0)"},
    {"channel-axis", OPTION_TEXT, "N", .help = "the axis of several scales (default: the last)"},
    {"model", OPTION_FILE, "MODEL",
     .help = "take the scales from this .tflite or .circle, by the tensors' names"},
    {"tensor", OPTION_TEXT, "NAME", .help = "use the scales of this tensor of the model"},
    {"worst", OPTION_COUNT, "N",
     "the metrics of the N tensors with the lowest SQNR (default in the table: 100)", .least = 1,
     .most = INFINITY},
    {"max-differences", OPTION_COUNT, "N",
     .help = "print no more than N (default: all, or 10 with metrics)"},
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
        "tolerance is given too. Top-1, top-5 and MPEIR judge each row, and take the mean. The "
        "table has the tensor with the most noise first.",
    .uses = USES_INPUT | USES_STEPS | USES_EXCLUDES,
    .options = options,
    .examples = {{"diff expected.h5 obtained.h5 --atol 1e-3", "Exit status 1 if they differ."},
                 {"diff -d 0.001 expected.h5 obtained.h5 /value", "What i5diff does."},
                 {"diff float.h5 int8.h5 --max-mae 0.02 --min-top1 0.98", "Judge by metrics."},
                 {"diff float.npz int8.npz --model int8.tflite --min-sqnr 20",
                  "Find the layer that quantization spoiled."},
                 {"diff run.bp golden.npy /E/x --step 3", "A tensor against a NumPy file."}},
    .run = run,
};
