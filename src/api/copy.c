/* Copying a tree of objects to another file. */
#include "api/copy_value.h"
#include "base/error.h"
#include "base/options.h"

typedef struct tree_copy {
    copier copier;
    size_t source_base; /* bytes of a source path that name what is being copied */
    buffer target_base;
    buffer link_target;
    buffer childless; /* in a target without groups: the last group, until it has a child */
} tree_copy;

/* Lets the caller leave out what cannot be carried over. */
static tenlode_status offer_skip(const copier *c, tenlode_status status, tenlode_error *err)
{
    const bool is_skipped = status == TENLODE_ERR_UNSUPPORTED && !c->is_partial &&
                            c->options.skip && c->options.skip(c->options.context, err);
    return is_skipped ? TENLODE_OK : status;
}

static tenlode_status rebase(const tree_copy *t, const char *source_path, buffer *path,
                             tenlode_error *err)
{
    const char *rest = source_path + t->source_base;
    rest += rest[0] == '/';
    path->size = 0;
    if (!buffer_append_text(path, (const char *)t->target_base.bytes, t->target_base.size))
        return error_memory(err);
    return rest[0] ? path_append(path, rest, strlen(rest), err) : TENLODE_OK;
}

static tenlode_status copy_at(copier *c, const tenlode_node *source, tenlode_error *err)
{
    return value_run(source, NULL, &(value_job){.action = copy_value, .context = c, .reads = true},
                     err);
}

static tenlode_status copy_attrs(copier *c, const tenlode_node *source, tenlode_error *err)
{
    tenlode_walk *walk = NULL;
    tenlode_status status = tenlode_walk_open(*source, NULL, TENLODE_WALK_ATTRS, &walk, err);
    for (const tenlode_entry *attr = NULL; status == TENLODE_OK;) {
        status = tenlode_walk_next(walk, &attr, err);
        if (!attr)
            break;
        if (status == TENLODE_OK)
            status = copy_at(c, &attr->node, err);
        status = offer_skip(c, status, err);
    }
    tenlode_walk_close(walk);
    return status;
}

static tenlode_status copy_link(tree_copy *t, const tenlode_entry *entry, tenlode_error *err)
{
    if (entry->link == TENLODE_LINK_CUSTOM) {
        error_format(err, TENLODE_ERR_UNSUPPORTED, "a user-defined link cannot be copied");
        node_place_error(node_of(&entry->node), NULL, NULL, err);
        return TENLODE_ERR_UNSUPPORTED;
    }
    store_link link = {.kind = entry->link,
                       .target = text_from(entry->target),
                       .target_file = text_from(entry->target_file)};
    if (entry->link == TENLODE_LINK_HARD) {
        TRY(rebase(t, entry->target, &t->link_target, err));
        link.target = text_from((const char *)t->link_target.bytes);
    }
    return copy_change(&t->copier, &(change){.kind = CHANGE_MAKE_LINK, .link = &link}, err);
}

static tenlode_status copy_group(tree_copy *t, tenlode_error *err)
{
    copier *c = &t->copier;
    if (c->path.size == 1)
        return TENLODE_OK;
    if (c->target->store->capabilities & TENLODE_HAS_GROUPS)
        return copy_change(c, &(change){.kind = CHANGE_MAKE_GROUP}, err);
    return buffer_append_text(&t->childless, (const char *)c->path.bytes, c->path.size)
               ? TENLODE_OK
               : error_memory(err);
}

/* `next` is the path that follows the group in the target, or NULL at the end. */
static tenlode_status settle_childless(tree_copy *t, const char *next, tenlode_error *err)
{
    const size_t size = t->childless.size;
    const char *group = (const char *)t->childless.bytes;
    t->childless.size = 0;
    if (size == 0 || (next && strncmp(next, group, size) == 0 && next[size] == '/'))
        return TENLODE_OK;
    error_format(err, TENLODE_ERR_UNSUPPORTED, "this kind of file cannot hold an empty group");
    error_prefix_place(err, t->copier.target->request.name, group);
    return offer_skip(&t->copier, TENLODE_ERR_UNSUPPORTED, err);
}

static tenlode_status copy_entry(tree_copy *t, const tenlode_entry *entry, tenlode_error *err)
{
    copier *c = &t->copier;
    if (entry->info.kind == TENLODE_KIND_LINK)
        return copy_link(t, entry, err);
    if (entry->info.kind == TENLODE_KIND_GROUP)
        return copy_group(t, err);
    if (entry->info.kind == TENLODE_KIND_ATTR || node_of(&entry->node)->field)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an attribute or a field is not copied alone");
    if (c->path.size == 1 && c->target->request.options.format != TENLODE_FORMAT_NPY)
        return error_set(err, TENLODE_ERR_EXISTS, "a tensor cannot take the root group's place");
    return copy_at(c, &entry->node, err);
}

static tenlode_status copy_tree(tree_copy *t, tenlode_walk *walk, tenlode_error *err)
{
    copier *c = &t->copier;
    for (;;) {
        const tenlode_entry *entry = NULL;
        tenlode_status status = tenlode_walk_next(walk, &entry, err);
        if (!entry)
            return status == TENLODE_OK ? settle_childless(t, NULL, err) : status;
        if (status == TENLODE_OK) {
            if (entry->depth == 0)
                t->source_base = strlen(entry->path);
            TRY(rebase(t, entry->path, &c->path, err));
            TRY(settle_childless(t, (const char *)c->path.bytes, err));
            status = copy_entry(t, entry, err);
        }
        if (status == TENLODE_OK && entry->info.attr_count)
            TRY(copy_attrs(c, &entry->node, err));
        TRY(offer_skip(c, status, err));
        c->objects++;
        TRY(copy_report_progress(c, err));
    }
}

tenlode_status tenlode_copy(tenlode_node from, const char *from_path, tenlode_node to,
                            const char *to_path, const tenlode_copy_options *options,
                            tenlode_error *err)
{
    tenlode_error own;
    if (!from.file || !to.file || from.file == to.file)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_copy needs two different files");

    tree_copy t = {.copier.target = to.file};
    copier *c = &t.copier;
    tenlode_walk *walk = NULL;
    tenlode_status status = options_copy(&c->options, sizeof c->options, options, &own);
    c->options.flags &= TENLODE_WRITE_NO_SHUFFLE | TENLODE_WRITE_FLETCHER32;
    if (status == TENLODE_OK)
        status = file_check_writable(to.file, &own);
    if (status == TENLODE_OK)
        status = path_absolute(node_of(&to), to_path, &t.target_base, &own);
    if (status == TENLODE_OK)
        status = tenlode_walk_open(from, from_path, TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE,
                                   &walk, &own);
    if (status == TENLODE_OK)
        status = copy_tree(&t, walk, &own);

    tenlode_walk_close(walk);
    elements_free(&c->reader);
    map_free(&c->shared);
    arena_free(&c->shared_paths);
    buffer *const buffers[] = {&c->path, &c->boxes, &t.target_base, &t.link_target, &t.childless};
    for (size_t i = 0; i < sizeof buffers / sizeof(buffer *); i++)
        buffer_free(buffers[i]);
    return error_deliver(err, error_place(&own, status, to.file->request.name, NULL), &own);
}
