#include "tree_loop.h"

#include "lookup.h"
#include "terminal.h"

typedef struct loop {
    const char *path;
    uint64_t depth;
    uint32_t walk_flags;
    object_visitor *visit;
    void *context;
    bool is_whole;
    step_loop steps;
} loop;

static tenlode_status visit_step(loop *l, tenlode_error *err)
{
    tenlode_node top;
    tenlode_walk *walk;
    TRY(look_up(l->steps.file, l->path, NULL, NULL, &top, err));
    TRY(tenlode_walk_open(top, NULL, TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE | l->walk_flags,
                          &walk, err));
    while (!output_has_failed()) {
        const tenlode_entry *entry;
        const tenlode_status status = tenlode_walk_next(walk, &entry, err);
        if (!entry && status == TENLODE_OK)
            break;
        if (status == TENLODE_ERR_STALE) {
            tenlode_walk_close(walk);
            return status;
        }
        if (!entry) {
            report_error(err);
            l->is_whole = false;
            continue;
        }
        l->is_whole &= l->visit(l->context, &l->steps, entry, status == TENLODE_OK ? NULL : err);
        if (entry->info.kind == TENLODE_KIND_GROUP && entry->depth >= l->depth)
            tenlode_walk_skip(walk);
    }
    tenlode_walk_close(walk);
    return TENLODE_OK;
}

static tenlode_status visit_steps(loop *l, tenlode_error *err)
{
    tenlode_error missing = {0};
    bool is_found = false;
    while (!l->steps.is_done && !output_has_failed()) {
        /* A path need not be in every step. */
        const tenlode_status status = visit_step(l, err);
        if (status == TENLODE_ERR_NOT_FOUND)
            missing = *err;
        else
            TRY(status);
        is_found |= status == TENLODE_OK;
        if (steps_next(&l->steps, err) != TENLODE_OK) {
            report_error(err);
            l->is_whole = false;
            break;
        }
    }
    if (!is_found)
        *err = missing;
    return is_found ? TENLODE_OK : missing.status;
}

int for_each_object(const arguments *args, uint64_t depth, uint32_t walk_flags,
                    object_visitor *visit, void *context)
{
    tenlode_error err;
    tenlode_file *file;
    if (open_input(args, args->operands[0], &file, &err) != TENLODE_OK)
        return fail(&err);
    loop l = {args->operands[1], depth, walk_flags, visit, context, .is_whole = true};
    tenlode_status status = steps_begin(&l.steps, args, file, &err);
    if (status == TENLODE_OK)
        status = visit_steps(&l, &err);
    tenlode_discard(file);
    return status != TENLODE_OK ? fail(&err) : l.is_whole ? EXIT_DONE : EXIT_FLAWED;
}
