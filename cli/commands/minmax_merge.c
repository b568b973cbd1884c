#include <stdlib.h>

#include "minmax_common.h"

static int write_all(const arguments *args, tenlode_minmax *const *sets)
{
    tenlode_recorder *recorder = NULL;
    if (open_recorder(args, &recorder) != EXIT_DONE)
        return EXIT_FAILED;
    tenlode_error err;
    tenlode_status status = TENLODE_OK;
    bool is_complete = true;
    bool loses_names = false;
    for (size_t i = 0; i < args->operand_count && status == TENLODE_OK; i++) {
        tenlode_minmax_info info;
        tenlode_minmax_describe(sets[i], &info);
        is_complete &= info.ignored == NULL;
        status = tenlode_recorder_add_runs(recorder, sets[i], &err);
        if (status == TENLODE_ERR_ARGUMENT)
            tenlode_error_wrap(&err, "cannot add %s", args->operands[i]);
        loses_names |= has_names(sets[i]) && !tenlode_recorder_keeps_names(recorder);
    }
    const int closed = close_recorder(recorder, status, &err);
    if (closed == EXIT_DONE && loses_names)
        report("%s: this form has no place for the tensors' names, so they are left out",
               arg_text(args, "output"));
    return closed == EXIT_DONE && !is_complete ? EXIT_FLAWED : closed;
}

/* All inputs are read first, so a bad one leaves the output alone, and one may be the output. */
static int run(const arguments *args)
{
    tenlode_minmax **sets = calloc(args->operand_count, sizeof(tenlode_minmax *));
    if (!sets)
        return fail_text("out of memory");
    int status = EXIT_DONE;
    for (size_t i = 0; i < args->operand_count && status == EXIT_DONE; i++)
        status = load_minmax(args, args->operands[i], &sets[i]);
    if (status == EXIT_DONE)
        status = write_all(args, sets);
    for (size_t i = 0; i < args->operand_count; i++)
        tenlode_minmax_free(sets[i]);
    free(sets);
    return status;
}

const command command_minmax_merge = {
    .name = "minmax merge",
    .summary = "join the runs of min-max files, or convert between HDF5 and raw",
    .operands = "IN...",
    .details =
        "The runs follow one another in the order of the inputs, and are numbered anew. OUT "
        "is raw if its name ends in .bin. The exit status is 1 if an input holds anything "
        "among its runs that had to be left out.\n"
        "Inputs that give one tensor different names are of different models, and are refused.",
    .uses = USES_INPUT | USES_OUTPUT | USES_FORCE,
    .options = (const option[]){{"output", OPTION_FILE, "OUT", "the min-max file to write", 'o',
                                 .is_required = true},
                                APPEND_OPTION,
                                WHOLE_RUNS_OPTION,
                                IGNORE_NAMES_OPTION,
                                {0}},
    .examples = {{"minmax merge phone.bin tv.bin -o all.h5", "The runs of two devices, as HDF5."},
                 {"minmax merge today.h5 -o all.bin --append", "Further runs for a raw file."}},
    .run = run,
};
