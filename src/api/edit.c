/* Changing the tree: groups, links, moves, comments, shapes and removal. */
#include "api/change.h"
#include "api/storage.h"
#include "api/value_run.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/slice.h"

/* Completes a change whose `path` is set. What it needs to keep goes in `scratch`. */
typedef struct edit_job {
    change change;
    tenlode_status (*prepare)(struct edit_job *job, tenlode_file *file, tenlode_error *err);
    const void *argument;
    const char *other_path;
    uint32_t rank;
    buffer scratch;
    store_link link;
    tenlode_node *made;
} edit_job;

static tenlode_status apply_edit(const node *at, const char *path, edit_job *job,
                                 tenlode_error *err)
{
    tenlode_file *file = at->file;
    change *c = &job->change;
    TRY(file_check_writable(file, err));
    if (at->is_attr || at->field)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "the node of an attribute or a field cannot be written through");

    buffer *absolute = &file->changed_path;
    TRY(path_absolute(at, path, absolute, err));
    c->path = (const char *)absolute->bytes;
    const bool is_root = absolute->size == 1;
    if (is_root && (c->kind == CHANGE_REMOVE || c->kind == CHANGE_MOVE))
        return error_set(err, TENLODE_ERR_ARGUMENT, "the root group cannot be %s",
                         c->kind == CHANGE_MOVE ? "moved" : "removed");
    if (is_root && c->kind == CHANGE_MAKE_LINK)
        return error_set(err, TENLODE_ERR_EXISTS, "already exists");
    if (job->prepare)
        TRY(job->prepare(job, file, err));
    if (c->path && (!is_root || c->kind != CHANGE_MAKE_GROUP))
        TRY(file_change(file, c, err));
    if (!job->made)
        return TENLODE_OK;
    TRY(node_make(job->made, file, 0, (const char *)absolute->bytes, absolute->size, err));
    ((node *)job->made)->is_link = true;
    return TENLODE_OK;
}

static tenlode_status edit(const tenlode_node *at, const char *path, edit_job *job,
                           tenlode_error *err)
{
    tenlode_error own;
    if (!at->file)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the node belongs to no file");
    const tenlode_status status = apply_edit(node_of(at), path, job, &own);
    buffer_free(&job->scratch);
    if (status != TENLODE_OK)
        node_place_error(node_of(at), path, job->change.attr, &own);
    return error_deliver(err, status, &own);
}

/* The path of an object of this file, with no link but hard ones on the way. */
static tenlode_status resolve_own(const tenlode_node *at, const char *path, tenlode_file *file,
                                  buffer *resolved, tenlode_error *err)
{
    place p;
    TRY(place_enter(&p, node_of(at), path, err));
    tenlode_status status = TENLODE_OK;
    if (p.file != file || p.attr || p.field)
        status = error_set(err, TENLODE_ERR_ARGUMENT, "it is no object of the same file");
    else if (!buffer_append_text(resolved, p.ref.path, strlen(p.ref.path)))
        status = error_memory(err);
    place_leave(&p);
    return status;
}

/*
 * Whether the groups at and below `from` could still be walked under the name `to`. That takes a
 * walk over them, which names of an ordinary depth are spared.
 */
static tenlode_status check_depth_below(tenlode_file *file, const char *from, const char *to,
                                        tenlode_error *err)
{
    enum { ORDINARY_LEVELS = 16 };
    const size_t levels = path_levels(to);
    if (levels <= ORDINARY_LEVELS || levels <= path_levels(from))
        return TENLODE_OK;
    const uint32_t flags = TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE | TENLODE_WALK_ANY_ORDER;
    tenlode_walk *walk;
    TRY(tenlode_walk_open(tenlode_root(file), from, flags, &walk, err));
    tenlode_status status;
    const tenlode_entry *entry;
    while ((status = tenlode_walk_next(walk, &entry, err)) == TENLODE_OK && entry)
        if (entry->info.kind == TENLODE_KIND_GROUP &&
            (status = file_check_levels(levels + entry->depth + 1, err)) != TENLODE_OK)
            break;
    tenlode_walk_close(walk);
    return status;
}

/* ---- Groups and links ---- */

tenlode_status tenlode_make_group(tenlode_node at, const char *path, tenlode_node *out,
                                  tenlode_error *err)
{
    return edit(&at, path, &(edit_job){.change.kind = CHANGE_MAKE_GROUP, .made = out}, err);
}

static tenlode_status prepare_new_group(edit_job *job, tenlode_file *file, tenlode_error *err)
{
    TRY(storage_check_order(job->change.order, err));
    return file_check_free(file, job->change.path, err);
}

tenlode_status tenlode_make_new_group(tenlode_node at, const char *path, uint32_t order,
                                      tenlode_node *out, tenlode_error *err)
{
    edit_job job = {{.kind = CHANGE_MAKE_GROUP, .order = order}, prepare_new_group, .made = out};
    return edit(&at, path, &job, err);
}

static tenlode_status prepare_link(edit_job *job, tenlode_file *file, tenlode_error *err)
{
    store_link *link = &job->link;
    job->change.link = link;
    if (link->kind == TENLODE_LINK_HARD) {
        const tenlode_status status =
            resolve_own(job->argument, job->other_path, file, &job->scratch, err);
        link->target = (tenlode_text){(const char *)job->scratch.bytes, job->scratch.size};
        TRY(error_wrap(err, status, "the link's target"));
        return check_depth_below(file, link->target.bytes, job->change.path, err);
    }
    if (!link->target.size || (link->kind == TENLODE_LINK_EXTERNAL && !link->target_file.size))
        return error_set(err, TENLODE_ERR_ARGUMENT, "a link needs a target");
    return TENLODE_OK;
}

tenlode_status tenlode_link(tenlode_node at, const char *path, const char *target,
                            tenlode_error *err)
{
    edit_job job = {{.kind = CHANGE_MAKE_LINK},
                    prepare_link,
                    .link = {.kind = TENLODE_LINK_SOFT, .target = text_from(target)}};
    return edit(&at, path, &job, err);
}

tenlode_status tenlode_link_hard(tenlode_node at, const char *path, tenlode_node target_at,
                                 const char *target, tenlode_error *err)
{
    edit_job job = {{.kind = CHANGE_MAKE_LINK}, prepare_link, &target_at, .other_path = target};
    return edit(&at, path, &job, err);
}

tenlode_status tenlode_link_external(tenlode_node at, const char *path, const char *target_file,
                                     const char *target, tenlode_error *err)
{
    edit_job job = {{.kind = CHANGE_MAKE_LINK},
                    prepare_link,
                    .link = {.kind = TENLODE_LINK_EXTERNAL,
                             .target = text_from(target),
                             .target_file = text_from(target_file)}};
    return edit(&at, path, &job, err);
}

/* ---- Moving ---- */

static tenlode_status note_id(const place *group, const store_link *link, void *context,
                              tenlode_error *err)
{
    (void)group, (void)err;
    *(uint64_t *)context = link->kind == TENLODE_LINK_HARD ? link->id : 0;
    return TENLODE_OK;
}

/* By any links. A group that went below itself could no longer be reached. */
static tenlode_status check_not_below(tenlode_file *file, const char *from, uint64_t moved,
                                      char *to, tenlode_error *err)
{
    const tenlode_node root = tenlode_root(file);
    buffer real = {0};
    tenlode_status status = TENLODE_OK;
    bool is_below = strncmp(to, from, strlen(from)) == 0 && to[strlen(from)] == '/';
    for (char *end = to; status == TENLODE_OK && (end = strchr(end + 1, '/'));) {
        *end = 0;
        real.size = 0;
        status = resolve_own(&root, to, file, &real, err);
        *end = '/';
        for (char *cut = (char *)real.bytes + real.size; !status && cut != (char *)real.bytes;
             cut = strrchr((char *)real.bytes, '/')) {
            uint64_t id = 0;
            *cut = 0;
            status = place_visit_link(node_of(&root), (char *)real.bytes, note_id, &id, err);
            is_below |= moved && id == moved;
        }
    }
    buffer_free(&real);
    if (is_below)
        return error_set(err, TENLODE_ERR_ARGUMENT, "it cannot be moved below itself");
    return status == TENLODE_ERR_NOT_FOUND ? TENLODE_OK : status;
}

static tenlode_status prepare_move(edit_job *job, tenlode_file *file, tenlode_error *err)
{
    change *c = &job->change;
    const tenlode_node root = tenlode_root(file);
    uint64_t moved = 0;
    TRY(place_visit_link(node_of(&root), c->path, note_id, &moved, err));
    TRY(path_absolute(node_of(job->argument), job->other_path, &job->scratch, err));
    char *to = (char *)job->scratch.bytes;
    c->text = to;
    if (strcmp(c->path, to) == 0) {
        c->path = NULL;
        return TENLODE_OK;
    }
    const tenlode_status status = file_check_free(file, to, err);
    TRY(error_wrap(err, status, "%s", to));
    TRY(check_not_below(file, c->path, moved, to, err));
    return moved ? check_depth_below(file, c->path, to, err) : TENLODE_OK;
}

tenlode_status tenlode_move(tenlode_node at, const char *from, const char *to, tenlode_error *err)
{
    return edit(&at, from, &(edit_job){{.kind = CHANGE_MOVE}, prepare_move, &at, .other_path = to},
                err);
}

/* ---- Resizing ---- */

static tenlode_status check_new_shape(value *v, void *context, tenlode_error *err)
{
    edit_job *job = context;
    const store_value *stored = v->stored;
    const uint64_t *shape = job->change.shape;
    char text[SHAPE_TEXT_SIZE];
    TRY(value_check_elements(v, err));
    if (job->rank != stored->rank &&
        (job->rank != v->rank || memcmp(shape + stored->rank, v->shape + stored->rank,
                                        (v->rank - stored->rank) * sizeof *shape) != 0))
        return error_set(err, TENLODE_ERR_SHAPE, "%u axes do not fit a tensor of shape %s",
                         job->rank, shape_text(v->rank, v->shape, text));

    bool differs = false;
    bool only_adds_rows = true;
    for (uint32_t axis = 0; axis < stored->rank; axis++) {
        if (shape[axis] > value_max_extent(stored, axis))
            return error_set(err, TENLODE_ERR_SHAPE, "axis %u cannot grow past %" PRIu64, axis,
                             value_max_extent(stored, axis));
        differs |= shape[axis] != stored->shape[axis];
        only_adds_rows &= axis ? shape[axis] == stored->shape[axis] : shape[0] >= stored->shape[0];
    }
    uint64_t count = 0;
    if (!checked_count(stored->rank, shape, &count) || count > INT64_MAX / stored->type->size)
        return error_set(err, TENLODE_ERR_LIMIT, "the tensor would have more than 2^63 bytes");
    if (!differs)
        job->change.path = NULL;
    else if (!(v->store->capabilities & TENLODE_HAS_RESIZE) && !only_adds_rows)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "this kind of file can only add rows");
    else if (v->store->capabilities & TENLODE_HAS_RESIZE &&
             stored->layout != TENLODE_LAYOUT_CHUNKED)
        return error_set(err, TENLODE_ERR_SHAPE, "only a chunked tensor can be resized");
    return TENLODE_OK;
}

static tenlode_status prepare_resize(edit_job *job, tenlode_file *file, tenlode_error *err)
{
    const tenlode_node root = tenlode_root(file);
    if (job->rank && !job->change.shape)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the shape is NULL");
    return value_run(&root, job->change.path,
                     &(value_job){.action = check_new_shape, .context = job}, err);
}

tenlode_status tenlode_resize(tenlode_node at, const char *path, uint32_t rank,
                              const uint64_t *shape, tenlode_error *err)
{
    edit_job job = {{.kind = CHANGE_RESIZE, .shape = shape}, prepare_resize, .rank = rank};
    return edit(&at, path, &job, err);
}

/* ---- The rest ---- */

tenlode_status tenlode_set_comment(tenlode_node at, const char *path, const char *comment,
                                   tenlode_error *err)
{
    edit_job job = {.change = {.kind = CHANGE_SET_COMMENT, .text = comment ? comment : ""}};
    return edit(&at, path, &job, err);
}

tenlode_status tenlode_remove(tenlode_node at, const char *path, tenlode_error *err)
{
    return edit(&at, path, &(edit_job){.change.kind = CHANGE_REMOVE}, err);
}

tenlode_status tenlode_remove_attr(tenlode_node at, const char *path, const char *name,
                                   tenlode_error *err)
{
    edit_job job = {.change = {.kind = CHANGE_REMOVE_ATTR, .attr = name ? name : ""}};
    return edit(&at, path, &job, err);
}
