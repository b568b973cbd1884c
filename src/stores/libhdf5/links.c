#include "base/bytes.h"
#include "stores/libhdf5/objects.h"
#include "stores/libhdf5/operations.h"

#if H5_VERSION_GE(1, 12, 0)
typedef H5L_info2_t link_info;
#define get_link_info H5Lget_info2
#define iterate_links H5Literate2
#define address_in(info) load_le(&(info)->u.token, 8)
#else
typedef H5L_info_t link_info;
#define get_link_info H5Lget_info
#define iterate_links H5Literate
#define address_in(info) ((info)->u.address)
#endif

/* A link message cannot hold more. */
#define LONGEST_VALUE UINT16_MAX

static tenlode_status describe_link(h5_store *s, hid_t group, const char *name,
                                    const link_info *info, store_link *link, tenlode_error *err)
{
    *link = (store_link){.kind = TENLODE_LINK_CUSTOM, .name = text_from(name)};
    if (info->type == H5L_TYPE_HARD) {
        link->kind = TENLODE_LINK_HARD;
        link->id = address_in(info);
    }
    if (info->type != H5L_TYPE_SOFT && info->type != H5L_TYPE_EXTERNAL)
        return TENLODE_OK;

    const size_t size = info->u.val_size;
    char *value = buffer_reuse(&s->link_text, (uint64_t)size + 1);
    if (!value)
        return error_memory(err);
    memset(value, 0, size + 1);
    H5_TRY(H5Lget_val(group, name, value, size, s->object_access));
    const char *target = value;
    link->kind = TENLODE_LINK_SOFT;
    if (info->type == H5L_TYPE_EXTERNAL) {
        const char *file;
        H5_TRY(H5Lunpack_elink_val(value, size, NULL, &file, &target));
        link->kind = TENLODE_LINK_EXTERNAL;
        link->target_file = text_from(file);
    }
    link->target = text_from(target);
    return TENLODE_OK;
}

/* The object of that name in `group`, if it is open. */
static h5_object *open_child(h5_store *s, const char *group, const char *name, size_t name_size)
{
    const size_t size = group[1] ? strlen(group) : 0;
    for (h5_object *object = s->objects; object < s->objects + H5_OPEN_OBJECTS; object++) {
        const char *path = (const char *)object->path.bytes;
        if (object->id && object->path.size == size + 1 + name_size && path[size] == '/' &&
            !memcmp(path + size + 1, name, name_size) && !memcmp(path, group, size))
            return object;
    }
    return NULL;
}

bool h5_recall_link(h5_store *s, const char *group, const char *name, size_t name_size,
                    store_link *link)
{
    const h5_object *child = open_child(s, group, name, name_size);
    if (!child || !child->linked_address)
        return false;
    const char *own_name = (const char *)child->path.bytes + child->path.size - name_size;
    *link = (store_link){
        .kind = TENLODE_LINK_HARD, .name = {own_name, name_size}, .id = child->linked_address};
    return true;
}

/*
 * H5Lget_info() is collective, but ranks look names up on their own. So the value tells the kind: a
 * hard link has none, an external one's starts with a zero, and a user-defined one's is empty.
 */
static tenlode_status describe_link_alone(h5_store *s, hid_t group, const char *name,
                                          store_link *link, tenlode_error *err)
{
    char start[2] = {0};
    if (H5Lget_val(group, name, start, sizeof start, s->object_access) < 0) {
        *link = (store_link){.kind = TENLODE_LINK_HARD, .name = text_from(name)};
        return h5_address_by_name(s, group, name, &link->id, err);
    }
    link_info info = {.type = H5L_TYPE_SOFT, .u.val_size = LONGEST_VALUE + 1};
    if (!start[0])
        info.type = start[1] ? H5L_TYPE_EXTERNAL : H5L_TYPE_MAX;
    return describe_link(s, group, name, &info, link, err);
}

tenlode_status h5_lookup(h5_store *s, const char *group, const char *name, size_t name_size,
                         store_link *link, bool *found, tenlode_error *err)
{
    h5_object *parent;
    *found = false;
    TRY(h5_open(s, group, &parent, err));
    if (parent->id_type != H5I_GROUP || name_size == 0 || memchr(name, 0, name_size))
        return TENLODE_OK;

    s->elements.size = 0;
    if (!buffer_append_text(&s->elements, name, name_size))
        return error_memory(err);
    name = (const char *)s->elements.bytes;
    const htri_t exists = H5Lexists(parent->id, name, s->object_access);
    H5_TRY(exists);
    if (!exists)
        return TENLODE_OK;
    *found = true;
    if (!s->is_parallel) {
        link_info info;
        H5_TRY(get_link_info(parent->id, name, &info, s->object_access));
        return describe_link(s, parent->id, name, &info, link, err);
    }
    TRY(describe_link_alone(s, parent->id, name, link, err));
    h5_object *child = open_child(s, group, name, name_size);
    if (child && link->kind == TENLODE_LINK_HARD)
        child->linked_address = link->id;
    return TENLODE_OK;
}

typedef struct lister {
    h5_store *store;
    store_listing *listing;
    tenlode_status status;
    tenlode_error *err;
} lister;

static herr_t add_link(hid_t group, const char *name, const link_info *info, void *context)
{
    lister *l = context;
    store_link link;
    l->status = describe_link(l->store, group, name, info, &link, l->err);
    if (l->status == TENLODE_OK)
        l->status = listing_add(l->listing, &link, l->err);
    if (l->status == TENLODE_OK && l->listing->wants_order && info->corder_valid)
        l->status = listing_set_order(l->listing, (uint64_t)info->corder, l->err);
    return l->status == TENLODE_OK ? H5_ITER_CONT : H5_ITER_STOP;
}

/* All at once: to resume, libhdf5 would skip links one by one from the first. */
tenlode_status h5_list(h5_store *s, const char *group, store_listing *listing, tenlode_error *err)
{
    h5_object *parent;
    TRY(h5_open(s, group, &parent, err));
    lister l = {.store = s, .listing = listing, .err = err};
    H5_TRY(iterate_links(parent->id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, add_link, &l));
    return l.status;
}
