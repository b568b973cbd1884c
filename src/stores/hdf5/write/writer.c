/* The changes that the direct writer makes itself. It leaves any other to libhdf5. */
#include <stdlib.h>

#include "base/checked.h"
#include "stores/hdf5/write/tensor.h"
#include "stores/openers.h"

/* Attributes in a header are searched one by one. More belong in libhdf5's dense storage. */
#define MOST_ATTRS 4096

static tenlode_status cannot(const char *what, tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_UNSUPPORTED, "the direct writer cannot %s", what);
}

static tenlode_status begin_change(writer *w, const tenlode_type *type, tenlode_error *err)
{
    if (w->is_sealed)
        return cannot("change a file after its first commit", err);
    if (type && sizeof(tenlode_text) != STRING_HANDLE_SIZE && type_has_handles(type))
        return cannot("write variable-length strings on this platform", err);
    return snapshot_end(w, err);
}

static tenlode_status check_free(writer *w, const char *path, bool may_replace, tenlode_error *err)
{
    uint32_t index = TREE_ABSENT;
    TRY(names_find(&w->tree, path, &index, err));
    if (index == TREE_ABSENT)
        return TENLODE_OK;
    const bool is_group = names_at(&w->tree, index)->kind == TENLODE_KIND_GROUP;
    if (may_replace && !is_group)
        return cannot("replace an object", err);
    return error_set(err, TENLODE_ERR_EXISTS, "already exists%s", is_group ? " as a group" : "");
}

static tenlode_status add_object(writer *w, const char *path, tenlode_kind kind, held_object **held,
                                 tenlode_error *err)
{
    uint32_t index = TREE_ROOT;
    TRY(names_add(&w->tree, path, kind, NULL, &index, err));
    return object_hold(w, index, held, err);
}

static tenlode_status define(store *s, const char *path, const store_definition *definition,
                             const void *elements, tenlode_error *err)
{
    writer *w = (writer *)s;
    held_object *held = NULL;
    TRY(check_free(w, path, !definition->must_be_new, err));
    TRY(begin_change(w, definition->value.type, err));
    TRY(tensor_check(w, definition, err));
    TRY(add_object(w, path, TENLODE_KIND_TENSOR, &held, err));
    return held_tensor_define(w, held, definition, elements, err);
}

static tenlode_status find_held(writer *w, const char *path, held_object **held, tenlode_error *err)
{
    uint32_t index = TREE_ROOT;
    TRY(begin_change(w, NULL, err));
    TRY(writer_find(w, path, &index, err));
    const name_node *n = names_at(&w->tree, index);
    *held = n->is_held ? n->held : NULL;
    return TENLODE_OK;
}

static tenlode_status write_slice(store *s, const char *path, const tenlode_type *type,
                                  const tenlode_range *slice, const void *elements,
                                  tenlode_error *err)
{
    (void)type;
    held_object *held = NULL;
    TRY(find_held((writer *)s, path, &held, err));
    return held_tensor_write((writer *)s, held, slice, elements, err);
}

static tenlode_status grow(store *s, const char *path, const uint64_t *shape, tenlode_error *err)
{
    held_object *held = NULL;
    TRY(find_held((writer *)s, path, &held, err));
    if (!held || !held->tensor)
        return cannot("grow a tensor that it has closed", err);
    store_value grown = held->tensor->value;
    grown.shape[0] = shape[0];
    if (!checked_count(grown.rank, grown.shape, &grown.count) ||
        grown.count > (uint64_t)INT64_MAX / grown.type->size)
        return error_set(err, TENLODE_ERR_LIMIT, "the tensor would have more than 2^63 bytes");
    held->tensor->value = grown;
    return TENLODE_OK;
}

static tenlode_status set_attr(store *s, const char *path, const char *name,
                               const store_value *described, const void *elements,
                               tenlode_error *err)
{
    writer *w = (writer *)s;
    uint32_t index = TREE_ROOT;
    held_object *held = NULL;
    TRY(begin_change(w, described->type, err));
    TRY(writer_find(w, path, &index, err));
    TRY(object_hold(w, index, &held, err));
    if (held->header.attr_count == MOST_ATTRS)
        return cannot("give an object more than 4096 attributes", err);

    header_reset(&w->draft);
    uint8_t *room = header_add_attr(&w->draft, name, described);
    if (!room)
        return header_status(&w->draft, err);
    if (described->count)
        memcpy(room, elements, (size_t)described->count * described->type->size);
    TRY(string_heap_take(&w->strings, &w->out, described->type, room, described->count, err));
    (void)header_remove_attr(&held->header, name);
    header_add_messages(&held->header, &w->draft);
    return header_status(&held->header, err);
}

static tenlode_status remove_attr(store *s, const char *path, const char *name, tenlode_error *err)
{
    writer *w = (writer *)s;
    uint32_t index = TREE_ROOT;
    held_object *held = NULL;
    TRY(begin_change(w, NULL, err));
    TRY(writer_find(w, path, &index, err));
    TRY(object_hold(w, index, &held, err));
    if (!header_remove_attr(&held->header, name))
        return error_set(err, TENLODE_ERR_NOT_FOUND, "no such attribute");
    return TENLODE_OK;
}

static tenlode_status make_group(store *s, const char *path, uint32_t order, tenlode_error *err)
{
    (void)order;
    writer *w = (writer *)s;
    uint32_t index = TREE_ABSENT;
    TRY(names_find(&w->tree, path, &index, err));
    if (index == TREE_ABSENT) {
        TRY(begin_change(w, NULL, err));
        return names_add(&w->tree, path, TENLODE_KIND_GROUP, NULL, &index, err);
    }
    TRY(writer_find(w, path, &index, err));
    if (names_at(&w->tree, index)->kind != TENLODE_KIND_GROUP)
        return error_set(err, TENLODE_ERR_EXISTS, "already exists, and is not a group");
    return TENLODE_OK;
}

static tenlode_status make_type(store *s, const char *path, const tenlode_type *type,
                                tenlode_error *err)
{
    writer *w = (writer *)s;
    held_object *held = NULL;
    TRY(check_free(w, path, false, err));
    TRY(begin_change(w, type, err));
    TRY(tensor_check(w, &(store_definition){.value.type = type}, err));
    TRY(add_object(w, path, TENLODE_KIND_TYPE, &held, err));
    header_add_datatype(&held->header, type);
    return header_status(&held->header, err);
}

static tenlode_status make_link(store *s, const char *path, const store_link *link,
                                tenlode_error *err)
{
    writer *w = (writer *)s;
    uint32_t index = TREE_ROOT;
    TRY(check_free(w, path, false, err));
    if (link->kind != TENLODE_LINK_SOFT)
        return cannot("make hard or external links", err);
    TRY(begin_change(w, NULL, err));
    return names_add(&w->tree, path, TENLODE_KIND_LINK, &link->target, &index, err);
}

static tenlode_status commit(store *s, bool is_staged, bool is_last, tenlode_error *err)
{
    (void)is_staged, (void)is_last;
    writer *w = (writer *)s;
    if (w->is_sealed)
        return TENLODE_OK;
    TRY(snapshot_end(w, err));
    TRY(objects_release(w, err));
    header_block block = {0};
    for (uint32_t index = w->tree.count; index-- > 0;) {
        name_node *n = names_at(&w->tree, index);
        if (n->kind != TENLODE_KIND_GROUP)
            continue;
        TRY(group_write(w, n, true, &block, err));
        n->address = block.address;
    }
    w->is_sealed = true;
    return superblock_write(w, block.address, err);
}

static void close_writer(store *s)
{
    writer *w = (writer *)s;
    if (w->snapshot.reader)
        w->snapshot.reader->ops->close(w->snapshot.reader);
    objects_free(w);
    names_free(&w->tree);
    buffer *const buffers[] = {&w->out.tail,     &w->strings.collection.data,
                               &w->scratch.data, &w->draft.messages.data,
                               &w->records.data, &w->elements,
                               &w->children};
    for (size_t i = 0; i < sizeof buffers / sizeof(buffer *); i++)
        buffer_free(buffers[i]);
    free(w);
}

tenlode_status hdf5_writer_open(const store_request *request, store **out, tenlode_error *err)
{
    static const store_ops ops = {
        .close = close_writer,
        .lookup = writer_lookup,
        .list = writer_list,
        .list_attrs = writer_list_attrs,
        .select = writer_select,
        .select_attr = writer_select_attr,
        .read = writer_read,
        .text = writer_text,
        .boxes = writer_boxes,
        .fill = writer_fill,
        .define = define,
        .write = write_slice,
        .resize = grow,
        .set_attr = set_attr,
        .make_group = make_group,
        .make_type = make_type,
        .make_link = make_link,
        .remove_attr = remove_attr,
        .commit = commit,
    };

    writer *w = calloc(1, sizeof *w);
    if (!w)
        return error_memory(err);
    w->store.ops = &ops;
    w->store.capabilities = TENLODE_HAS_GROUPS | TENLODE_HAS_ATTRS | TENLODE_HAS_LINKS;
    w->request = request;
    w->out.fd = request->fd;
    w->out.will_sync = !(request->options.flags & TENLODE_OPEN_NO_SYNC);
    w->latest = w->unread = TREE_ABSENT;
    tenlode_status status = names_init(&w->tree, err);
    if (status == TENLODE_OK)
        status = output_reserve(&w->out, SUPERBLOCK_SIZE, err);
    if (status == TENLODE_OK)
        *out = &w->store;
    else
        close_writer(&w->store);
    return status;
}
