#include "copy_job.h"

#include "base/glob.h"
#include "lookup.h"
#include "tenlode/guard.h"
#include "tenlode/storage.h"
#include "terminal.h"
#include "value_copy.h"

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
    if (job->step_count == 1)
        progress_show("copying", bytes, job->total_bytes, "bytes");
    else
        progress_show("copying", job->step, job->step_count, "steps");
    return is_interrupted();
}

int copy_job_begin(copy_job *job, const arguments *args)
{
    *job = (copy_job){.args = args, .step_count = 1, .is_whole = true};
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

static bool starts_hdf5_file(const char *name, tenlode_mode mode)
{
    return mode != TENLODE_UPDATE && tenlode_format_for_name(name) <= TENLODE_FORMAT_HDF5;
}

tenlode_status copy_job_open(copy_job *job, tenlode_file *from, const char *name, tenlode_mode mode,
                             uint32_t flags, tenlode_error *err)
{
    tenlode_open_options options = output_options(job->args);
    options.flags |= flags;
    void *user_block = NULL;
    if (starts_hdf5_file(name, mode)) {
        tenlode_object *root = NULL;
        TRY(tenlode_describe_object(tenlode_root(from), NULL, &root, err));
        options.root_order = root->order;
        tenlode_free(root);
        TRY(tenlode_read_user_block(from, &user_block, &options.user_block_size, err));
        options.user_block = user_block;
    }
    catch_interrupts();
    const tenlode_status status = open_for_writing(job->args, name, mode, &options, &job->to, err);
    tenlode_free(user_block);
    return status;
}

/* What is at and below a node. Damage is left for the copy to report. */
typedef struct survey {
    uint64_t bytes;
    uint64_t tensors;
    bool has_more; /* than tensors with their attributes, and bare groups */
    tenlode_node last_tensor;
} survey;

static tenlode_status keeps_attrs(const copy_job *job, tenlode_node group, bool *answer,
                                  tenlode_error *err)
{
    tenlode_walk *walk;
    TRY(tenlode_walk_open(group, NULL, TENLODE_WALK_ATTRS, &walk, err));
    tenlode_status status;
    const tenlode_entry *attr;
    while ((status = tenlode_walk_next(walk, &attr, err)) == TENLODE_OK && attr)
        *answer |= !globs_match_name(job->options.exclude_attrs, attr->name);
    tenlode_walk_close(walk);
    return status;
}

static tenlode_status take_survey(const copy_job *job, tenlode_node top, survey *s,
                                  tenlode_error *err)
{
    *s = (survey){0};
    tenlode_walk *walk;
    TRY(tenlode_walk_open(top, NULL, WALK_EVERYTHING, &walk, err));
    tenlode_status status = TENLODE_OK;
    const tenlode_entry *entry;
    while (!status && (status = tenlode_walk_next(walk, &entry, err)) == TENLODE_OK && entry) {
        const tenlode_info *info = &entry->info;
        if (globs_match_path(job->options.exclude, entry->path)) {
            tenlode_walk_skip(walk);
        } else if (info->kind == TENLODE_KIND_TENSOR) {
            s->tensors++;
            s->last_tensor = entry->node;
            s->bytes += info->count * tenlode_dtype_size(info->dtype);
        } else if (info->kind != TENLODE_KIND_GROUP) {
            s->has_more = true;
        } else if (info->attr_count && !s->has_more) {
            status = keeps_attrs(job, entry->node, &s->has_more, err);
        }
    }
    tenlode_walk_close(walk);
    return status;
}

/* A .npy file is one tensor without a name, wherever the input has it. */
static tenlode_status copy_to_npy(copy_job *job, tenlode_node top, tenlode_error *err)
{
    survey s;
    TRY(take_survey(job, top, &s, err));
    if (s.tensors != 1) {
        error_format(err, TENLODE_ERR_UNSUPPORTED,
                     "a .npy file holds one tensor, not %" PRIu64 ": name one, or convert to .npz",
                     s.tensors);
        return place_at_node(top, err);
    }
    if (s.has_more) {
        error_format(err, TENLODE_ERR_UNSUPPORTED, "a .npy file holds no attributes or links");
        const tenlode_status status = place_at_node(top, err);
        if (!skip(job, err))
            return status;
    }
    job->total_bytes = s.bytes;
    return tenlode_copy(s.last_tensor, NULL, tenlode_root(job->to), NPY_PATH, &job->options, err);
}

tenlode_status copy_job_run(copy_job *job, tenlode_node top, const char *path, tenlode_error *err)
{
    tenlode_file_info target;
    tenlode_describe_file(job->to, &target);
    if (target.format == TENLODE_FORMAT_NPY)
        return copy_to_npy(job, top, err);
    survey s;
    if (progress_is_wanted() && job->step_count == 1 && !take_survey(job, top, &s, NULL))
        job->total_bytes = s.bytes;
    return tenlode_copy_guarded(top, NULL, tenlode_root(job->to), path, &job->options, err);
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
