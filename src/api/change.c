#include "api/change.h"

#include "api/acquire.h"
#include "api/detect.h"
#include "api/file_store.h"
#include "api/hand_over.h"
#include "api/ids.h"
#include "api/open.h"
#include "api/place.h"
#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "stores/hdf5/pager/pager.h"

tenlode_status file_check_writable(const tenlode_file *file, tenlode_error *err)
{
    if (file->mode == TENLODE_READ)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the file is open for reading only");
    if (file->is_broken)
        return error_set(err, file->breakage.status, "%s", file->breakage.message);
    return TENLODE_OK;
}

static tenlode_status refuse_link(const place *group, const store_link *link, void *context,
                                  tenlode_error *err)
{
    (void)group, (void)link, (void)context;
    return error_set(err, TENLODE_ERR_EXISTS, "already exists");
}

tenlode_status file_check_free(tenlode_file *file, const char *path, tenlode_error *err)
{
    const tenlode_node root = tenlode_root(file);
    const tenlode_status status = place_visit_link(node_of(&root), path, refuse_link, NULL, err);
    return status == TENLODE_ERR_NOT_FOUND ? TENLODE_OK : status;
}

static tenlode_status lacks(const tenlode_file *file, const char *what, tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_UNSUPPORTED, "%s %s",
                     file->backend == TENLODE_BACKEND_DIRECT
                         ? "the direct writer"
                         : format_label(file->request.options.format),
                     what);
}

static tenlode_status apply(tenlode_file *file, const change *c, tenlode_error *err)
{
    store *s = file->store;
    const store_ops *ops = s->ops;
    switch (c->kind) {
    case CHANGE_DEFINE:
        return ops->define(s, c->path, c->definition, c->elements, err);
    case CHANGE_WRITE:
        return ops->write ? ops->write(s, c->path, c->type, c->slice, c->elements, err)
                          : lacks(file, "cannot write slices", err);
    case CHANGE_WRITE_CHUNK:
        return ops->write_chunk ? ops->write_chunk(s, c->path, c->chunk, err)
                                : lacks(file, "cannot take stored chunks", err);
    case CHANGE_RESIZE:
        return ops->resize ? ops->resize(s, c->path, c->shape, err)
                           : lacks(file, "cannot append", err);
    case CHANGE_SET_ATTR:
        return ops->set_attr ? ops->set_attr(s, c->path, c->attr, c->value, c->elements, err)
                             : lacks(file, "cannot hold attributes", err);
    case CHANGE_MAKE_GROUP:
        return ops->make_group ? ops->make_group(s, c->path, c->order, err)
                               : lacks(file, "cannot hold an empty group", err);
    case CHANGE_MAKE_TYPE:
        return ops->make_type ? ops->make_type(s, c->path, c->type, err)
                              : lacks(file, "cannot hold a committed type", err);
    case CHANGE_MAKE_LINK:
        return ops->make_link ? ops->make_link(s, c->path, c->link, err)
                              : lacks(file, "cannot hold links", err);
    case CHANGE_MOVE:
        return ops->move ? ops->move(s, c->path, c->text, err) : lacks(file, "cannot move", err);
    case CHANGE_SET_COMMENT:
        return ops->set_comment ? ops->set_comment(s, c->path, c->text, err)
                                : lacks(file, "cannot hold comments", err);
    case CHANGE_REMOVE:
        return ops->remove ? ops->remove(s, c->path, err) : lacks(file, "cannot remove", err);
    default:
        return ops->remove_attr ? ops->remove_attr(s, c->path, c->attr, err)
                                : lacks(file, "cannot remove attributes", err);
    }
}

/* Other libraries compute with the elements: ADIOS2 finds their least and greatest. */
static tenlode_status apply_elsewhere(tenlode_file *file, const change *c, tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    return apply(file, c, err);
}

size_t path_levels(const char *path)
{
    size_t levels = 0;
    for (; *path; path++)
        levels += *path == '/';
    return levels;
}

tenlode_status file_check_levels(size_t levels, tenlode_error *err)
{
    if (levels > TENLODE_MAX_DEPTH)
        return error_set(err, TENLODE_ERR_LIMIT, "groups would be nested more than %d deep",
                         TENLODE_MAX_DEPTH);
    return TENLODE_OK;
}

static tenlode_status check_depth(const change *c, tenlode_error *err)
{
    const bool makes_name = c->kind == CHANGE_DEFINE || c->kind == CHANGE_MAKE_GROUP ||
                            c->kind == CHANGE_MAKE_TYPE || c->kind == CHANGE_MAKE_LINK;
    const char *path = c->kind == CHANGE_MOVE ? c->text : makes_name ? c->path : "";
    if (strnlen(path, TENLODE_MAX_DEPTH) < TENLODE_MAX_DEPTH)
        return TENLODE_OK;
    const bool may_be_group = c->kind == CHANGE_MAKE_GROUP || c->kind == CHANGE_MOVE;
    return file_check_levels(path_levels(path) + may_be_group, err);
}

tenlode_status file_change(tenlode_file *file, const change *c, tenlode_error *err)
{
    TRY(file_check_writable(file, err));
    if (file->request.options.cancel)
        TRY(options_ask_cancel(&file->request.options, err));
    TRY(check_depth(c, err));
    const tenlode_format format = file->request.options.format;
    if (c->definition && c->definition->codec && !format_is_adios2(format))
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "a codec is an ADIOS2 operator: %s files take none", format_label(format));
    if (c->definition && format != TENLODE_FORMAT_HDF5 &&
        filters_flags(c->definition->value.filters, c->definition->value.filter_count) &
            TENLODE_FILTER_OTHER)
        return error_set(err, TENLODE_ERR_ARGUMENT, "%s files take no filter but deflate",
                         format_label(format));
    if (c->kind != CHANGE_WRITE && c->kind != CHANGE_SET_ATTR)
        file->defined_path.size = 0;
    file->store->is_refusal = false;
    tenlode_status status = file->backend == TENLODE_BACKEND_DIRECT ? apply(file, c, err)
                                                                    : apply_elsewhere(file, c, err);
    if (status == TENLODE_ERR_UNSUPPORTED && can_hand_over(file) && !file->store->is_spoiled &&
        !file->store->is_refusal) {
        TRY(hand_over_file(file, err));
        status = apply(file, c, err);
    }
    if (status == TENLODE_ERR_IO || status == TENLODE_ERR_MEMORY ||
        status == TENLODE_ERR_CANCELLED || (status != TENLODE_OK && file->store->is_spoiled))
        file_break(file, err);
    const bool names_object = c->kind == CHANGE_DEFINE || c->kind == CHANGE_MAKE_GROUP ||
                              c->kind == CHANGE_MAKE_TYPE || c->kind == CHANGE_MOVE;
    if (file->ids && names_object && status == TENLODE_OK)
        ids_note(file, c->kind == CHANGE_MOVE ? c->text : c->path);
    return status;
}

static tenlode_status publish(tenlode_file *file, bool is_last, tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    store_request *request = &file->request;
    TRY(options_ask_cancel(&request->options, err));
    if (is_last && request->pager)
        pager_expect(request->pager, PAGER_CLOSES);
    TRY(file->store->ops->commit(file->store, request->is_staged, is_last, err));
    if (!request->is_staged)
        return TENLODE_OK;
    const bool sync = !(request->options.flags & TENLODE_OPEN_NO_SYNC);
    const tenlode_status status = staged_publish(&file->staged, sync, err);
    request->is_staged = !file->staged.is_published;
    return file_explain_rival(file, status, err);
}

static tenlode_status commit(tenlode_file *file, bool is_last, tenlode_error *err)
{
    tenlode_error own;
    tenlode_status status = file_check_writable(file, &own);
    if (status == TENLODE_OK)
        status = publish(file, is_last, &own);
    if (status != TENLODE_OK && file->mode != TENLODE_READ)
        file_break(file, &own);
    return error_deliver(err, error_place(&own, status, file->request.name, NULL), &own);
}

tenlode_status tenlode_commit(tenlode_file *file, tenlode_error *err)
{
    if (!file)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_commit: `file` is NULL");
    return commit(file, false, err);
}

tenlode_status tenlode_close(tenlode_file *file, tenlode_error *err)
{
    const bool is_writer = file && file->mode != TENLODE_READ;
    tenlode_status status = is_writer ? commit(file, true, err) : TENLODE_OK;
    if (is_writer && status == TENLODE_OK) {
        tenlode_error own;
        file_close_store(file);
        status = file_release(file, &own);
        error_deliver(err, error_place(&own, status, file->request.name, NULL), &own);
    }
    tenlode_discard(file);
    return status;
}
