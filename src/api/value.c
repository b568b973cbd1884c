#include "api/value.h"

#include "api/external_storage.h"
#include "api/hand_over.h"
#include "api/virtual_read.h"
#include "base/error.h"
#include "base/slice.h"

uint32_t fields_in(const tenlode_type *type)
{
    uint32_t total = type->field_count;
    for (uint32_t i = 0; i < type->field_count; i++)
        total += fields_in(type->fields[i].type);
    return total;
}

static tenlode_status enter_type(value *v, const tenlode_type *type, tenlode_error *err)
{
    v->type = type;
    if (type->rank == 0)
        return TENLODE_OK;
    if (type->rank > TENLODE_MAX_RANK - v->rank)
        return error_set(err, TENLODE_ERR_LIMIT, "with its array type it has more than %d axes",
                         TENLODE_MAX_RANK);
    uint32_t pitch = type->item_size;
    for (uint32_t axis = type->rank; axis-- > 0; pitch *= (uint32_t)type->shape[axis]) {
        v->shape[v->rank + axis] = type->shape[axis];
        v->pitch[v->rank + axis] = pitch;
    }
    v->rank += type->rank;
    v->count *= type->items;
    return TENLODE_OK;
}

static tenlode_status enter_field(value *v, const tenlode_field *field, tenlode_error *err)
{
    v->offset += field->offset;
    v->field_name = field->name;
    return enter_type(v, field->type, err);
}

static tenlode_status enter_numbered_field(value *v, uint32_t number, tenlode_error *err)
{
    for (uint32_t i = 0; number > 0;) {
        if (!v->type || i == v->type->field_count)
            return error_set(err, TENLODE_ERR_NOT_FOUND, "the field no longer exists");
        const tenlode_field *field = &v->type->fields[i++];
        const uint32_t inside = fields_in(field->type);
        if (--number > inside) {
            number -= inside;
        } else {
            TRY(enter_field(v, field, err));
            i = 0;
        }
    }
    return TENLODE_OK;
}

/* The number, counted from `type`, of the field with that dotted name; 0 if there is none. */
static uint32_t field_number(const tenlode_type *type, const char *name)
{
    uint32_t nested = 0;
    uint32_t number = 1;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const tenlode_field *field = &type->fields[i];
        const size_t size = strlen(field->name);
        if (strcmp(field->name, name) == 0)
            return number;
        if (!nested && strncmp(field->name, name, size) == 0 && name[size] == '.') {
            nested = field_number(field->type, name + size + 1);
            nested += nested ? number : 0;
        }
        number += 1 + fields_in(field->type);
    }
    return nested;
}

static tenlode_status enter_named_field(value *v, const char *name, tenlode_error *err)
{
    if (!v->type || v->type->dtype != TENLODE_RECORD)
        return error_set(err, TENLODE_ERR_TYPE, "is not a record, so it has no field '%s'", name);
    const uint32_t number = field_number(v->type, name);
    if (!number)
        return error_set(err, TENLODE_ERR_NOT_FOUND, "no such field '%s'", name);
    v->place->field += number;
    return enter_numbered_field(v, number, err);
}

static tenlode_status select_value(value *v, const value_job *job, tenlode_error *err)
{
    const place *p = v->place;
    store *s = v->store;
    v->object = NULL;
    v->type = NULL;
    v->field_name = NULL;
    tenlode_status status = TENLODE_OK;
    if (!p->attr)
        status = s->ops->select(s, p->ref, &v->object, err);
    else if (s->ops->select_attr)
        status = s->ops->select_attr(s, p->ref, p->attr, &v->object, err);
    v->wants_hand_over = status == TENLODE_ERR_UNSUPPORTED;
    TRY(status);
    if (!v->object)
        return error_set(err, TENLODE_ERR_NOT_FOUND, "no such attribute");

    if (v->object->kind == TENLODE_KIND_TENSOR && v->object->value.layout == TENLODE_LAYOUT_VIRTUAL)
        TRY(virtual_enter(v, job->reads, err));

    v->stored = &v->object->value;
    v->offset = v->rank = 0;
    v->count = 0;
    if (p->attr || v->object->kind == TENLODE_KIND_TENSOR) {
        v->rank = v->stored->rank;
        v->count = v->stored->count;
        for (uint32_t axis = 0; axis < v->rank; axis++)
            v->shape[axis] = v->stored->shape[axis];
    }
    if (v->object->kind != TENLODE_KIND_GROUP && v->stored->type)
        TRY(enter_type(v, v->stored->type, err));
    if (p->field)
        TRY(enter_numbered_field(v, p->field, err));
    return job->field ? enter_named_field(v, job->field, err) : TENLODE_OK;
}

static const char *note_of(const tenlode_type *type)
{
    return type->note ? type->note : "unknown";
}

static tenlode_status attempt(place *p, store *s, const value_job *job, bool *wants_hand_over,
                              tenlode_error *err)
{
    const uint32_t field = p->field;
    value v;
    v.place = p;
    v.store = s;
    tenlode_status status = select_value(&v, job, err);
    if (status == TENLODE_OK) {
        status = job->action(&v, job->context, err);
        if (status != TENLODE_OK && v.field_name)
            error_prefix(err, "field '%s'", v.field_name);
    }
    if (v.store != s)
        virtual_leave(&v);
    *wants_hand_over = status == TENLODE_ERR_UNSUPPORTED && v.wants_hand_over;
    p->field = field;
    return status;
}

static tenlode_status attempt_in_libhdf5(place *p, const value_job *job, tenlode_error *err)
{
    bool again = false;
    if (p->file->mode != TENLODE_READ) {
        TRY(hand_over_file(p->file, err));
        return attempt(p, p->file->store, job, &again, err);
    }
    store *fallback = NULL;
    tenlode_status status = hand_over_value(p->file, job->reads, &fallback, err);
    if (status == TENLODE_OK) {
        status = attempt(p, fallback, job, &again, err);
        hand_over_end(p->file);
    }
    /* An odd type that libhdf5 cannot help with is still listed, as `other`. */
    if (status != TENLODE_OK && status != TENLODE_ERR_MEMORY && !job->reads)
        status = attempt(p, p->view->store, job, &again, err);
    return status;
}

tenlode_status value_run_at(place *p, const value_job *job, tenlode_error *err)
{
    const bool has_fallback = can_hand_over(p->file) && !p->view->refuses_hand_over;
    bool wants_hand_over = false;
    const tenlode_status status = attempt(p, p->view->store, job, &wants_hand_over, err);
    return wants_hand_over && has_fallback ? attempt_in_libhdf5(p, job, err) : status;
}

tenlode_status value_run(const tenlode_node *at, const char *path, const value_job *job,
                         tenlode_error *err)
{
    tenlode_error own;
    place p;
    tenlode_status status = place_enter(&p, node_of(at), path, &own);
    if (status == TENLODE_OK) {
        if (job->attr) {
            p.attr = job->attr;
            p.field = 0;
        }
        status = value_run_at(&p, job, &own);
        if (status != TENLODE_OK && p.file != at->file)
            error_prefix(&own, "%s: %s", p.file->request.name, p.ref.path);
        place_leave(&p);
    }
    if (status != TENLODE_OK && err)
        node_place_error(node_of(at), path, job->attr, &own);
    return error_deliver(err, status, &own);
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
