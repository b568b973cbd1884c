#include "files.h"
#include "minmax_common.h"
#include "tenlode/matcher.h"

/* Returns whether anything was left out. */
static bool report_omissions(const tenlode_matcher *matcher)
{
    const char *message = NULL;
    uint64_t causes = 0;
    for (uint64_t count = 0; (message = tenlode_matcher_omission(matcher, causes, &count));) {
        if (causes++ >= MOST_NAMED)
            continue;
        if (count == 1)
            report("%s; left out", message);
        else
            report("%s; left out %" PRIu64 " times", message, count);
    }
    if (causes > MOST_NAMED)
        report("%" PRIu64 " more tensor%s left out: is it the right model?", causes - MOST_NAMED,
               plural(causes - MOST_NAMED));
    return causes > 0;
}

/* Nothing is committed until every input has been read. */
static int record_all(const arguments *args, tenlode_matcher *matcher)
{
    tenlode_recorder *recorder = NULL;
    if (open_recorder(args, &recorder) != EXIT_DONE)
        return EXIT_FAILED;
    const tenlode_open_options options = input_options(args);
    uint64_t runs = 0;
    tenlode_error err;
    tenlode_status status = tenlode_matcher_name_all(matcher, recorder, &err);
    for (size_t i = 1; i < args->operand_count && status == TENLODE_OK; i++) {
        progress_show("recording", i - 1, args->operand_count - 1, "files");
        status = hint_for_input(tenlode_matcher_record_file(matcher, recorder, args->operands[i],
                                                            &options, &runs, &err),
                                &err);
    }
    progress_clear();
    const bool is_flawed = report_omissions(matcher);
    if (close_recorder(recorder, status, &err) != EXIT_DONE)
        return EXIT_FAILED;
    printf("%" PRIu64 " run%s recorded\n", runs, plural(runs));
    return is_flawed ? EXIT_FLAWED : EXIT_DONE;
}

static int run(const arguments *args)
{
    const uint32_t flags = arg_given(args, "any-shape") ? TENLODE_MATCHER_ANY_SHAPE : 0;
    tenlode_model *model = NULL;
    tenlode_matcher *matcher = NULL;
    tenlode_error err;
    const bool is_ready = tenlode_model_open(args->operands[0], &model, &err) == TENLODE_OK &&
                          tenlode_matcher_open(model, 0, flags, &matcher, &err) == TENLODE_OK;
    const int status = is_ready ? record_all(args, matcher) : fail(&err);
    tenlode_matcher_close(matcher);
    tenlode_model_close(model);
    return status;
}

const command command_minmax_record = {
    .name = "minmax record",
    .summary = "make a min-max file from saved activations or a calibration set",
    .operands = "MODEL IN...",
    .details =
        "Runs no model. A tensor dump, or an .npz or other file of tensors, is one run, and "
        "its tensors are matched to the model's inputs and op outputs by name. A calibration "
        "set gives a run for each record, with the inputs alone.\n"
        "Each must hold floats, in the shape that the model gives it, or nothing is written. "
        "Constants, and tensors that are not float32 in the model, need no range. A tensor that "
        "the model lacks, or that has nothing but NaN, is left out and makes the exit status 1.\n"
        "OUT gets the tensors' names, for `embed` and `merge` to check, unless it is raw.",
    .uses = USES_INPUT | USES_OUTPUT | USES_FORCE,
    .options =
        (const option[]){{"output", OPTION_FILE, "OUT", "the min-max file; raw if it ends in .bin",
                          'o', .is_required = true},
                         APPEND_OPTION,
                         {"any-shape", OPTION_FLAG,
                          .help = "do not check shapes, as for a model that ran resized"},
                         {0}},
    .examples = {{"minmax record net.circle calib.h5 activations/*.npz -o minmax.h5",
                  "Inputs from a calibration set, the rest from a framework's own run."}},
    .run = run,
};
