#include <string.h>
#include <strings.h>

#include "files.h"
#include "minmax_common.h"

static tenlode_status save_plot(const arguments *args, const tenlode_minmax *set,
                                tenlode_error *err)
{
    const tenlode_minmax_rule rule = chosen_rule(args);
    const char *title = arg_given(args, "title") ? arg_text(args, "title") : args->operands[0];
    const char *name = arg_text(args, "output");
    const tenlode_open_options options = output_options(args);
    return hint_for_output(
        tenlode_minmax_save_plot(set, &rule, title, name, output_mode(args), &options, err), err);
}

static int run(const arguments *args)
{
    const char *extension = strrchr(arg_text(args, "output"), '.');
    if (!extension || strcasecmp(extension, ".svg") != 0)
        return fail_usage(args, "the picture is SVG, so the name after -o must end in .svg");
    tenlode_minmax *set = NULL;
    tenlode_error err;
    int status = load_records(args, args->operands[0], &set);
    if (status == EXIT_DONE && save_plot(args, set, &err) != TENLODE_OK)
        status = fail(&err);
    tenlode_minmax_free(set);
    return status;
}

const command command_minmax_plot = {
    .name = "minmax plot",
    .summary = "draw each tensor's spread over the runs, and its range",
    .operands = "FILE",
    .details = "The picture has all tensors on one scale, then a row for each with histograms of "
               "its minima and maxima. Bars outside the green band are runs that the range clips.",
    .uses = USES_INPUT | USES_FORCE,
    .options =
        (const option[]){
            {"output", OPTION_FILE, "OUT.svg", "the picture", 'o', .is_required = true},
            {"title", OPTION_TEXT, "TEXT", .help = "its heading (default: FILE)"},
            {0}},
    .shared_options = range_options,
    .examples = {{"minmax plot minmax.h5 -o ranges.svg --max-percentile 95",
                  "See what a lower percentile would clip."}},
    .run = run,
};
