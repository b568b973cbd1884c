#include "conventions/scales/lists.h"

#include "base/node_error.h"

void scale_list_free(scale_list *l)
{
    tenlode_free(l->stored);
    tenlode_free(l->type);
    tenlode_free(l->memory);
    buffer_free(&l->elements);
    buffer_free(&l->axis_scales);
}

static tenlode_status make_scales_type(const tenlode_type *reference, tenlode_type **out,
                                       tenlode_error *err)
{
    return tenlode_type_make(
        &TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_SEQUENCE, .base = reference), out, err);
}

static tenlode_status make_record(const tenlode_field fields[2], uint32_t size, tenlode_type **out,
                                  tenlode_error *err)
{
    return tenlode_type_make(&TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_RECORD, .size = size,
                                                .fields = fields, .count = 2),
                             out, err);
}

static tenlode_status make_stored_type(scale_list *l, bool of_users, tenlode_error *err)
{
    tenlode_type *reference = NULL;
    TRY(tenlode_type_make(&TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_REFERENCE,
                                             .reference_form = TENLODE_REFERENCE_OBJECT),
                          &reference, err));
    const tenlode_field fields[] = {{"dataset", 0, reference},
                                    {"dimension", 8, tenlode_type_of(TENLODE_U32)}};
    const tenlode_status status = of_users ? make_record(fields, 16, &l->stored, err)
                                           : make_scales_type(reference, &l->stored, err);
    tenlode_free(reference);
    return status;
}

static tenlode_status find_list(scale_list *l, tenlode_node owner, bool of_users,
                                tenlode_error *err)
{
    l->name = of_users ? TENLODE_SCALE_USERS_ATTR : TENLODE_SCALES_ATTR;
    l->owner = owner;
    TRY(scaled_find_attr(owner, l->name, &l->attr, err));
    TRY(l->attr.file ? tenlode_describe_type(l->attr, NULL, &l->stored, err)
                     : make_stored_type(l, of_users, err));
    const tenlode_type *stored = l->stored;
    const bool is_right =
        of_users ? stored->type_class == TENLODE_CLASS_RECORD && stored->field_count == 2
                 : stored->type_class == TENLODE_CLASS_SEQUENCE;
    if (!is_right)
        return error_set_at(owner, err, TENLODE_ERR_FORMAT, "its attribute %s lists no references",
                            l->name);
    if (!of_users)
        return make_scales_type(tenlode_reference_type(), &l->type, err);
    const tenlode_field fields[] = {
        {stored->fields[0].name, offsetof(scale_user, tensor), tenlode_reference_type()},
        {stored->fields[1].name, offsetof(scale_user, axis), tenlode_type_of(TENLODE_U32)}};
    return make_record(fields, sizeof(scale_user), &l->type, err);
}

tenlode_status scale_list_read(scale_list *l, tenlode_node owner, bool of_users, tenlode_error *err)
{
    tenlode_info info;
    TRY(find_list(l, owner, of_users, err));
    if (!l->attr.file)
        return TENLODE_OK;
    TRY(tenlode_describe(l->attr, NULL, &info, err));
    if (!buffer_reuse(&l->elements, info.count * l->type->size))
        return error_memory(err);
    return tenlode_read_typed(l->attr, NULL, l->type, l->elements.bytes, info.count, NULL,
                              &l->memory, err);
}

tenlode_status scale_list_read_axes(scale_list *l, const scaled_tensor *of, tenlode_error *err)
{
    const size_t size = of->rank * sizeof(tenlode_sequence);
    TRY(scale_list_read(l, of->node, false, err));
    if (l->attr.file)
        return l->elements.size == size
                   ? TENLODE_OK
                   : error_set_at(of->node, err, TENLODE_ERR_FORMAT,
                                  "its attribute %s is not of its %u axes", l->name, of->rank);
    if (!buffer_reuse(&l->elements, size))
        return error_memory(err);
    memset(l->elements.bytes, 0, size);
    return TENLODE_OK;
}

tenlode_status scale_list_write(const scale_list *l, bool is_empty, tenlode_error *err)
{
    if (is_empty)
        return tenlode_remove_attr(l->owner, NULL, l->name, err);
    const uint64_t count = l->elements.size / l->type->size;
    return tenlode_write_attr_typed(l->owner, NULL, l->name,
                                    &(tenlode_elements){l->type, 1, &count, l->elements.bytes},
                                    &TENLODE_WRITE_OPTIONS(.stored_type = l->stored), err);
}
