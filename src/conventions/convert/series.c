/* Copies step after step. */
#include "base/buffer.h"
#include "base/error.h"
#include "base/options.h"
#include "tenlode/convert.h"

typedef struct conversion {
    tenlode_steps *steps;
    const char *path;
    tenlode_file *to;
    bool has_steps;      /* the target */
    bool may_lack_attrs; /* of the input, so that equal counts prove nothing */
    tenlode_copy_options given;
} conversion;

static int32_t pass_skip(void *context, const tenlode_error *why)
{
    conversion *c = context;
    c->may_lack_attrs = true;
    return c->given.skip && c->given.skip(c->given.context, why);
}

static void pass_note(void *context, const tenlode_error *what)
{
    const conversion *c = context;
    if (c->given.note)
        c->given.note(c->given.context, what);
}

static int32_t pass_progress(void *context, uint64_t objects, uint64_t bytes)
{
    const conversion *c = context;
    return c->given.progress && c->given.progress(c->given.context, objects, bytes);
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
    if (info.attr_count == source->info.attr_count && !c->may_lack_attrs)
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
    TRY(tenlode_walk_open(top, NULL,
                          TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE | TENLODE_WALK_ANY_ORDER,
                          &walk, err));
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
    tenlode_copy_options options = c->given;
    options.struct_size = sizeof options;
    options.context = c;
    options.skip = pass_skip;
    options.note = pass_note;
    options.progress = pass_progress;

    tenlode_node top;
    tenlode_step_state state;
    TRY(tenlode_find(tenlode_root(c->steps->file), c->path, &top, err));
    if (c->has_steps)
        TRY(tenlode_step_begin(c->to, c->steps->timeout, &state, err));
    TRY(tenlode_convert_object(top, NULL, c->to, c->path, &options, err));
    if (!is_first)
        TRY(remove_stale_attributes(c, top, err));
    return c->has_steps ? tenlode_step_end(c->to, err) : TENLODE_OK;
}

static tenlode_status refuse_steps(tenlode_file *from, const char *target, tenlode_error *err)
{
    tenlode_file_info source;
    tenlode_describe_file(from, &source);
    error_format(err, TENLODE_ERR_UNSUPPORTED, "it has several steps, and %s can hold only one",
                 target);
    error_prefix_place(err, source.name, NULL);
    return TENLODE_ERR_UNSUPPORTED;
}

tenlode_status tenlode_convert_steps(tenlode_steps *steps, const char *path, tenlode_file *to,
                                     const tenlode_copy_options *options,
                                     tenlode_convert_outcome *outcome, tenlode_error *err)
{
    if (!steps || !steps->file || !to || !outcome)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    *outcome = (tenlode_convert_outcome){0};
    tenlode_file_info target;
    tenlode_describe_file(to, &target);
    conversion c = {steps, path, to, .has_steps = target.capabilities & TENLODE_HAS_STEPS};
    TRY(options_copy(&c.given, sizeof c.given, options, err));
    c.may_lack_attrs = c.given.exclude_attrs && *c.given.exclude_attrs;

    while (!steps->is_done) {
        outcome->needs_steps = !c.has_steps && (steps->count > 1 || outcome->steps);
        if (outcome->needs_steps)
            return refuse_steps(steps->file, target.name, err);
        TRY(copy_step(&c, outcome->steps == 0, err));
        outcome->steps++;
        const tenlode_status status = tenlode_steps_next(steps, &outcome->early_end);
        if (status == TENLODE_ERR_CANCELLED)
            return error_deliver(err, status, &outcome->early_end);
        if (status != TENLODE_OK)
            break;
    }
    return TENLODE_OK;
}
