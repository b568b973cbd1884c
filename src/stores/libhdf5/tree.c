#include "stores/libhdf5/tree.h"

#include "stores/libhdf5/elements.h"
#include "stores/libhdf5/mpi_pending.h"
#include "stores/libhdf5/objects.h"
#include "stores/libhdf5/operations.h"
#include "stores/libhdf5/order.h"
#include "stores/libhdf5/types.h"

static tenlode_status link_creation(h5_store *s, const char *name, hid_t *out, tenlode_error *err)
{
    *out = H5P_DEFAULT;
    if (h5_charset_of(name) == H5T_CSET_ASCII)
        return TENLODE_OK;
    *out = h5_temporary(s, H5Pcreate(H5P_LINK_CREATE));
    H5_TRY(*out);
    H5_TRY(H5Pset_char_encoding(*out, H5T_CSET_UTF8));
    return TENLODE_OK;
}

/* An `order` of 0 is the parent's. */
static tenlode_status create_group(h5_store *s, hid_t parent, const char *name, uint32_t order,
                                   hid_t *out, tenlode_error *err)
{
    const size_t mark = s->temporary_count;
    hid_t link;
    uint8_t inherited = 0;
    TRY(link_creation(s, name, &link, err));
    if (!order)
        TRY(h5_order_of_group(s, parent, &inherited, err));
    H5_TEMPORARY(creation, H5Pcreate(H5P_GROUP_CREATE));
    H5_TRY(H5Pset_obj_track_times(creation, false));
    TRY(h5_set_order(s, creation, order | inherited, err));
    h5_begin_change(s);
    *out = H5Gcreate2(parent, name, link, creation, H5P_DEFAULT);
    H5_TRY(*out);
    h5_release(s, mark);
    return TENLODE_OK;
}

/* *child is 0 if it is missing and is not to be made. */
static tenlode_status enter_group(h5_store *s, hid_t parent, const char *name, bool make,
                                  hid_t *child, tenlode_error *err)
{
    const htri_t exists = H5Lexists(parent, name, s->object_access);
    H5_TRY(exists);
    if (!exists)
        return make ? create_group(s, parent, name, 0, child, err) : TENLODE_OK;
    const tenlode_status status = h5_open_id(s, parent, name, child, err);
    if (status == TENLODE_ERR_NOT_FOUND)
        return error_set(err, status, "'%s' is a link that leads nowhere", name);
    TRY(status);
    if (H5Iget_type(*child) != H5I_GROUP)
        return error_set(err, TENLODE_ERR_TYPE, "'%s' is not a group", name);
    return TENLODE_OK;
}

/* Walks down from the root. `names` is a path of our own, to cut into its parts. */
static tenlode_status descend(h5_store *s, char *names, bool make, hid_t *group, tenlode_error *err)
{
    TRY(h5_open_id(s, s->file, "/", group, err));
    char *rest = NULL;
    for (char *name = strtok_r(names, "/", &rest); name && *group;
         name = strtok_r(NULL, "/", &rest)) {
        hid_t child = 0;
        const tenlode_status status = enter_group(s, *group, name, make, &child, err);
        (void)h5_close_id(group);
        *group = child;
        if (status != TENLODE_OK) {
            (void)h5_close_id(group);
            return status;
        }
    }
    return TENLODE_OK;
}

/* A temporary id of the group at the first `size` bytes of `path`, or 0. */
static tenlode_status reach_group(h5_store *s, const char *path, size_t size, bool make, hid_t *out,
                                  tenlode_error *err)
{
    *out = 0;
    h5_object *group = h5_find_open(s, path, size);
    if (!group || group->id_type != H5I_GROUP) {
        hid_t id;
        s->link_text.size = 0;
        if (!buffer_append_text(&s->link_text, path, size))
            return error_memory(err);
        TRY(descend(s, (char *)s->link_text.bytes, make, &id, err));
        if (!id)
            return TENLODE_OK;
        TRY(h5_keep_open(s, path, size, id, &group, err));
    }
    H5_TRY(H5Iinc_ref(group->id));
    *out = h5_temporary(s, group->id);
    H5_TRY(*out);
    return TENLODE_OK;
}

static tenlode_status reach_parent(h5_store *s, h5_place *place, bool make, tenlode_error *err)
{
    const size_t size = (size_t)(place->name - 1 - place->path);
    return reach_group(s, place->path, size ? size : 1, make, &place->parent, err);
}

tenlode_status h5_find_place(h5_store *s, const char *path, h5_place *place, tenlode_error *err)
{
    *place = (h5_place){.path = path, .name = strrchr(path, '/') + 1};
    if (!place->name[0])
        return error_set(err, TENLODE_ERR_ARGUMENT, "the root group cannot be replaced or removed");
    TRY(reach_parent(s, place, false, err));
    const htri_t exists = place->parent ? H5Lexists(place->parent, place->name, H5P_DEFAULT) : 0;
    H5_TRY(exists);
    place->is_taken = exists;
    return TENLODE_OK;
}

tenlode_status h5_order_at(h5_store *s, const h5_place *place, uint32_t wanted, uint8_t *order,
                           tenlode_error *err)
{
    *order = (uint8_t)wanted;
    /* Groups that are yet to be made will follow the nearest one that exists. */
    for (size_t size = (size_t)(place->name - place->path); !wanted && size-- > 0;) {
        hid_t id = 0;
        const size_t prefix = size ? size : 1;
        if (place->path[size] == '/')
            TRY(reach_group(s, place->path, prefix, false, &id, err));
        if (id)
            return h5_order_of(s, h5_find_open(s, place->path, prefix), order, err);
    }
    return TENLODE_OK;
}

static tenlode_status find_free_place(h5_store *s, const char *path, h5_place *place,
                                      tenlode_error *err)
{
    TRY(h5_find_place(s, path, place, err));
    if (place->is_taken)
        return error_set(err, TENLODE_ERR_EXISTS, "already exists");
    return TENLODE_OK;
}

static tenlode_status find_taken_place(h5_store *s, const char *path, h5_place *place,
                                       tenlode_error *err)
{
    const tenlode_status status = h5_find_place(s, path, place, err);
    if (status == TENLODE_ERR_TYPE || (status == TENLODE_OK && !place->is_taken))
        return error_set(err, TENLODE_ERR_NOT_FOUND, "no such object");
    return status;
}

/* Makes the missing groups, and gives the creation properties of the new link. */
static tenlode_status prepare_link(h5_store *s, h5_place *place, hid_t *creation,
                                   tenlode_error *err)
{
    TRY(link_creation(s, place->name, creation, err));
    if (!place->parent)
        TRY(reach_parent(s, place, true, err));
    h5_begin_change(s);
    return TENLODE_OK;
}

tenlode_status h5_link_at(h5_store *s, h5_place *place, hid_t object, tenlode_error *err)
{
    hid_t creation;
    TRY(prepare_link(s, place, &creation, err));
    H5_TRY(H5Olink(object, place->parent, place->name, creation, H5P_DEFAULT));
    return TENLODE_OK;
}

tenlode_status h5_unlink_at(h5_store *s, const h5_place *place, tenlode_error *err)
{
    TRY(h5_mpi_settle_all(s, err));
    TRY(h5_close_objects(s, err));
    h5_begin_change(s);
    s->has_freed = true;
    H5_TRY(H5Ldelete(place->parent, place->name, H5P_DEFAULT));
    return TENLODE_OK;
}

tenlode_status h5_make_group(h5_store *s, const char *path, uint32_t order, tenlode_error *err)
{
    h5_place place;
    hid_t group;
    if (!path[1])
        return TENLODE_OK;
    TRY(h5_find_place(s, path, &place, err));
    if (place.is_taken) {
        const tenlode_status status = reach_group(s, path, strlen(path), false, &group, err);
        if (status == TENLODE_ERR_TYPE)
            return error_set(err, TENLODE_ERR_EXISTS, "already exists, and is not a group");
        return status;
    }
    h5_object *kept;
    if (!place.parent)
        TRY(reach_parent(s, &place, true, err));
    TRY(create_group(s, place.parent, place.name, order, &group, err));
    return h5_keep_open(s, path, strlen(path), group, &kept, err);
}

tenlode_status h5_make_type(h5_store *s, const char *path, const tenlode_type *type,
                            tenlode_error *err)
{
    h5_place place;
    h5_type made;
    uint8_t order;
    TRY(find_free_place(s, path, &place, err));
    TRY(h5_new_type(s, type, NULL, &made, err));
    TRY(h5_order_at(s, &place, 0, &order, err));
    H5_TEMPORARY(creation, H5Pcreate(H5P_DATATYPE_CREATE));
    H5_TRY(H5Pset_obj_track_times(creation, false));
    TRY(h5_set_order(s, creation, order & TENLODE_ORDER_ATTRS, err));
    H5_TRY(H5Tcommit_anon(s->file, made.id, creation, H5P_DEFAULT));
    return h5_link_at(s, &place, made.id, err);
}

/* The format gives the value of a link, and a comment, a 16-bit size. */
#define MOST_TEXT_BYTES (UINT16_MAX - 256)

tenlode_status h5_make_link(h5_store *s, const char *path, const store_link *link,
                            tenlode_error *err)
{
    const bool is_external = link->kind == TENLODE_LINK_EXTERNAL;
    if (link->kind == TENLODE_LINK_CUSTOM)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "cannot write a user-defined link");
    if (link->target.size == 0 || (is_external && link->target_file.size == 0))
        return error_set(err, TENLODE_ERR_ARGUMENT, "the link's target is empty");
    const uint64_t file_size = is_external ? link->target_file.size : 0;
    if (link->kind != TENLODE_LINK_HARD && link->target.size + file_size > MOST_TEXT_BYTES)
        return error_set(err, TENLODE_ERR_LIMIT, "the link's target is longer than %d bytes",
                         MOST_TEXT_BYTES);
    const char *target = arena_text(&s->scratch, link->target.bytes, (size_t)link->target.size);
    const char *file =
        is_external ? arena_text(&s->scratch, link->target_file.bytes, (size_t)file_size) : "";
    if (!target || !file)
        return error_memory(err);

    h5_place place;
    TRY(find_free_place(s, path, &place, err));
    if (link->kind == TENLODE_LINK_HARD) {
        hid_t id;
        TRY(h5_open_id(s, s->file, target, &id, err));
        H5_TEMPORARY(object, id);
        return h5_link_at(s, &place, object, err);
    }
    hid_t creation;
    TRY(prepare_link(s, &place, &creation, err));
    s->has_made_link = true;
    if (is_external)
        H5_TRY(H5Lcreate_external(file, target, place.parent, place.name, creation, H5P_DEFAULT));
    else
        H5_TRY(H5Lcreate_soft(target, place.parent, place.name, creation, H5P_DEFAULT));
    return TENLODE_OK;
}

tenlode_status h5_move(h5_store *s, const char *from, const char *to, tenlode_error *err)
{
    h5_place old;
    h5_place new;
    hid_t creation;
    TRY(find_taken_place(s, from, &old, err));
    TRY(find_free_place(s, to, &new, err));
    TRY(prepare_link(s, &new, &creation, err));
    TRY(h5_close_objects(s, err)); /* they are known by their paths */
    s->has_freed = true;
    H5_TRY(H5Lmove(old.parent, old.name, new.parent, new.name, creation, s->object_access));
    return TENLODE_OK;
}

tenlode_status h5_set_comment(h5_store *s, const char *path, const char *comment,
                              tenlode_error *err)
{
    h5_object *object;
    if (strlen(comment) > MOST_TEXT_BYTES)
        return error_set(err, TENLODE_ERR_LIMIT, "a comment may have at most %d bytes",
                         MOST_TEXT_BYTES);
    TRY(h5_open(s, path, &object, err));
    h5_begin_change(s);
    s->has_freed = true;
    H5_TRY(H5Oset_comment(object->id, comment));
    return TENLODE_OK;
}

tenlode_status h5_remove(h5_store *s, const char *path, tenlode_error *err)
{
    h5_place place;
    TRY(find_taken_place(s, path, &place, err));
    return h5_unlink_at(s, &place, err);
}
