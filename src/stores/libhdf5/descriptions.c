#include "stores/libhdf5/descriptions.h"

#include "base/checked.h"
#include "stores/libhdf5/filters.h"
#include "stores/libhdf5/objects.h"
#include "stores/libhdf5/order.h"
#include "stores/libhdf5/types.h"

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
    h5_drop_creation(s, object);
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

    uint64_t attr_count = 0;
    TRY(h5_count_links_and_attrs(s, object->id, &object->hard_links, &attr_count, err));
    TRY(h5_order_of(s, object, &object->about.order, err));
    object->about.is_shared = object->hard_links > 1;
    object->about.attr_count = attr_count;
    if (object->id_type == H5I_DATASET)
        TRY(describe_shape(s, object, err));
    object->is_described = true;
    object->described_at = s->changes;
    return TENLODE_OK;
}

bool h5_recall_object(h5_store *s, const char *path, const store_object **out)
{
    h5_object *object = s->attr.id ? NULL : h5_find_open(s, path, strlen(path));
    if (!object || !object->is_described || object->described_at != s->changes)
        return false;
    s->current = object;
    *out = &object->about;
    return true;
}

tenlode_status h5_select(h5_store *s, const char *path, const store_object **out,
                         tenlode_error *err)
{
    h5_object *object;
    TRY(h5_close_object(s, &s->attr, err));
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
    TRY(h5_close_object(s, attr, err));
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
