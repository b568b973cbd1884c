#include "api/value_run.h"

#include "api/hand_over.h"
#include "api/virtual_read.h"
#include "base/error.h"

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
        TRY(virtual_enter(v, job->reads, value_run_at, err));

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
