/* Changing the tree: groups, links and removal. */
#include "api/change.h"
#include "api/node.h"
#include "base/error.h"

static tenlode_status apply_edit(const node *at, const char *path, change *c, tenlode_node *made,
                                 tenlode_error *err)
{
    tenlode_file *file = at->file;
    TRY(file_check_writable(file, err));
    if (at->is_attr || at->field)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "the node of an attribute or a field cannot be written through");
    if (c->link && c->link->target.size == 0)
        return error_set(err, TENLODE_ERR_ARGUMENT, "a link needs a target");

    buffer *absolute = &file->changed_path;
    TRY(path_absolute(at, path, absolute, err));
    c->path = (const char *)absolute->bytes;
    const bool is_root = absolute->size == 1;
    if (is_root && c->kind == CHANGE_REMOVE)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the root group cannot be removed");
    if (is_root && c->kind == CHANGE_MAKE_LINK)
        return error_set(err, TENLODE_ERR_EXISTS, "already exists");
    if (!is_root || c->kind != CHANGE_MAKE_GROUP)
        TRY(file_change(file, c, err));
    if (!made)
        return TENLODE_OK;
    TRY(node_make(made, file, 0, c->path, absolute->size, err));
    ((node *)made)->is_link = true;
    return TENLODE_OK;
}

static tenlode_status edit(const tenlode_node *at, const char *path, change *c, tenlode_node *made,
                           tenlode_error *err)
{
    tenlode_error own;
    if (!at->file)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the node belongs to no file");
    const tenlode_status status = apply_edit(node_of(at), path, c, made, &own);
    if (status != TENLODE_OK)
        node_place_error(node_of(at), path, c->attr, &own);
    return error_deliver(err, status, &own);
}

tenlode_status tenlode_make_group(tenlode_node at, const char *path, tenlode_node *out,
                                  tenlode_error *err)
{
    return edit(&at, path, &(change){.kind = CHANGE_MAKE_GROUP}, out, err);
}

tenlode_status tenlode_link(tenlode_node at, const char *path, const char *target,
                            tenlode_error *err)
{
    const store_link link = {.kind = TENLODE_LINK_SOFT,
                             .target = {target, target ? strlen(target) : 0}};
    return edit(&at, path, &(change){.kind = CHANGE_MAKE_LINK, .link = &link}, NULL, err);
}

tenlode_status tenlode_remove(tenlode_node at, const char *path, tenlode_error *err)
{
    return edit(&at, path, &(change){.kind = CHANGE_REMOVE}, NULL, err);
}

tenlode_status tenlode_remove_attr(tenlode_node at, const char *path, const char *name,
                                   tenlode_error *err)
{
    return edit(&at, path, &(change){.kind = CHANGE_REMOVE_ATTR, .attr = name ? name : ""}, NULL,
                err);
}
