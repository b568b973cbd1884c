#include "base/buffer.h"
#include "copy_job.h"
#include "lookup.h"
#include "steps.h"
#include "terminal.h"

typedef struct conversion {
    copy_job job;
    step_loop steps;
} conversion;

/* Gathers the names of the attributes of `target` that `source` lacks, each with its NUL. */
static tenlode_status list_surplus(tenlode_node source, tenlode_node target, buffer *names,
                                   tenlode_error *err)
{
    tenlode_walk *walk;
    TRY(tenlode_walk_open(target, NULL, TENLODE_WALK_ATTRS, &walk, err));
    tenlode_status status;
    const tenlode_entry *attr;
    while ((status = tenlode_walk_next(walk, &attr, err)) == TENLODE_OK && attr) {
        tenlode_node found;
        if (tenlode_find_attr(source, NULL, attr->name, &found, NULL) == TENLODE_ERR_NOT_FOUND &&
            !buffer_append(names, attr->name, strlen(attr->name) + 1)) {
            status = error_memory(err);
            break;
        }
    }
    tenlode_walk_close(walk);
    return status;
}

static tenlode_status remove_surplus(const conversion *c, const tenlode_entry *source,
                                     tenlode_error *err)
{
    tenlode_node target;
    tenlode_info info;
    /* The object may have been left out. */
    if (tenlode_find(tenlode_root(c->job.to), source->path, &target, NULL) != TENLODE_OK)
        return TENLODE_OK;
    TRY(tenlode_describe(target, NULL, &info, err));
    if (info.attr_count == source->info.attr_count && c->job.is_whole)
        return TENLODE_OK;
    buffer names = {0};
    tenlode_status status = list_surplus(source->node, target, &names, err);
    for (size_t at = 0; status == TENLODE_OK && at < names.size;) {
        const char *name = (const char *)names.bytes + at;
        status = tenlode_remove_attr(target, NULL, name, err);
        at += strlen(name) + 1;
    }
    buffer_free(&names);
    return status;
}

/* A writer keeps attributes from step to step, also those that the input no longer has. */
static tenlode_status remove_stale_attributes(const conversion *c, tenlode_node top,
                                              tenlode_error *err)
{
    tenlode_walk *walk;
    TRY(tenlode_walk_open(top, NULL, WALK_EVERYTHING, &walk, err));
    tenlode_status status;
    const tenlode_entry *entry;
    do
        status = tenlode_walk_next(walk, &entry, err);
    while (status == TENLODE_OK && entry && (status = remove_surplus(c, entry, err)) == TENLODE_OK);
    tenlode_walk_close(walk);
    return status;
}

static tenlode_status copy_step(conversion *c, bool is_first, tenlode_error *err)
{
    const char *path = c->job.args->operands[2];
    tenlode_node top;
    TRY(look_up(c->steps.file, path, NULL, NULL, &top, err));
    c->job.step = c->steps.index;
    const bool has_steps = file_has(c->job.to, TENLODE_HAS_STEPS);
    tenlode_step_state state;
    if (has_steps)
        TRY(tenlode_step_begin(c->job.to, c->steps.timeout, &state, err));
    TRY(copy_job_run(&c->job, top, path, err));
    if (!is_first)
        TRY(remove_stale_attributes(c, top, err));
    return has_steps ? tenlode_step_end(c->job.to, err) : TENLODE_OK;
}

static tenlode_status refuse_steps(const conversion *c, tenlode_error *err)
{
    error_format(err, TENLODE_ERR_UNSUPPORTED,
                 "it has several steps, and %s can hold only one: choose it with --step N, or use "
                 "'tenlode pmd convert' for an openPMD series",
                 c->job.args->operands[1]);
    error_prefix_place(err, c->job.args->operands[0], NULL);
    return TENLODE_ERR_UNSUPPORTED;
}

static tenlode_status copy_steps(conversion *c, tenlode_error *err)
{
    for (bool is_first = true; !c->steps.is_done; is_first = false) {
        if ((c->steps.count > 1 || !is_first) && !file_has(c->job.to, TENLODE_HAS_STEPS))
            return refuse_steps(c, err);
        TRY(copy_step(c, is_first, err));
        const bool ends_early = steps_next(&c->steps, err) != TENLODE_OK;
        if (is_interrupted())
            return TENLODE_ERR_CANCELLED;
        if (ends_early) {
            report_error(err);
            c->job.is_whole = false;
            break;
        }
    }
    return TENLODE_OK;
}

static tenlode_status convert(conversion *c, tenlode_file *from, tenlode_error *err)
{
    const arguments *args = c->job.args;
    TRY(steps_begin(&c->steps, args, from, err));
    c->job.step_count = c->steps.count;
    /* A stream cannot be read again, so each of its steps is kept as it comes. */
    TRY(copy_job_open(&c->job, from, args->operands[1], output_mode(args),
                      c->steps.is_stream ? 0 : TENLODE_OPEN_WHOLE, err));
    return close_output(c->job.to, copy_steps(c, err), err);
}

static int run(const arguments *args)
{
    tenlode_error err;
    tenlode_file *from;
    conversion c;
    if (copy_job_begin(&c.job, args) != EXIT_DONE)
        return EXIT_FAILED;
    if (check_output_name(args->operands[0], args->operands[1], &err) != TENLODE_OK ||
        open_input(args, args->operands[0], &from, &err) != TENLODE_OK)
        return fail(&err);
    const tenlode_status status = convert(&c, from, &err);
    tenlode_discard(from);
    return copy_job_end(&c.job, args->operands[1], status, &err);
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
