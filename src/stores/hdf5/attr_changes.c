#include "stores/hdf5/attr_changes.h"

#include "stores/hdf5/format/attribute_edit.h"
#include "stores/hdf5/format/datatype.h"
#include "stores/hdf5/handles.h"
#include "stores/hdf5/link_counts.h"
#include "stores/hdf5/paths.h"

/* What is to be given back once an attribute has gone. */
typedef struct old_value {
    uint64_t type_address;
    const tenlode_type *type; /* NULL unless it has handles; its elements are in `old_elements` */
    uint64_t count;
} old_value;

static tenlode_status edit_attrs(hdf5_store *h, const char *path, held_header **out,
                                 tenlode_error *err)
{
    uint32_t object = NO_OBJECT;
    held_header *held = NULL;

    TRY(path_object(h, path, &object, err));
    TRY(object_edit(h, object, &held, err));
    if (!held->are_attrs_checked)
        TRY(attributes_check(&h->attrs, &held->header, err));
    held->are_attrs_checked = true;
    *out = held;
    arena_reset(&h->editor->types);
    return TENLODE_OK;
}

static tenlode_status note_old(hdf5_store *h, held_header *held, tenlode_text name, old_value *old,
                               tenlode_error *err)
{
    editor *e = h->editor;
    const uint8_t *elements = NULL;
    store_value value;

    *old = (old_value){0};
    if (held->has_plain_attrs)
        return TENLODE_OK;
    memset(&value, 0, offsetof(store_value, shape));
    TRY(attribute_open(&h->attrs, &held->header, name, &value, &elements, err));
    if (!elements)
        return TENLODE_OK;
    old->type_address = value.type_id;
    if (!type_has_handles(value.type))
        return TENLODE_OK;
    old->count = value.count;
    e->old_elements.size = 0;
    if (!buffer_append(&e->old_elements, elements, (size_t)value.count * value.type->size) ||
        !(old->type = type_clone(value.type, &e->types)))
        return error_memory(err);
    return TENLODE_OK;
}

static tenlode_status release_old(hdf5_store *h, const old_value *old, tenlode_error *err)
{
    if (old->type)
        TRY(hdf5_spoil(
            h, handles_release(h, old->type, h->editor->old_elements.bytes, old->count, err), err));
    return old->type_address ? link_count_lower(h, old->type_address, err) : TENLODE_OK;
}

/* For a value that the file holds otherwise than it is given. */
static tenlode_status set_converted(hdf5_store *h, object_header *header, tenlode_text name,
                                    const store_value *given, uint64_t type_address,
                                    const void *elements, tenlode_error *err)
{
    editor *e = h->editor;
    store_value value = *given;
    tenlode_error ignored;

    value.type_id = type_address;
    if (!type_has_handles(given->type))
        return attribute_set(&h->attrs, header, name, &value, elements, err);
    if (!(value.type = datatype_for_file(given->type, &h->source.file, &e->types)))
        return error_memory(err);
    void *stored = buffer_reuse(&e->elements, value.count * value.type->size);
    if (!stored)
        return error_memory(err);
    TRY(handles_store(h, given->type, elements, value.type, stored, value.count, err));
    const tenlode_status status = attribute_set(&h->attrs, header, name, &value, stored, err);
    if (status != TENLODE_OK)
        (void)hdf5_spoil(h, handles_release(h, value.type, stored, value.count, &ignored),
                         &ignored);
    return status;
}

/* What was refused has changed nothing. */
static tenlode_status spoil_if_midway(hdf5_store *h, tenlode_status status, tenlode_error *err)
{
    return status == TENLODE_ERR_CORRUPT ? hdf5_spoil(h, status, err) : status;
}

tenlode_status hdf5_set_attr(store *s, const char *path, const char *name, const store_value *value,
                             const void *elements, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    const tenlode_text text = text_from(name);
    held_header *held = NULL;
    uint64_t type_address = 0;
    old_value old;

    if (value->type_path)
        TRY(link_count_prepare_type(h, value->type_path, &type_address, err));
    TRY(edit_attrs(h, path, &held, err));
    TRY(note_old(h, held, text, &old, err));
    const bool is_plain = !type_address && !value->type_id && !type_has_handles(value->type);
    held->has_plain_attrs &= is_plain;
    const tenlode_status status =
        is_plain ? attribute_set(&h->attrs, &held->header, text, value, elements, err)
                 : set_converted(h, &held->header, text, value, type_address, elements, err);
    TRY(spoil_if_midway(h, status, err));
    if (type_address)
        TRY(link_count_raise(h, type_address, err));
    return release_old(h, &old, err);
}

tenlode_status hdf5_remove_attr(store *s, const char *path, const char *name, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    held_header *held = NULL;
    bool found = false;
    old_value old;

    TRY(edit_attrs(h, path, &held, err));
    TRY(note_old(h, held, text_from(name), &old, err));
    TRY(spoil_if_midway(h, attribute_remove(&h->attrs, &held->header, text_from(name), &found, err),
                        err));
    if (!found)
        return error_set(err, TENLODE_ERR_NOT_FOUND, "no such attribute");
    return release_old(h, &old, err);
}

tenlode_status hdf5_set_comment(store *s, const char *path, const char *comment, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    uint32_t object = NO_OBJECT;
    held_header *held = NULL;

    TRY(path_object(h, path, &object, err));
    TRY(object_edit(h, object, &held, err));
    if (comment[0])
        return header_set(&held->header, HDF5_MESSAGE_COMMENT, 0, comment, strlen(comment) + 1,
                          err);
    header_remove_all(&held->header, 1U << HDF5_MESSAGE_COMMENT);
    return TENLODE_OK;
}
