#include "stores/libhdf5/objects.h"

#include "base/bytes.h"

#if H5_VERSION_GE(1, 12, 0)
typedef H5O_info2_t object_info;
#define visit_objects H5Ovisit3
#define get_object_info H5Oget_info3
#define get_object_info_by_name H5Oget_info_by_name3
#define address_in(info) load_le(&(info).token, 8)
#else
typedef H5O_info_t object_info;
#define visit_objects H5Ovisit2
#define get_object_info H5Oget_info2
#define get_object_info_by_name H5Oget_info_by_name2
#define address_in(info) ((info).addr)
#endif

tenlode_status h5_close_object(h5_store *s, h5_object *object, tenlode_error *err)
{
    if (s->current == object)
        s->current = NULL;
    object->is_described = false;
    object->linked_address = 0;
    object->used_at = 0;
    h5_drop_creation(s, object);
    object->knows_order = false;
    (void)h5_close_id(&object->type.id);
    if (h5_close_id(&object->id) < 0) {
        s->is_changing = s->request->mode != TENLODE_READ; /* cached elements may be lost */
        return h5_failure(s, err);
    }
    return TENLODE_OK;
}

tenlode_status h5_close_objects(h5_store *s, tenlode_error *err)
{
    tenlode_error later;
    tenlode_status status = h5_close_object(s, &s->attr, err);
    for (size_t i = 0; i < H5_OPEN_OBJECTS; i++) {
        if (status == TENLODE_OK)
            status = h5_close_object(s, &s->objects[i], err);
        else
            (void)!h5_close_object(s, &s->objects[i], &later);
    }
    return status;
}

void h5_free_objects(h5_store *s)
{
    arena_free(&s->attr.memory);
    for (size_t i = 0; i < H5_OPEN_OBJECTS; i++) {
        buffer_free(&s->objects[i].path);
        arena_free(&s->objects[i].memory);
    }
}

h5_object *h5_find_open(h5_store *s, const char *path, size_t size)
{
    for (h5_object *object = s->objects; object < s->objects + H5_OPEN_OBJECTS; object++) {
        if (object->id && object->path.size == size && !memcmp(object->path.bytes, path, size)) {
            object->used_at = ++s->uses;
            return object;
        }
    }
    return NULL;
}

/* A reader keeps one tensor, and so one chunk cache. */
static tenlode_status make_room(h5_store *s, H5I_type_t id_type, h5_object **out,
                                tenlode_error *err)
{
    const bool replaces_tensor = id_type == H5I_DATASET && s->request->mode == TENLODE_READ;
    h5_object *oldest = s->objects;
    for (h5_object *object = s->objects; object < s->objects + H5_OPEN_OBJECTS; object++) {
        if (replaces_tensor && object->id && object->id_type == H5I_DATASET)
            TRY(h5_close_object(s, object, err));
        if (object->used_at < oldest->used_at)
            oldest = object;
    }
    *out = oldest;
    return h5_close_object(s, oldest, err);
}

tenlode_status h5_keep_open(h5_store *s, const char *path, size_t size, hid_t id, h5_object **out,
                            tenlode_error *err)
{
    const H5I_type_t id_type = H5Iget_type(id);
    h5_object *object;
    tenlode_status status = make_room(s, id_type, &object, err);
    if (status == TENLODE_OK) {
        object->path.size = 0;
        if (!buffer_append_text(&object->path, path, size))
            status = error_memory(err);
    }
    if (status != TENLODE_OK) {
        (void)h5_close_id(&id);
        return status;
    }
    object->id = id;
    object->id_type = id_type;
    object->used_at = ++s->uses;
    *out = object;
    return TENLODE_OK;
}

typedef struct absence {
    bool of_name;
    bool of_message;
} absence;

/* Where a path goes on below a tensor, libhdf5 misses the message of a symbol table in that. */
static herr_t note_missing(unsigned index, const H5E_error2_t *step, void *context)
{
    absence *missing = context;
    if (index == 0 && step->min_num == H5E_NOTFOUND)
        *missing = (absence){step->maj_num == H5E_SYM, step->maj_num == H5E_OHDR};
    missing->of_name |= missing->of_message && strstr(step->func_name, "stab_lookup");
    return H5_ITER_CONT;
}

tenlode_status h5_open_id(h5_store *s, hid_t group, const char *path, hid_t *out,
                          tenlode_error *err)
{
    *out = H5Oopen(group, path, s->object_access);
    if (*out >= 0)
        return TENLODE_OK;
    absence missing = {0};
    (void)H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_missing, &missing);
    const tenlode_status status = h5_failure(s, err);
    if (missing.of_name)
        return error_set(err, TENLODE_ERR_NOT_FOUND, "no such object");
    return status;
}

tenlode_status h5_open(h5_store *s, const char *path, h5_object **out, tenlode_error *err)
{
    const size_t size = strlen(path);
    *out = h5_find_open(s, path, size);
    if (*out)
        return TENLODE_OK;
    hid_t id;
    TRY(h5_open_id(s, s->file, path, &id, err));
    return h5_keep_open(s, path, size, id, out, err);
}

typedef struct tensor_visit {
    h5_store *store;
    bool (*is_wanted)(hid_t tensor);
    buffer *paths;
    bool has_memory;
} tensor_visit;

static herr_t visit_tensor(hid_t root, const char *path, const object_info *info, void *context)
{
    tensor_visit *v = context;
    hid_t id = info->type == H5O_TYPE_DATASET ? H5Oopen(root, path, v->store->object_access) : 0;
    if (id > 0 && v->is_wanted(id))
        v->has_memory &= buffer_append(v->paths, path, strlen(path) + 1);
    (void)h5_close_id(&id);
    return H5_ITER_CONT;
}

tenlode_status h5_find_tensors(h5_store *s, bool (*is_wanted)(hid_t tensor), buffer *paths,
                               tenlode_error *err)
{
    tensor_visit v = {s, is_wanted, paths, true};
    H5_TRY(visit_objects(s->file, H5_INDEX_NAME, H5_ITER_NATIVE, visit_tensor, &v, H5O_INFO_BASIC));
    return v.has_memory ? TENLODE_OK : error_memory(err);
}

tenlode_status h5_address(h5_store *s, hid_t object, uint64_t *address, tenlode_error *err)
{
    object_info info;
    H5_TRY(get_object_info(object, &info, H5O_INFO_BASIC));
    *address = address_in(info);
    return TENLODE_OK;
}

tenlode_status h5_address_by_name(h5_store *s, hid_t group, const char *name, uint64_t *address,
                                  tenlode_error *err)
{
    object_info info;
    H5_TRY(get_object_info_by_name(group, name, &info, H5O_INFO_BASIC, s->object_access));
    *address = address_in(info);
    return TENLODE_OK;
}

tenlode_status h5_count_links_and_attrs(h5_store *s, hid_t object, uint64_t *hard_links,
                                        uint64_t *attrs, tenlode_error *err)
{
    object_info info;
    H5_TRY(get_object_info(object, &info, H5O_INFO_BASIC | H5O_INFO_NUM_ATTRS));
    *hard_links = info.rc;
    *attrs = info.num_attrs;
    return TENLODE_OK;
}
