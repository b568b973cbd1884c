/*
 * Reading through the writer's handle. Names are answered from memory. For all else the file is
 * made whole for a moment and given to the direct reader, so that nothing is decoded twice.
 */
#include "stores/hdf5/write/tensor.h"
#include "stores/openers.h"

tenlode_status snapshot_end(writer *w, tenlode_error *err)
{
    snapshot *s = &w->snapshot;
    const uint64_t real_end = s->real_end;
    if (real_end == 0)
        return TENLODE_OK;
    if (s->reader)
        s->reader->ops->close(s->reader);
    s->reader = NULL;
    s->real_end = 0;
    return real_end == output_end(&w->out) ? TENLODE_OK : output_settle(&w->out, real_end, err);
}

static bool has_header_in_file(const writer *w, const name_node *n)
{
    return w->is_sealed || (!n->is_held && n->kind != TENLODE_KIND_GROUP);
}

static tenlode_status complete_file(writer *w, uint32_t index, tenlode_error *err)
{
    const name_node *n = names_at(&w->tree, index);
    header_block block;
    if (!has_header_in_file(w, n)) {
        TRY(n->kind == TENLODE_KIND_GROUP ? group_write(w, n, false, &block, err)
                                          : object_write(w, index, &block, err));
        w->snapshot.held_index = index;
        w->snapshot.held_address = block.address;
    }
    TRY(group_write(w, &(name_node){0}, false, &block, err));
    return superblock_write(w, block.address, err);
}

/* Makes sure of a reader that sees the object, and gives its reference there. */
static tenlode_status expose(writer *w, uint32_t index, store_ref *ref, tenlode_error *err)
{
    snapshot *s = &w->snapshot;
    const name_node *n = names_at(&w->tree, index);
    if (!s->reader || (!has_header_in_file(w, n) && s->held_index != index)) {
        TRY(snapshot_end(w, err));
        s->real_end = output_end(&w->out);
        s->held_index = TREE_ABSENT;
        if (!w->is_sealed)
            TRY(complete_file(w, index, err));
        s->request = *w->request;
        s->request.mode = TENLODE_READ;
        s->request.options.size = output_end(&w->out);
        store *reader = NULL;
        TRY(hdf5_reader_open(&s->request, &reader, err));
        s->reader = reader;
    }
    *ref = (store_ref){has_header_in_file(w, n) ? n->address : s->held_address, "/"};
    return TENLODE_OK;
}

tenlode_status writer_find(writer *w, const char *path, uint32_t *index, tenlode_error *err)
{
    TRY(names_find(&w->tree, path, index, err));
    if (*index == TREE_ABSENT)
        return error_set(err, TENLODE_ERR_NOT_FOUND, "no such object");
    if (names_at(&w->tree, *index)->kind == TENLODE_KIND_LINK)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "the direct writer follows no links");
    return TENLODE_OK;
}

static store_link link_to(const name_tree *t, uint32_t index)
{
    const name_node *n = names_at(t, index);
    store_link link = {.name = {names_text(t, n), strlen(names_text(t, n))}};
    if (n->kind == TENLODE_KIND_LINK) {
        link.kind = TENLODE_LINK_SOFT;
        link.target = (tenlode_text){names_target(t, n), strlen(names_target(t, n))};
    }
    return link;
}

tenlode_status writer_lookup(store *s, store_ref group, const char *name, size_t name_size,
                             store_link *link, bool *found, tenlode_error *err)
{
    writer *w = (writer *)s;
    uint32_t index = TREE_ABSENT;
    TRY(names_find(&w->tree, group.path, &index, err));
    if (index != TREE_ABSENT)
        index = names_child(&w->tree, index, name, name_size);
    *found = index != TREE_ABSENT;
    if (*found)
        *link = link_to(&w->tree, index);
    return TENLODE_OK;
}

tenlode_status writer_list(store *s, store_ref group, store_listing *listing, tenlode_error *err)
{
    writer *w = (writer *)s;
    uint32_t index = TREE_ROOT;
    TRY(writer_find(w, group.path, &index, err));
    for (index = names_at(&w->tree, index)->last_child; index != TREE_ROOT;
         index = names_at(&w->tree, index)->previous_sibling) {
        const store_link link = link_to(&w->tree, index);
        TRY(listing_add(listing, &link, err));
    }
    return TENLODE_OK;
}

static uint32_t attr_count_of(const name_node *n)
{
    return n->is_held ? n->held->header.attr_count : n->attr_count;
}

tenlode_status writer_list_attrs(store *s, store_ref object, store_listing *listing,
                                 tenlode_error *err)
{
    writer *w = (writer *)s;
    uint32_t index = TREE_ROOT;
    TRY(writer_find(w, object.path, &index, err));
    const name_node *n = names_at(&w->tree, index);
    if (attr_count_of(n) == 0)
        return TENLODE_OK;
    if (n->is_held)
        return header_list_attrs(&n->held->header, listing, err);
    TRY(expose(w, index, &object, err));
    return w->snapshot.reader->ops->list_attrs(w->snapshot.reader, object, listing, err);
}

static tenlode_status select_in_reader(writer *w, uint32_t index, const store_object **out,
                                       tenlode_error *err)
{
    store_ref ref;
    TRY(expose(w, index, &ref, err));
    w->unread = TREE_ABSENT;
    return w->snapshot.reader->ops->select(w->snapshot.reader, ref, out, err);
}

tenlode_status writer_select(store *s, store_ref object, const store_object **out,
                             tenlode_error *err)
{
    writer *w = (writer *)s;
    uint32_t index = TREE_ROOT;
    TRY(writer_find(w, object.path, &index, err));
    const name_node *n = names_at(&w->tree, index);
    const open_tensor *open = n->is_held ? n->held->tensor : NULL;
    if (!open && n->kind != TENLODE_KIND_GROUP)
        return select_in_reader(w, index, out, err);

    w->described.kind = (tenlode_kind)n->kind;
    w->described.attr_count = attr_count_of(n);
    if (open)
        w->described.value = open->value;
    w->unread = index;
    *out = &w->described;
    return TENLODE_OK;
}

tenlode_status writer_select_attr(store *s, store_ref object, const char *name,
                                  const store_object **out, tenlode_error *err)
{
    writer *w = (writer *)s;
    uint32_t index = TREE_ROOT;
    TRY(writer_find(w, object.path, &index, err));
    const name_node *n = names_at(&w->tree, index);
    *out = NULL;
    if (attr_count_of(n) == 0 || (n->is_held && !header_has_attr(&n->held->header, name)))
        return TENLODE_OK;
    TRY(expose(w, index, &object, err));
    w->unread = TREE_ABSENT;
    return w->snapshot.reader->ops->select_attr(w->snapshot.reader, object, name, out, err);
}

/* The reader, with the writer's current value as its own. */
static tenlode_status current_reader(store *s, store **reader, tenlode_error *err)
{
    writer *w = (writer *)s;
    const store_object *same = NULL;
    if (w->unread != TREE_ABSENT)
        TRY(select_in_reader(w, w->unread, &same, err));
    *reader = w->snapshot.reader;
    return TENLODE_OK;
}

tenlode_status writer_read(store *s, const tenlode_range *slice, store_sink *sink,
                           tenlode_error *err)
{
    TRY(current_reader(s, &s, err));
    return s->ops->read(s, slice, sink, err);
}

tenlode_status writer_text(store *s, const void *handle, tenlode_text *text, tenlode_error *err)
{
    TRY(current_reader(s, &s, err));
    return s->ops->text(s, handle, text, err);
}

tenlode_status writer_boxes(store *s, store_box_visitor *visit, void *context, tenlode_error *err)
{
    TRY(current_reader(s, &s, err));
    return s->ops->boxes(s, visit, context, err);
}

tenlode_status writer_fill(store *s, const void **element, tenlode_error *err)
{
    TRY(current_reader(s, &s, err));
    return s->ops->fill(s, element, err);
}
