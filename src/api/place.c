#include "api/place.h"

#include "api/externals.h"
#include "base/error.h"

/* What remains of a path once a link on it has been replaced by its target. */
typedef struct detour {
    buffer rest;
    uint32_t links;
} detour;

static tenlode_status go_to_root(place *p, tenlode_error *err)
{
    p->ref.id = p->view->store->root_id;
    p->view->path.size = 0;
    return buffer_append_text(&p->view->path, "/", 1) ? TENLODE_OK : error_memory(err);
}

static tenlode_status move_to_file(place *p, const store_link *link, tenlode_error *err)
{
    buffer name = {0};
    if (!buffer_append_text(&name, link->target_file.bytes, (size_t)link->target_file.size))
        return error_memory(err);
    place_leave(p);
    p->view = NULL;
    tenlode_file *other = NULL;
    tenlode_status status = file_open_external(p->file, (const char *)name.bytes, &other, err);
    buffer_free(&name);
    if (status == TENLODE_OK)
        status = view_take(p->file = other, &p->view, err);
    return error_wrap(err, status, "external link");
}

static tenlode_status follow(place *p, const store_link *link, const char **rest, detour *d,
                             tenlode_error *err)
{
    if (link->kind == TENLODE_LINK_CUSTOM)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "a user-defined link cannot be followed");
    if (++d->links > TENLODE_MAX_LINKS)
        return error_set(err, TENLODE_ERR_LIMIT,
                         "the links form a cycle, or a chain of more than %d", TENLODE_MAX_LINKS);
    buffer joined = {0};
    if (!buffer_append(&joined, link->target.bytes, (size_t)link->target.size) ||
        !buffer_append_text(&joined, *rest, strlen(*rest))) {
        buffer_free(&joined);
        return error_memory(err);
    }
    buffer_free(&d->rest);
    d->rest = joined;
    *rest = (const char *)joined.bytes;
    if (link->kind == TENLODE_LINK_EXTERNAL)
        TRY(move_to_file(p, link, err));
    return link->kind == TENLODE_LINK_EXTERNAL || **rest == '/' ? go_to_root(p, err) : TENLODE_OK;
}

static tenlode_status not_found(const place *p, const char *name, size_t size, const char *rest,
                                const detour *d, tenlode_error *err)
{
    const char *next = NULL;
    if (!d->links && !path_next_name(&rest, &next))
        return error_set(err, TENLODE_ERR_NOT_FOUND, "no such object");
    return error_set(err, TENLODE_ERR_NOT_FOUND, "no such object: %s%s%s%.*s does not exist",
                     d->links ? "a link leads nowhere: " : "", p->ref.path,
                     p->view->path.size > 1 ? "/" : "", (int)(size < 300 ? size : 300), name);
}

static tenlode_status descend(place *p, const char *rest, detour *d, tenlode_error *err)
{
    const char *name = NULL;
    for (size_t size; (size = path_next_name(&rest, &name));) {
        store *s = p->view->store;
        store_link link;
        bool found = false;
        p->ref.path = (const char *)p->view->path.bytes;
        TRY(s->ops->lookup(s, p->ref, name, size, &link, &found, err));
        if (!found)
            return not_found(p, name, size, rest, d, err);
        if (link.kind == TENLODE_LINK_HARD) {
            p->ref.id = link.id;
            TRY(path_append(&p->view->path, name, size, err));
        } else {
            TRY(follow(p, &link, &rest, d, err));
        }
    }
    return TENLODE_OK;
}

static tenlode_status resolve(place *p, const node *at, const char *path, detour *d,
                              tenlode_error *err)
{
    const char *name = NULL;
    const char *rest = path;
    if ((at->is_attr || at->field) && path[0] != '/' && path_next_name(&rest, &name))
        return error_set(err, TENLODE_ERR_TYPE, "there is nothing below an attribute or a field");

    if (path[0] == '/') {
        p->field = 0;
        TRY(go_to_root(p, err));
    } else if (at->is_link) {
        if (!node_text(at, &d->rest))
            return error_memory(err);
        TRY(go_to_root(p, err));
        TRY(descend(p, (const char *)d->rest.bytes, d, err));
    } else if (!node_text(at, &p->view->path)) {
        return error_memory(err);
    }
    TRY(descend(p, path, d, err));
    p->ref.path = (const char *)p->view->path.bytes;
    return TENLODE_OK;
}

/* What is at the node's path now. */
static tenlode_status find_again(place *p, const node *at, tenlode_error *err)
{
    detour d = {0};
    tenlode_status status = node_text(at, &d.rest) ? go_to_root(p, err) : error_memory(err);
    if (status == TENLODE_OK)
        status = descend(p, (const char *)d.rest.bytes, &d, err);
    buffer_free(&d.rest);
    p->ref.path = at->tail;
    if (status != TENLODE_OK && p->view)
        place_leave(p);
    return status;
}

tenlode_status place_enter(place *p, const node *at, const char *path, tenlode_error *err)
{
    if (!at->file)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the node belongs to no file");
    *p = (place){.file = at->file, .ref = {at->id, at->tail}, .field = at->field};
    TRY(view_take(p->file, &p->view, err));

    if (at->file->has_old_nodes && !at->is_link && !(path && path[0] == '/'))
        TRY(find_again(p, at, err));
    if (path || at->stem || at->is_link) {
        detour d = {0};
        const tenlode_status status = resolve(p, at, path ? path : "", &d, err);
        if (d.rest.bytes)
            buffer_free(&d.rest);
        if (status != TENLODE_OK) {
            if (p->view)
                place_leave(p);
            return status;
        }
    }
    if (at->is_attr && !(path && path[0] == '/'))
        p->attr = strchr(p->ref.path, 0) + 1;
    return TENLODE_OK;
}

static tenlode_status visit_last(const node *at, char *absolute, link_visitor *visit, void *context,
                                 tenlode_error *err)
{
    char *slash = strrchr(absolute, '/');
    const char *name = slash + 1;
    place group;
    *slash = 0;
    TRY(place_enter(&group, at, slash == absolute ? "/" : absolute, err));
    store *s = group.view->store;
    store_link link = {.kind = TENLODE_LINK_HARD, .id = group.ref.id};
    bool found = !name[0];
    tenlode_status status =
        found ? TENLODE_OK : s->ops->lookup(s, group.ref, name, strlen(name), &link, &found, err);
    if (status == TENLODE_OK)
        status = found ? visit(&group, &link, context, err)
                       : error_set(err, TENLODE_ERR_NOT_FOUND, "no such object");
    place_leave(&group);
    return status;
}

tenlode_status place_visit_link(const node *at, const char *path, link_visitor *visit,
                                void *context, tenlode_error *err)
{
    buffer absolute = {0};
    tenlode_status status = path_absolute(at, path, &absolute, err);
    if (status == TENLODE_OK)
        status = visit_last(at, (char *)absolute.bytes, visit, context, err);
    buffer_free(&absolute);
    return status;
}

tenlode_status place_node(const place *p, tenlode_node *out, tenlode_error *err)
{
    const size_t size = strlen(p->ref.path);
    tenlode_status status = TENLODE_OK;
    if (p->attr) {
        const size_t name_size = strlen(p->attr);
        char small[sizeof(node)];
        buffer large = {0};
        const size_t total = size + 1 + name_size;
        char *text = total <= sizeof small ? small : buffer_extend(&large, total);
        if (!text)
            return error_memory(err);
        memcpy(text, p->ref.path, size + 1);
        memcpy(text + size + 1, p->attr, name_size);
        status = node_make(out, p->file, p->ref.id, text, total, err);
        buffer_free(&large);
    } else {
        status = node_make(out, p->file, p->ref.id, p->ref.path, size, err);
    }
    ((node *)out)->is_attr = p->attr != NULL;
    ((node *)out)->field = p->field;
    return status;
}
