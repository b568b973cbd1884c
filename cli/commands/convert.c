#include "copy_job.h"
#include "lookup.h"
#include "steps.h"
#include "terminal.h"

static tenlode_status copy_steps(copy_job *job, step_loop *steps, tenlode_error *err)
{
    const char *path = job->args->operands[2];
    tenlode_convert_outcome outcome;
    copy_job_measure(job, tenlode_root(steps->file), path);
    const tenlode_status status =
        tenlode_convert_steps(steps, path, job->to, &job->options, &outcome, err);
    if (outcome.needs_steps)
        add_to_message(
            err, ": choose it with --step N, or use 'tenlode pmd convert' for an openPMD series");
    if (status == TENLODE_OK &&
        hint_for_steps(outcome.early_end.status, &outcome.early_end) != TENLODE_OK) {
        report_error(&outcome.early_end);
        job->is_whole = false;
    }
    return suggest_name(status, steps->file, path, NULL, err);
}

static tenlode_status convert(copy_job *job, tenlode_file *from, step_loop *steps,
                              tenlode_error *err)
{
    const arguments *args = job->args;
    TRY(steps_begin(steps, args, from, err));
    job->steps = steps->count == 1 ? NULL : steps;
    /* A stream cannot be read again, so each of its steps is kept as it comes. */
    TRY(copy_job_open(job, from, args->operands[1], output_mode(args),
                      steps->is_stream ? 0 : TENLODE_OPEN_WHOLE, err));
    return close_output(job->to, copy_steps(job, steps, err), err);
}

static int run(const arguments *args)
{
    tenlode_error err;
    tenlode_file *from;
    copy_job job;
    step_loop steps;
    if (copy_job_begin(&job, args) != EXIT_DONE)
        return EXIT_FAILED;
    if (check_output_name(args->operands[0], args->operands[1], &err) != TENLODE_OK ||
        open_input(args, args->operands[0], &from, &err) != TENLODE_OK)
        return fail(&err);
    const tenlode_status status = convert(&job, from, &steps, &err);
    tenlode_discard(from);
    return copy_job_end(&job, args->operands[1], status, &err);
}

const command command_convert = {
    .name = "convert",
    .summary = "copy a file into another format, or compress it",
    .operands = "IN OUT [PATH]",
    .details =
        "The extension of OUT chooses the format: .h5, .npy, .npz, .bp, .bp4, .bp5 or .sst. "
        "A copy from HDF5 to HDF5 keeps everything, and chunks that need no change are copied "
        "as they are. What another format cannot hold is refused, and what it holds in "
        "another form is named. With PATH, only that tensor or group is copied.",
    .uses = USES_COPYING,
    .options = copy_job_options,
    .examples = {{"convert big.h5 small.h5 --deflate 4", "Compress every tensor."},
                 {"convert scan.h5 fast.h5 --filter zstd:3 --chunks 1,512,512", "Other storage."},
                 {"convert model.h5 lean.h5 --exclude optimizer_weights", "Without one group."},
                 {"convert model.h5 model.npz --skip-unsupported", "Tensors without attributes."},
                 {"convert run.bp step3.h5 --step 3", "One step of an ADIOS2 file."}},
    .run = run,
};
