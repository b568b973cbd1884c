#include "copy_job.h"

#include "terminal.h"

const option copy_job_options[] = {
    {"skip-unsupported", OPTION_FLAG,
     .help = "leave out what OUT cannot hold, name it, and exit with 1"},
    {0}};

static int32_t skip(void *context, const tenlode_error *why)
{
    copy_job *job = context;
    job->was_refused = !arg_given(job->args, "skip-unsupported");
    if (job->was_refused)
        return 0;
    report("%s (left out)", why->message);
    job->is_whole = false;
    return 1;
}

static void note(void *context, const tenlode_error *what)
{
    copy_job *job = context;
    report("%s", what->message);
    job->is_whole &= what->status == TENLODE_OK;
}

static int32_t progress(void *context, uint64_t objects, uint64_t bytes)
{
    const copy_job *job = context;
    (void)objects;
    if (job->steps)
        progress_show("copying", job->steps->index, job->steps->count, "steps");
    else
        progress_show("copying", bytes, job->total_bytes, "bytes");
    return is_interrupted();
}

int copy_job_begin(copy_job *job, const arguments *args)
{
    *job = (copy_job){.args = args, .is_whole = true};
    if (parse_chunks(args, &job->chunk) != EXIT_DONE)
        return EXIT_FAILED;
    const tenlode_write_options compression = compression_options(args);
    job->options =
        TENLODE_COPY_OPTIONS(.flags = compression.flags, .deflate = compression.deflate,
                             .codec = compression.codec, .filter = compression.filter,
                             .chunk = job->chunk.rank ? job->chunk.extents : NULL,
                             .chunk_rank = job->chunk.rank,
                             .exclude = arg_texts(args, "exclude", job->excluded_paths),
                             .exclude_attrs = arg_texts(args, "exclude-attr", job->excluded_attrs),
                             .context = job, .skip = skip, .note = note, .progress = progress);
    return EXIT_DONE;
}

tenlode_status copy_job_open(copy_job *job, tenlode_file *from, const char *name, tenlode_mode mode,
                             uint32_t flags, tenlode_error *err)
{
    tenlode_open_options options = output_options(job->args);
    options.flags |= flags;
    void *user_block = NULL;
    if (mode != TENLODE_UPDATE)
        TRY(tenlode_convert_prepare(from, name, &options, &user_block, err));
    const tenlode_status status = open_for_writing(name, mode, &options, &job->to, err);
    tenlode_free(user_block);
    return status;
}

void copy_job_measure(copy_job *job, tenlode_node at, const char *path)
{
    /* Damage is left for the copy to report. */
    if (!progress_is_wanted() || job->steps ||
        tenlode_convert_size(at, path, &job->options, &job->total_bytes, NULL) != TENLODE_OK)
        job->total_bytes = 0;
}

int copy_job_end(const copy_job *job, const char *output, tenlode_status status,
                 const tenlode_error *err)
{
    if (status == TENLODE_OK)
        return job->is_whole ? EXIT_DONE : EXIT_FLAWED;
    if (is_interrupted())
        return fail_text("%s: interrupted", output);
    return job->was_refused ? fail_text("%s (--skip-unsupported leaves it out)", err->message)
                            : fail(err);
}
