#include "api/value.h"

#include "api/external_storage.h"
#include "base/error.h"
#include "base/slice.h"

uint32_t fields_in(const tenlode_type *type)
{
    uint32_t total = type->field_count;
    for (uint32_t i = 0; i < type->field_count; i++)
        total += fields_in(type->fields[i].type);
    return total;
}

tenlode_status value_describe(value *v, void *context, tenlode_error *err)
{
    (void)err;
    tenlode_info *info = context;
    const tenlode_type *type = v->type;
    const store_value *stored = v->stored;
    /* Not memset(), which GCC turns into a string instruction that is slow to start. */
    static const tenlode_info blank;
    memcpy(info, &blank, offsetof(tenlode_info, shape));
    info->kind = v->place->attr ? TENLODE_KIND_ATTR : v->object->kind;
    info->attr_count = v->place->attr || v->place->field ? 0 : v->object->attr_count;
    if (!type)
        return TENLODE_OK;

    info->dtype = type->dtype;
    info->field_count = type->field_count;
    const bool is_big = type->big_endian && type->dtype != TENLODE_BOOL;
    info->byte_order = is_big ? TENLODE_BIG_ENDIAN : TENLODE_LITTLE_ENDIAN;
    info->flavor = type->flavor;
    if (type->dtype == TENLODE_STRING) {
        info->padding = type->padding;
        info->charset = type->charset;
        info->string_size = type->padding == TENLODE_VARIABLE_LENGTH ? 0 : type->item_size;
    }
    if (info->kind == TENLODE_KIND_TYPE)
        return TENLODE_OK;

    info->is_null = stored->is_null;
    info->rank = stored->is_null ? 0 : v->rank;
    info->count = v->count;
    info->layout = stored->layout;
    if (stored->filter_count) {
        info->filters = filters_flags(stored->filters, stored->filter_count);
        info->deflate_level = filters_deflate_level(stored->filters, stored->filter_count);
    }
    info->is_growable = stored->layout != TENLODE_LAYOUT_VIRTUAL && value_takes_rows(stored);
    for (uint32_t axis = 0; axis < v->rank; axis++)
        info->shape[axis] = v->shape[axis];
    for (uint32_t axis = 0; stored->layout == TENLODE_LAYOUT_CHUNKED && axis < v->rank; axis++)
        info->chunk[axis] = axis < stored->rank ? stored->chunk[axis] : v->shape[axis];
    return TENLODE_OK;
}

static const char *note_of(const tenlode_type *type)
{
    return type->note ? type->note : "unknown";
}

tenlode_status value_check_elements(const value *v, tenlode_error *err)
{
    if (!v->place->attr && v->object->kind != TENLODE_KIND_TENSOR)
        return error_set(err, TENLODE_ERR_TYPE, "is %s, not a tensor",
                         v->object->kind == TENLODE_KIND_GROUP ? "a group" : "a committed type");
    return TENLODE_OK;
}

tenlode_status value_check_known(const value *v, tenlode_error *err)
{
    TRY(value_check_elements(v, err));
    if (v->type->dtype == TENLODE_OTHER && type_item(v->type)->type_class == TENLODE_CLASS_OPAQUE)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "its type is not supported: %s",
                         note_of(v->type));
    return TENLODE_OK;
}

tenlode_status value_check_readable(const value *v, tenlode_error *err)
{
    TRY(value_check_known(v, err));
    if (v->type->dtype == TENLODE_OTHER)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "no dtype holds its type: %s",
                         note_of(v->type));
    return TENLODE_OK;
}

uint64_t value_nesting_room(const value *v)
{
    const tenlode_file *file = v->place->file;
    const bool is_within_size = file->mode == TENLODE_READ && file->request.options.size &&
                                v->stored->layout != TENLODE_LAYOUT_VIRTUAL;
    /* In memory, libhdf5 gives a handle up to 8 times its size in the file. */
    const uint64_t growth =
        v->store == v->place->view->store && file->backend == TENLODE_BACKEND_DIRECT ? 1 : 8;
    return is_within_size ? growth * file->request.options.size : TENLODE_MAX_STRING;
}

tenlode_status nesting_spend(uint64_t *left, uint64_t size, tenlode_error *err)
{
    if (size > *left)
        return error_set(err, TENLODE_ERR_CORRUPT,
                         "the sequences inside one element are larger than the file can hold");
    *left -= size;
    return TENLODE_OK;
}

tenlode_status value_stored_fill(value *v, const void **element, tenlode_error *err)
{
    store *s = v->store;
    *element = NULL;
    const tenlode_status status = s->ops->fill ? s->ops->fill(s, element, err) : TENLODE_OK;
    v->wants_hand_over = status == TENLODE_ERR_UNSUPPORTED;
    return status;
}

tenlode_status value_read_stored(value *v, const tenlode_range *slice, store_sink *sink,
                                 tenlode_error *err)
{
    if (!v->store->ops->read)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "cannot be read while it is being written");
    if (v->stored->is_external)
        return external_storage_read(v->place->file, v->store, v->stored, slice, sink, err);
    const tenlode_status status = v->store->ops->read(v->store, slice, sink, err);
    v->wants_hand_over = status == TENLODE_ERR_UNSUPPORTED;
    return status;
}

typedef struct box_list {
    buffer *boxes;
    uint64_t *count;
    uint32_t rank;
} box_list;

static tenlode_status add_box(void *context, const tenlode_range *box, tenlode_error *err)
{
    const box_list *list = context;
    ++*list->count;
    return buffer_append(list->boxes, box, list->rank * sizeof *box) ? TENLODE_OK
                                                                     : error_memory(err);
}

tenlode_status value_stored_boxes(value *v, buffer *boxes, uint64_t *count, tenlode_error *err)
{
    box_list list = {boxes, count, v->stored->rank};
    *count = 0;
    if (v->stored->count == 0)
        return TENLODE_OK;
    if (!v->store->ops->boxes || v->place->attr || v->stored->is_external) {
        tenlode_range all[TENLODE_MAX_RANK];
        slice_of_all(list.rank, v->stored->shape, all);
        return add_box(&list, all, err);
    }
    const tenlode_status status = v->store->ops->boxes(v->store, add_box, &list, err);
    v->wants_hand_over = status == TENLODE_ERR_UNSUPPORTED;
    return status;
}
