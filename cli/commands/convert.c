#include "base/checked.h"
#include "files.h"
#include "lookup.h"
#include "terminal.h"
#include "value_copy.h"

#define WALK_EVERYTHING (TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE | TENLODE_WALK_ANY_ORDER)

typedef struct conversion {
    const arguments *args;
    step_loop steps;
    tenlode_file *to;
    tenlode_copy_options options;
    uint64_t total_bytes; /* 0 if not known */
    bool is_whole;
    bool was_refused;
} conversion;

static int32_t skip(void *context, const tenlode_error *why)
{
    conversion *c = context;
    c->was_refused = !arg_given(c->args, "skip-unsupported");
    if (c->was_refused)
        return 0;
    report("%s (left out)", why->message);
    c->is_whole = false;
    return 1;
}

static int32_t progress(void *context, uint64_t objects, uint64_t bytes)
{
    const conversion *c = context;
    (void)objects;
    if (c->steps.count == 1)
        progress_show("converting", bytes, c->total_bytes, "bytes");
    else
        progress_show("converting", c->steps.index, c->steps.count, "steps");
    return is_interrupted();
}

/* What is at and below a node. Damage is left for the copy to report. */
typedef struct survey {
    uint64_t bytes;
    uint64_t tensors;
    bool has_more; /* than tensors with their attributes, and bare groups */
    tenlode_node last_tensor;
} survey;

static tenlode_status take_survey(tenlode_node top, survey *s, tenlode_error *err)
{
    *s = (survey){0};
    tenlode_walk *walk;
    TRY(tenlode_walk_open(top, NULL, WALK_EVERYTHING, &walk, err));
    tenlode_status status;
    const tenlode_entry *entry;
    while ((status = tenlode_walk_next(walk, &entry, err)) == TENLODE_OK && entry) {
        const tenlode_info *info = &entry->info;
        if (info->kind == TENLODE_KIND_TENSOR) {
            s->tensors++;
            s->last_tensor = entry->node;
            s->bytes += info->count * tenlode_dtype_size(info->dtype);
        } else {
            s->has_more |= info->kind != TENLODE_KIND_GROUP || info->attr_count;
        }
    }
    tenlode_walk_close(walk);
    return status;
}

/* A .npy file is one tensor without a name, wherever the input has it. */
static tenlode_status copy_to_npy(conversion *c, tenlode_node top, tenlode_error *err)
{
    survey s;
    TRY(take_survey(top, &s, err));
    if (s.tensors != 1) {
        error_format(err, TENLODE_ERR_UNSUPPORTED,
                     "a .npy file holds one tensor, not %" PRIu64 ": name one, or convert to .npz",
                     s.tensors);
        return place_at_node(top, err);
    }
    if (s.has_more) {
        error_format(err, TENLODE_ERR_UNSUPPORTED, "a .npy file holds no attributes or links");
        const tenlode_status status = place_at_node(top, err);
        if (!skip(c, err))
            return status;
    }
    c->total_bytes = s.bytes;
    return tenlode_copy(s.last_tensor, NULL, tenlode_root(c->to), NPY_PATH, &c->options, err);
}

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
    if (tenlode_find(tenlode_root(c->to), source->path, &target, NULL) != TENLODE_OK)
        return TENLODE_OK;
    TRY(tenlode_describe(target, NULL, &info, err));
    if (info.attr_count == source->info.attr_count && c->is_whole)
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
    const char *path = c->args->operands[2];
    tenlode_node top;
    TRY(look_up(c->steps.file, path, NULL, NULL, &top, err));
    if (tenlode_format_for_name(c->args->operands[1]) == TENLODE_FORMAT_NPY)
        return copy_to_npy(c, top, err);
    survey s;
    if (progress_is_wanted() && c->steps.count == 1 && take_survey(top, &s, NULL) == TENLODE_OK)
        c->total_bytes = s.bytes;

    const bool has_steps = file_has(c->to, TENLODE_HAS_STEPS);
    tenlode_step_state state;
    if (has_steps)
        TRY(tenlode_step_begin(c->to, c->steps.timeout, &state, err));
    TRY(tenlode_copy(top, NULL, tenlode_root(c->to), path, &c->options, err));
    if (!is_first)
        TRY(remove_stale_attributes(c, top, err));
    return has_steps ? tenlode_step_end(c->to, err) : TENLODE_OK;
}

static tenlode_status refuse_steps(const conversion *c, tenlode_error *err)
{
    error_format(err, TENLODE_ERR_UNSUPPORTED,
                 "it has several steps, and %s can hold only one: choose it with --step N, or use "
                 "'tenlode pmd convert' for an openPMD series",
                 c->args->operands[1]);
    error_prefix_place(err, c->args->operands[0], NULL);
    return TENLODE_ERR_UNSUPPORTED;
}

static tenlode_status copy_steps(conversion *c, tenlode_error *err)
{
    for (bool is_first = true; !c->steps.is_done; is_first = false) {
        if ((c->steps.count > 1 || !is_first) && !file_has(c->to, TENLODE_HAS_STEPS))
            return refuse_steps(c, err);
        TRY(copy_step(c, is_first, err));
        const bool ends_early = steps_next(&c->steps, err) != TENLODE_OK;
        if (is_interrupted())
            return TENLODE_ERR_CANCELLED;
        if (ends_early) {
            report_error(err);
            c->is_whole = false;
            break;
        }
    }
    return TENLODE_OK;
}

static tenlode_status convert(conversion *c, tenlode_file *from, tenlode_error *err)
{
    const tenlode_write_options compression = compression_options(c->args);
    c->options = TENLODE_COPY_OPTIONS(.flags = compression.flags, .deflate = compression.deflate,
                                      .codec = compression.codec, .context = c, .skip = skip,
                                      .progress = progress);
    TRY(steps_begin(&c->steps, c->args, from, err));
    catch_interrupts();
    /* A stream cannot be read again, so each of its steps is kept as it comes. */
    TRY(open_for_writing(c->args, c->args->operands[1], output_mode(c->args),
                         c->steps.is_stream ? 0 : TENLODE_OPEN_WHOLE, &c->to, err));
    return close_output(c->to, copy_steps(c, err), err);
}

static int run(const arguments *args)
{
    tenlode_error err;
    tenlode_file *from;
    if (check_output_name(args->operands[0], args->operands[1], &err) != TENLODE_OK ||
        open_input(args, args->operands[0], &from, &err) != TENLODE_OK)
        return fail(&err);
    conversion c = {.args = args, .is_whole = true};
    const tenlode_status status = convert(&c, from, &err);
    tenlode_discard(from);
    if (status == TENLODE_OK)
        return c.is_whole ? EXIT_DONE : EXIT_FLAWED;
    if (is_interrupted())
        return fail_text("%s: interrupted", args->operands[1]);
    return c.was_refused ? fail_text("%s (--skip-unsupported leaves it out)", err.message)
                         : fail(&err);
}

const command command_convert = {
    .name = "convert",
    .summary = "copy a file into another format, or compress it",
    .operands = "IN OUT [PATH]",
    .details = "The extension of OUT chooses the format: .h5, .npy, .npz, .bp, .bp4, .bp5 or .sst. "
               "Attributes, links, records and steps come along; what OUT cannot hold is refused. "
               "With PATH, only that tensor or group is copied.",
    .uses =
        USES_INPUT | USES_STEPS | USES_OUTPUT | USES_FORCE | USES_COMPRESSION | USES_ADIOS_OUTPUT,
    .options =
        (const option[]){{"skip-unsupported", OPTION_FLAG,
                          .help = "leave out what OUT cannot hold, name it, and exit with 1"},
                         {0}},
    .examples = {{"convert big.h5 small.h5 --deflate 4", "Compress every tensor."},
                 {"convert model.h5 model.npz --skip-unsupported", "Tensors without attributes."},
                 {"convert run.bp step3.h5 --step 3", "One step of an ADIOS2 file."}},
    .run = run,
};
