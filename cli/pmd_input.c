#include "pmd_input.h"

#include <string.h>
#include <sys/stat.h>

#include "files.h"
#include "terminal.h"

const option pmd_input_options[] = {
    {"iteration", OPTION_COUNT, "N", .help = "only this iteration"},
    {0},
};

/* People name a file-based series by its folder, or with a shell's wildcard. */
static void hint_at_pattern(const char *name)
{
    struct stat facts;
    const bool exists = stat(name, &facts) == 0;

    if (exists ? S_ISDIR(facts.st_mode) && tenlode_format_for_name(name) == TENLODE_FORMAT_AUTO
               : strchr(name, '*') != NULL)
        report("a series of files is named with %%T for the iteration, as in 'out/data_%%T.h5'");
}

bool pmd_input_open(pmd_input *in, const arguments *args)
{
    const tenlode_open_options open = input_options(args);
    tenlode_error err;

    *in = (pmd_input){.args = args, .is_whole = true};
    if (arg_given(args, "step")) {
        fail_usage(args, "a series has iterations: use --iteration, not --step");
        return false;
    }
    if (hint_for_input(tenlode_pmd_open(args->operands[0], TENLODE_READ,
                                        &TENLODE_PMD_OPTIONS(.open = &open), &in->series, &err),
                       &err) != TENLODE_OK) {
        report_error(&err);
        hint_at_pattern(args->operands[0]);
        return false;
    }
    tenlode_pmd_describe_series(in->series, &in->info);
    return true;
}

/* Only a stream is waited for, unless --timeout asks to follow a file that is being written. */
static tenlode_status move_on(pmd_input *in, bool *is_ready, tenlode_error *err)
{
    const char *name = in->args->operands[0];
    const bool waits = in->info.is_stream || arg_given(in->args, "timeout");
    const double timeout = waits ? input_options(in->args).timeout : 0;
    tenlode_step_state state = TENLODE_STEP_END;

    if (arg_given(in->args, "iteration")) {
        in->is_done = true;
        TRY(tenlode_pmd_seek(in->series, arg_count(in->args, "iteration", 0), &in->iteration, err));
        *is_ready = true;
        return TENLODE_OK;
    }
    if (waits)
        fflush(stdout);
    TRY(tenlode_pmd_next(in->series, timeout, &state, &in->iteration, err));
    *is_ready = state == TENLODE_STEP_READY;
    in->is_done = !*is_ready;
    if (state != TENLODE_STEP_NOT_YET)
        return TENLODE_OK;
    if (waits)
        return error_set(err, TENLODE_ERR_TIMEOUT,
                         "%s: no iteration came within %g s (see --timeout)", name, timeout);
    return error_set(err, TENLODE_ERR_TIMEOUT,
                     "%s: it is still being written (--timeout waits for more iterations)", name);
}

void pmd_input_note(pmd_input *in, tenlode_status status, const tenlode_error *err)
{
    if (status != TENLODE_OK) {
        report_error(err);
        in->is_whole = false;
    }
}

bool pmd_input_next(pmd_input *in)
{
    bool is_ready = false;
    tenlode_error err;

    while (!is_ready && !in->is_done && !output_has_failed() && !is_interrupted())
        pmd_input_note(in, hint_for_input(move_on(in, &is_ready, &err), &err), &err);
    tenlode_pmd_describe_series(in->series, &in->info);
    in->count += is_ready;
    return is_ready;
}

bool pmd_input_has_content(const pmd_input *in)
{
    return in->count || (in->is_whole && in->info.encoding != TENLODE_PMD_AUTO);
}

int pmd_input_close(pmd_input *in)
{
    tenlode_pmd_discard(in->series);
    if (pmd_input_has_content(in))
        return in->is_whole ? EXIT_DONE : EXIT_FLAWED;
    if (in->is_whole && !is_interrupted())
        report("%s: the stream ended before its first step", in->args->operands[0]);
    return EXIT_FAILED;
}

const char *pmd_encoding_word(tenlode_pmd_encoding encoding)
{
    return encoding == TENLODE_PMD_FILE_BASED    ? "file"
           : encoding == TENLODE_PMD_GROUP_BASED ? "group"
                                                 : "variable";
}
