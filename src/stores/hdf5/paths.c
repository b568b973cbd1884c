#include "stores/hdf5/paths.h"

/* Reads a link of a known group from the file. */
static tenlode_status find_stored(hdf5_store *h, uint32_t group, tenlode_text name,
                                  store_link *link, bool *found, tenlode_error *err)
{
    const known_object *object = object_at(h->editor, group);

    *found = false;
    if (object->is_known || object->kind != TENLODE_KIND_GROUP)
        return TENLODE_OK;
    if (object->held)
        return group_find_in(&h->groups, &object->held->header, name, link, found, err);
    return group_find(&h->groups, object->address, name, link, found, err);
}

static tenlode_status find_link(hdf5_store *h, uint32_t group, tenlode_text name, uint32_t *index,
                                tenlode_error *err)
{
    name_table *names = &h->editor->names;
    store_link link;
    bool found = false;

    TRY(names_find(names, group, name, index, err));
    if (*index != NO_LINK) {
        if (link_is_removed(names_at(names, *index)))
            *index = NO_LINK;
        return TENLODE_OK;
    }
    TRY(find_stored(h, group, name, &link, &found, err));
    link.name = name;
    return found ? names_add(names, group, &link, index, err) : TENLODE_OK;
}

tenlode_status path_look_up(hdf5_store *h, uint64_t group, tenlode_text name, store_link *link,
                            bool *found, tenlode_error *err)
{
    editor *e = h->editor;
    const uint32_t object = group == h->base.root_id ? ROOT_OBJECT : object_find(e, group);
    uint32_t index = NO_LINK;

    if (object == NO_OBJECT)
        return group_find(&h->groups, group, name, link, found, err);
    TRY(names_find(&e->names, object, name, &index, err));
    if (index == NO_LINK)
        return find_stored(h, object, name, link, found, err);
    *found = !link_is_removed(names_at(&e->names, index));
    if (*found) {
        TRY(hdf5_spoil(h, link_settle(h, index, err), err));
        names_get(&e->names, index, link);
    }
    return TENLODE_OK;
}

static tenlode_status follow(hdf5_store *h, uint32_t link, uint32_t *soft_links, uint32_t *object,
                             tenlode_error *err);

/* Takes *object along a soft link's target. */
static tenlode_status follow_target(hdf5_store *h, const char *target, uint32_t *soft_links,
                                    uint32_t *object, tenlode_error *err)
{
    if (*target == '/')
        *object = ROOT_OBJECT;
    for (size_t size = 0; *(target += strspn(target, "/")); target += size) {
        uint32_t link = NO_LINK;
        size = strcspn(target, "/");
        if (size == 1 && *target == '.')
            continue;
        TRY(find_link(h, *object, (tenlode_text){target, size}, &link, err));
        if (link == NO_LINK)
            return error_set(err, TENLODE_ERR_NOT_FOUND, "no such object: a link leads nowhere");
        TRY(follow(h, link, soft_links, object, err));
    }
    return TENLODE_OK;
}

static tenlode_status follow(hdf5_store *h, uint32_t link, uint32_t *soft_links, uint32_t *object,
                             tenlode_error *err)
{
    const name_table *names = &h->editor->names;
    const tenlode_link_kind kind = (tenlode_link_kind)names_at(names, link)->kind;
    buffer target = {0};
    store_link soft;

    if (kind == TENLODE_LINK_HARD)
        return object_of_link(h, link, object, err);
    if (kind != TENLODE_LINK_SOFT) {
        h->base.is_refusal = true;
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "cannot write through %s link",
                         kind == TENLODE_LINK_EXTERNAL ? "an external" : "a user-defined");
    }
    if (++*soft_links > TENLODE_MAX_LINKS)
        return error_set(err, TENLODE_ERR_LIMIT,
                         "the links form a cycle, or a chain of more than %d", TENLODE_MAX_LINKS);
    names_get(names, link, &soft);
    if (!buffer_append_text(&target, soft.target.bytes, (size_t)soft.target.size))
        return error_memory(err);
    *object = names_at(names, link)->group;
    const tenlode_status status =
        follow_target(h, (const char *)target.bytes, soft_links, object, err);
    buffer_free(&target);
    return status;
}

/* Goes down the groups before the last name, as far as they exist. */
static tenlode_status descend(hdf5_store *h, const char *path, path_end *end, tenlode_error *err)
{
    editor *e = h->editor;
    const size_t known = e->recent_path.size;
    uint32_t soft_links = 0;

    if (known && known <= (size_t)(end->name.bytes - path) &&
        memcmp(path, e->recent_path.bytes, known) == 0) {
        end->group = e->recent_group;
        end->missing = path + known;
    }
    const char *start = end->missing;
    while (end->missing < end->name.bytes) {
        const char *slash = strchr(end->missing, '/');
        uint32_t link = NO_LINK;
        TRY(find_link(h, end->group, (tenlode_text){end->missing, (size_t)(slash - end->missing)},
                      &link, err));
        if (link == NO_LINK)
            break;
        TRY(follow(h, link, &soft_links, &end->group, err));
        if (object_at(e, end->group)->kind != TENLODE_KIND_GROUP)
            return error_set(err, TENLODE_ERR_TYPE, "%.*s is not a group", (int)(slash - path),
                             path);
        end->missing = slash + 1;
    }
    if (end->missing == start)
        return TENLODE_OK;
    e->recent_group = end->group;
    e->recent_path.size = 0;
    return buffer_append(&e->recent_path, path, (size_t)(end->missing - path)) ? TENLODE_OK
                                                                               : error_memory(err);
}

tenlode_status path_trace(hdf5_store *h, const char *path, path_end *end, tenlode_error *err)
{
    *end = (path_end){ROOT_OBJECT, path + 1, text_from(strrchr(path, '/') + 1), NO_LINK};
    if (end->missing != end->name.bytes)
        TRY(descend(h, path, end, err));
    if (end->missing != end->name.bytes || !end->name.size)
        return TENLODE_OK;
    return find_link(h, end->group, end->name, &end->link, err);
}

tenlode_status path_link(hdf5_store *h, const char *path, path_end *end, tenlode_error *err)
{
    const tenlode_status status = path_trace(h, path, end, err);

    if (status == TENLODE_ERR_TYPE || (status == TENLODE_OK && end->link == NO_LINK))
        return error_set(err, TENLODE_ERR_NOT_FOUND, "no such object");
    return status;
}

/* One object often takes many rows or attributes in a row. */
static tenlode_status last_link_of(hdf5_store *h, const char *path, uint32_t *link,
                                   tenlode_error *err)
{
    editor *e = h->editor;
    path_end end;

    if (!e->last_path.size || strcmp(path, (const char *)e->last_path.bytes) != 0) {
        TRY(path_link(h, path, &end, err));
        e->last_link = end.link;
        e->last_path.size = 0;
        if (!buffer_append(&e->last_path, path,
                           (size_t)(end.name.bytes - path) + (size_t)end.name.size + 1))
            return error_memory(err);
    }
    *link = e->last_link;
    return TENLODE_OK;
}

tenlode_status path_object(hdf5_store *h, const char *path, uint32_t *index, tenlode_error *err)
{
    uint32_t soft_links = 0, link = NO_LINK;

    *index = ROOT_OBJECT;
    if (!path[1])
        return TENLODE_OK;
    TRY(last_link_of(h, path, &link, err));
    return follow(h, link, &soft_links, index, err);
}

tenlode_status path_address(hdf5_store *h, const char *path, uint64_t *address, tenlode_error *err)
{
    editor *e = h->editor;
    uint32_t object = NO_OBJECT, soft_links = 0, link = NO_LINK;

    *address = h->base.root_id;
    if (!path[1])
        return TENLODE_OK;
    TRY(last_link_of(h, path, &link, err));
    if (names_at(&e->names, link)->kind == TENLODE_LINK_HARD) {
        TRY(hdf5_spoil(h, link_settle(h, link, err), err));
        *address = names_at(&e->names, link)->target;
        return TENLODE_OK;
    }
    TRY(follow(h, link, &soft_links, &object, err));
    return object_address(h, object, address, err);
}
