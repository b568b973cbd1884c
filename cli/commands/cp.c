#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "copy_job.h"
#include "lookup.h"
#include "steps.h"
#include "terminal.h"

/* A path that ends in a slash is the group to copy into; but a group can take the root's place. */
static char *choose_target(const arguments *args, const tenlode_info *source)
{
    const char *from = args->operands[1];
    const char *to = args->operands[3] ? args->operands[3] : from;
    const bool is_root = to[strspn(to, "/")] == 0;
    const bool is_folder = args->operands[3] && (is_root ? source->kind != TENLODE_KIND_GROUP
                                                         : to[strlen(to) - 1] == '/');
    size_t end = strlen(from);
    while (end && from[end - 1] == '/')
        end--;
    size_t start = end;
    while (start && from[start - 1] != '/')
        start--;
    char *target;
    return asprintf(&target, "%s%.*s", to, is_folder ? (int)(end - start) : 0, from + start) < 0
               ? NULL
               : target;
}

static tenlode_status copy(copy_job *job, tenlode_file *from, tenlode_error *err)
{
    const arguments *args = job->args;
    tenlode_node source;
    tenlode_info info;
    TRY(look_up(from, args->operands[1], NULL, NULL, &source, err));
    TRY(tenlode_describe(source, NULL, &info, err));
    char *path = choose_target(args, &info);
    if (!path)
        return error_memory(err);
    if (!arg_given(args, "force"))
        job->options.scope = TENLODE_COPY_NEW;
    copy_job_measure(job, source, NULL);
    const tenlode_status status =
        tenlode_convert_object(source, NULL, job->to, path, &job->options, err);
    free(path);
    return job->options.scope ? hint_for_output(status, err) : status;
}

/* A NumPy file cannot be added to. */
static tenlode_mode mode_for(const arguments *args, const char *name)
{
    const tenlode_format format = tenlode_format_for_name(name);
    if (format == TENLODE_FORMAT_NPY)
        return output_mode(args);
    struct stat facts;
    if (format == TENLODE_FORMAT_SST || stat(name, &facts) != 0)
        return TENLODE_CREATE;
    return S_ISREG(facts.st_mode) && facts.st_size == 0 ? TENLODE_UPDATE_OR_CREATE : TENLODE_UPDATE;
}

static tenlode_status open_files(copy_job *job, tenlode_file **from, tenlode_error *err)
{
    const arguments *args = job->args;
    const char *input = args->operands[0];
    const char *output = args->operands[2];
    if (are_one_file(input, output)) {
        TRY(copy_job_open(job, NULL, output, TENLODE_UPDATE, 0, err));
        *from = job->to;
        return TENLODE_OK;
    }
    const tenlode_mode mode = mode_for(args, output);
    if (mode != TENLODE_UPDATE)
        TRY(check_output_name(input, output, err));
    TRY(open_input(args, input, from, err));
    return copy_job_open(job, *from, output, mode, TENLODE_OPEN_WHOLE, err);
}

static int run(const arguments *args)
{
    copy_job job;
    if (copy_job_begin(&job, args) != EXIT_DONE)
        return EXIT_FAILED;
    tenlode_error err;
    tenlode_file *from = NULL;
    tenlode_status status = open_files(&job, &from, &err);
    const bool is_one_file = from == job.to;
    if (status == TENLODE_OK)
        status = close_output(job.to, copy(&job, from, &err), &err);
    if (!is_one_file)
        tenlode_discard(from);
    return copy_job_end(&job, args->operands[2], status, &err);
}

const command command_cp = {
    .name = "cp",
    .summary = "copy a tensor or a tree into a new or existing file, in one commit",
    .operands = "IN PATH OUT [PATH]",
    .details = "The copy has the same path in OUT, unless a second one is given; if that ends with "
               "a slash, it goes into that group. A name that is taken is replaced only with "
               "--force. IN and OUT may be the same file. All that convert keeps is kept.",
    .uses = USES_COPYING,
    .options = copy_job_options,
    .examples = {{"cp model.h5 /model_weights/dense head.h5", "One group, into a new file."},
                 {"cp run2.h5 /loss all.h5 /runs/2/loss", "A tensor, under another name."},
                 {"cp raw.h5 /frames raw.h5 /packed --filter zstd", "Within one file."}},
    .run = run,
};
