#include "stores/libhdf5/objects.h"

#include "base/bytes.h"
#include "base/checked.h"
#include "stores/libhdf5/filters.h"
#include "stores/libhdf5/order.h"
#include "stores/libhdf5/types.h"

#if H5_VERSION_GE(1, 12, 0)
typedef H5O_info2_t object_info;
#define get_object_info H5Oget_info3
#define address_in(info) load_le(&(info).token, 8)
#else
typedef H5O_info_t object_info;
#define get_object_info H5Oget_info2
#define address_in(info) ((info).addr)
#endif

static tenlode_status close_object(h5_store *s, h5_object *object, tenlode_error *err)
{
    if (s->current == object)
        s->current = NULL;
    object->is_described = false;
    object->used_at = 0;
    (void)h5_close_id(&object->creation);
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
    tenlode_status status = close_object(s, &s->attr, err);
    for (size_t i = 0; i < H5_OPEN_OBJECTS; i++) {
        if (status == TENLODE_OK)
            status = close_object(s, &s->objects[i], err);
        else
            (void)close_object(s, &s->objects[i], &later);
    }
    return status;
}

void h5_free_objects(h5_store *s)
{
    tenlode_error ignored;
    const tenlode_status status = h5_close_objects(s, &ignored);
    (void)status; /* nothing more is committed */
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
            TRY(close_object(s, object, err));
        if (object->used_at < oldest->used_at)
            oldest = object;
    }
    *out = oldest;
    return close_object(s, oldest, err);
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

tenlode_status h5_address(h5_store *s, hid_t object, uint64_t *address, tenlode_error *err)
{
    object_info info;
    H5_TRY(get_object_info(object, &info, H5O_INFO_BASIC));
    *address = address_in(info);
    return TENLODE_OK;
}

static tenlode_status describe_elements(h5_store *s, h5_object *object, hid_t stored,
                                        tenlode_error *err)
{
    h5_type type;
    store_value *value = &object->about.value;
    TRY(h5_describe_type(s, stored, &object->memory, &type, err));
    value->type = type.stored;
    if (object->id_type == H5I_DATATYPE)
        return TENLODE_OK;
    if (H5Tcommitted(stored) > 0)
        TRY(h5_address(s, stored, &value->type_id, err));
    H5_TRY(H5Iinc_ref(stored));
    object->type = type;
    return TENLODE_OK;
}

static tenlode_status describe_space(h5_store *s, hid_t space, store_value *value,
                                     tenlode_error *err)
{
    hsize_t shape[H5S_MAX_RANK];
    hsize_t most[H5S_MAX_RANK];
    const int rank = H5Sget_simple_extent_dims(space, shape, most);
    H5_TRY(rank);
    value->rank = (uint32_t)rank;
    value->is_null = H5Sget_simple_extent_type(space) == H5S_NULL;
    value->has_max_shape = false;
    for (int axis = 0; axis < rank; axis++) {
        value->shape[axis] = shape[axis];
        value->max_shape[axis] = most[axis];
        value->has_max_shape |= most[axis] > shape[axis];
    }

    uint64_t size;
    if (!checked_count(value->rank, value->shape, &value->count) ||
        !checked_mul(value->count, value->type->size, &size))
        return error_set(err, TENLODE_ERR_LIMIT, "the shape holds more than 2^64 bytes");
    if (value->is_null)
        value->count = 0;
    return TENLODE_OK;
}

static tenlode_status describe_storage(h5_store *s, hid_t creation, arena *memory,
                                       store_value *value, tenlode_error *err)
{
    const H5D_layout_t layout = H5Pget_layout(creation);
    H5_TRY(layout);
    value->layout = layout == H5D_COMPACT      ? TENLODE_LAYOUT_COMPACT
                    : layout == H5D_CONTIGUOUS ? TENLODE_LAYOUT_CONTIGUOUS
                    : layout == H5D_CHUNKED    ? TENLODE_LAYOUT_CHUNKED
                                               : TENLODE_LAYOUT_VIRTUAL;
    value->is_external = layout == H5D_CONTIGUOUS && H5Pget_external_count(creation) != 0;
    if (layout != H5D_CHUNKED)
        return TENLODE_OK;
    hsize_t chunk[H5S_MAX_RANK] = {0};
    H5_TRY(H5Pget_chunk(creation, H5S_MAX_RANK, chunk));
    for (size_t axis = 0; axis < H5S_MAX_RANK; axis++)
        value->chunk[axis] = chunk[axis];
    return h5_describe_filters(s, creation, memory, value, err);
}

/* What no change can alter. */
static tenlode_status describe_once(h5_store *s, h5_object *object, tenlode_error *err)
{
    (void)h5_close_id(&object->creation);
    (void)h5_close_id(&object->type.id);
    arena_reset(&object->memory);
    object->about = (store_object){.kind = TENLODE_KIND_GROUP};
    if (object->id_type == H5I_GROUP)
        return TENLODE_OK;
    if (object->id_type == H5I_DATATYPE) {
        object->about.kind = TENLODE_KIND_TYPE;
        return describe_elements(s, object, object->id, err);
    }
    object->about.kind = TENLODE_KIND_TENSOR;
    H5_TEMPORARY(stored, H5Dget_type(object->id));
    TRY(describe_elements(s, object, stored, err));
    TRY(h5_need_creation(s, object, err));
    return describe_storage(s, object->creation, &object->memory, &object->about.value, err);
}

/* For the shape of a virtual tensor, libhdf5 would open its sources. A mapping has the stored one.
 */
static hid_t stored_space(const h5_object *tensor)
{
    size_t mappings = 0;
    if (tensor->about.value.layout == TENLODE_LAYOUT_VIRTUAL &&
        H5Pget_virtual_count(tensor->creation, &mappings) < 0)
        return H5I_INVALID_HID;
    return mappings ? H5Pget_virtual_vspace(tensor->creation, 0) : H5Dget_space(tensor->id);
}

static tenlode_status describe_shape(h5_store *s, h5_object *tensor, tenlode_error *err)
{
    store_value *value = &tensor->about.value;
    TRY(h5_need_creation(s, tensor, err));
    H5_TEMPORARY(space, stored_space(tensor));
    TRY(describe_space(s, space, value, err));
    if (value->layout != TENLODE_LAYOUT_CHUNKED)
        return TENLODE_OK;
    uint64_t size;
    if (!checked_count(value->rank, value->chunk, &size) || size == 0)
        return error_set(err, TENLODE_ERR_CORRUPT, "the chunk shape does not fit the tensor");
    return TENLODE_OK;
}

tenlode_status h5_open_described(h5_store *s, const char *path, h5_object **out, tenlode_error *err)
{
    TRY(h5_open(s, path, out, err));
    h5_object *object = *out;
    if (object->is_described && object->described_at == s->changes)
        return TENLODE_OK;
    if (!object->is_described)
        TRY(describe_once(s, object, err));

    object_info info;
    H5_TRY(get_object_info(object->id, &info, H5O_INFO_BASIC | H5O_INFO_NUM_ATTRS));
    TRY(h5_order_of(s, object, &object->about.order, err));
    object->hard_links = info.rc;
    object->about.is_shared = info.rc > 1;
    object->about.attr_count = info.num_attrs;
    if (object->id_type == H5I_DATASET)
        TRY(describe_shape(s, object, err));
    object->is_described = true;
    object->described_at = s->changes;
    return TENLODE_OK;
}

tenlode_status h5_select(h5_store *s, const char *path, const store_object **out,
                         tenlode_error *err)
{
    h5_object *object;
    TRY(close_object(s, &s->attr, err));
    TRY(h5_open_described(s, path, &object, err));
    s->current = object;
    *out = &object->about;
    return TENLODE_OK;
}

tenlode_status h5_select_attr(h5_store *s, const char *path, const char *name,
                              const store_object **out, tenlode_error *err)
{
    h5_object *attr = &s->attr;
    h5_object *object;
    *out = NULL;
    TRY(close_object(s, attr, err));
    TRY(h5_open(s, path, &object, err));
    const htri_t exists = name[0] ? H5Aexists(object->id, name) : false;
    H5_TRY(exists);
    if (!exists)
        return TENLODE_OK;

    attr->id = H5Aopen(object->id, name, H5P_DEFAULT);
    H5_TRY(attr->id);
    attr->id_type = H5I_ATTR;
    attr->about = (store_object){.kind = TENLODE_KIND_ATTR, .value.layout = TENLODE_LAYOUT_COMPACT};
    arena_reset(&attr->memory);
    H5_TEMPORARY(stored, H5Aget_type(attr->id));
    H5_TEMPORARY(space, H5Aget_space(attr->id));
    TRY(describe_elements(s, attr, stored, err));
    TRY(describe_space(s, space, &attr->about.value, err));
    s->current = attr;
    *out = &attr->about;
    return TENLODE_OK;
}
