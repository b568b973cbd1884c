#include "stores/hdf5/changes.h"

#include "stores/hdf5/format/datatype.h"
#include "stores/hdf5/format/group_edit.h"
#include "stores/hdf5/link_counts.h"
#include "stores/hdf5/paths.h"

/* The format gives a link's target a 16-bit size, and libhdf5 wants the link in one message. */
#define MOST_TARGET_BYTES (UINT16_MAX - 256)

/* Every form of group takes a link whose strings are no longer than this. */
#define SHORT_LINK 1024

/* ---- Links ---- */

static tenlode_status check_group(hdf5_store *h, uint32_t group, tenlode_error *err)
{
    held_header *held = NULL;

    if (object_at(h->editor, group)->is_checked)
        return TENLODE_OK;
    TRY(object_edit(h, group, &held, err));
    TRY(group_check(&h->groups, &held->header, err));
    object_at(h->editor, group)->is_checked = true;
    return TENLODE_OK;
}

/* Whether the link can be made, with the groups above it. */
static inline tenlode_status check_link(hdf5_store *h, const path_end *end, const store_link *link,
                                        tenlode_error *err)
{
    const uint64_t names_size = (uint64_t)(end->name.bytes - end->missing) + end->name.size;
    held_header *held = NULL;

    TRY(check_group(h, end->group, err));
    if (link->kind != TENLODE_LINK_CUSTOM &&
        names_size + link->target.size + link->target_file.size <= SHORT_LINK)
        return TENLODE_OK;
    TRY(object_hold(h, end->group, &held, err));
    for (const char *name = end->missing; name < end->name.bytes; name = strchr(name, '/') + 1)
        TRY(group_accepts(&held->header, &(store_link){.name = {name, strcspn(name, "/")}}, err));
    return group_accepts(&held->header, link, err);
}

/* A hard link leads to `object`, unless that is NO_OBJECT. */
static tenlode_status add_link(hdf5_store *h, uint32_t group, const store_link *link,
                               uint32_t object, tenlode_error *err)
{
    name_table *names = &h->editor->names;
    uint32_t index = NO_LINK;

    TRY(names_add(names, group, link, &index, err));
    if (object != NO_OBJECT)
        link_aim(h->editor, index, object);
    return object_await_link(h, index, LINK_NEW, err);
}

static tenlode_status add_group(hdf5_store *h, uint32_t *group, tenlode_text name, uint32_t order,
                                tenlode_error *err)
{
    const uint32_t parent = *group;

    TRY(object_new_group(h, parent, order, group, err));
    return add_link(h, parent, &(store_link){.name = name}, *group, err);
}

static inline tenlode_status add_missing_groups(hdf5_store *h, path_end *end, tenlode_error *err)
{
    while (end->missing < end->name.bytes) {
        const tenlode_text name = {end->missing, strcspn(end->missing, "/")};
        TRY(add_group(h, &end->group, name, object_at(h->editor, end->group)->order, err));
        end->missing += name.size + 1;
    }
    return TENLODE_OK;
}

static tenlode_status unlink_at(hdf5_store *h, uint32_t index, tenlode_error *err)
{
    known_link *link = names_at(&h->editor->names, index);

    paths_forget(h->editor);
    if (link->state == LINK_STORED)
        return object_await_link(h, index, LINK_LEAVING, err);
    link->state = link->state == LINK_NEW ? LINK_GONE : LINK_LEAVING;
    return TENLODE_OK;
}

/* Sets *address to that of the object that loses a link if this one goes, or to 0. */
static tenlode_status prepare_unlink(hdf5_store *h, uint32_t link, bool spares_groups,
                                     uint64_t *address, tenlode_error *err)
{
    const known_link *known = names_at(&h->editor->names, link);
    uint32_t object = NO_OBJECT;

    *address = 0;
    if (known->kind != TENLODE_LINK_HARD)
        return TENLODE_OK;
    if (!known->has_index && link_count_is_plain(h, known->target)) {
        *address = known->target;
        return TENLODE_OK;
    }
    TRY(object_of_link(h, link, &object, err));
    if (spares_groups && object_at(h->editor, object)->kind == TENLODE_KIND_GROUP)
        return error_set(err, TENLODE_ERR_EXISTS, "already exists as a group");
    return link_count_prepare_lower(h, object, address, err);
}

static tenlode_status trace_free(hdf5_store *h, const char *path, path_end *end, tenlode_error *err)
{
    TRY(path_trace(h, path, end, err));
    if (end->link != NO_LINK || !end->name.size)
        return error_set(err, TENLODE_ERR_EXISTS, "already exists");
    return TENLODE_OK;
}

static tenlode_status place_link(hdf5_store *h, path_end *end, const store_link *link,
                                 tenlode_error *err)
{
    TRY(hdf5_spoil(h, add_missing_groups(h, end, err), err));
    return hdf5_spoil(h, add_link(h, end->group, link, NO_OBJECT, err), err);
}

/* Drops repeated and trailing slashes, as libhdf5 does. */
static tenlode_status tidy_target(tenlode_text *target, buffer *memory, tenlode_error *err)
{
    char *tidy = buffer_reuse(memory, target->size);
    size_t size = 0;

    if (!tidy)
        return error_memory(err);
    for (size_t i = 0; i < target->size; i++)
        if (target->bytes[i] != '/' || size == 0 || tidy[size - 1] != '/')
            tidy[size++] = target->bytes[i];
    *target = (tenlode_text){tidy, size - (size > 1 && tidy[size - 1] == '/')};
    return TENLODE_OK;
}

static tenlode_status aim_hard_link(hdf5_store *h, store_link *link, tenlode_error *err)
{
    buffer *path = &h->editor->elements;
    uint32_t object = NO_OBJECT;

    path->size = 0;
    if (!buffer_append_text(path, link->target.bytes, (size_t)link->target.size))
        return error_memory(err);
    link->target = (tenlode_text){0};
    TRY(path_object(h, (const char *)path->bytes, &object, err));
    return link_count_prepare_raise(h, object, &link->id, err);
}

tenlode_status hdf5_make_link(store *s, const char *path, const store_link *given,
                              tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    store_link link = *given;
    path_end end;

    TRY(trace_free(h, path, &end, err));
    link.name = end.name;
    if (link.kind == TENLODE_LINK_HARD)
        TRY(aim_hard_link(h, &link, err));
    else if (link.target.size + link.target_file.size > MOST_TARGET_BYTES)
        return error_set(err, TENLODE_ERR_LIMIT, "the link's target is longer than %d bytes",
                         MOST_TARGET_BYTES);
    else if (link.kind != TENLODE_LINK_CUSTOM)
        TRY(tidy_target(&link.target, &h->editor->elements, err));
    TRY(check_link(h, &end, &link, err));
    TRY(place_link(h, &end, &link, err));
    return link.kind == TENLODE_LINK_HARD ? link_count_raise(h, link.id, err) : TENLODE_OK;
}

tenlode_status hdf5_move(store *s, const char *from, const char *to, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    editor *e = h->editor;
    path_end old, end;
    store_link link;

    TRY(path_link(h, from, &old, err));
    TRY(trace_free(h, to, &end, err));
    TRY(check_group(h, old.group, err));
    TRY(hdf5_spoil(h, link_settle(h, old.link, err), err));
    names_get(&e->names, old.link, &link);
    link.name = end.name;
    arena_reset(&e->types);
    if (link.kind != TENLODE_LINK_HARD &&
        (!(link.target.bytes =
               arena_text(&e->types, link.target.bytes, (size_t)link.target.size)) ||
         !(link.target_file.bytes =
               arena_text(&e->types, link.target_file.bytes, (size_t)link.target_file.size))))
        return error_memory(err);
    TRY(check_link(h, &end, &link, err));
    TRY(place_link(h, &end, &link, err));
    return hdf5_spoil(h, unlink_at(h, old.link, err), err);
}

tenlode_status hdf5_remove(store *s, const char *path, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    uint64_t address = 0;
    path_end end;

    TRY(path_link(h, path, &end, err));
    TRY(check_group(h, end.group, err));
    TRY(prepare_unlink(h, end.link, false, &address, err));
    TRY(hdf5_spoil(h, unlink_at(h, end.link, err), err));
    return address ? link_count_lower(h, address, err) : TENLODE_OK;
}

/* ---- New objects ---- */

static uint32_t order_within(const hdf5_store *h, uint32_t group, uint32_t asked)
{
    return asked ? asked & ~(uint32_t)TENLODE_ORDER_NONE : object_at(h->editor, group)->order;
}

static tenlode_status check_is_group(hdf5_store *h, const char *path, tenlode_error *err)
{
    uint32_t object = NO_OBJECT;

    TRY(path_object(h, path, &object, err));
    if (object_at(h->editor, object)->kind != TENLODE_KIND_GROUP)
        return error_set(err, TENLODE_ERR_EXISTS, "already exists, and is not a group");
    return TENLODE_OK;
}

tenlode_status hdf5_make_group(store *s, const char *path, uint32_t order, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    path_end end;

    TRY(path_trace(h, path, &end, err));
    if (end.link != NO_LINK || !end.name.size)
        return check_is_group(h, path, err);
    TRY(check_link(h, &end, &(store_link){.name = end.name}, err));
    TRY(hdf5_spoil(h, add_missing_groups(h, &end, err), err));
    order = order_within(h, end.group, order);
    return hdf5_spoil(h, add_group(h, &end.group, end.name, order, err), err);
}

/* Makes a draft the object at the end of a path, in place of what is there. */
static tenlode_status place_draft(hdf5_store *h, path_end *end, held_header *draft,
                                  tenlode_kind kind, tenlode_error *err)
{
    editor *e = h->editor;
    uint32_t object = NO_OBJECT;

    TRY(object_adopt(h, draft, kind, &object, err));
    if (end->link == NO_LINK) {
        TRY(add_missing_groups(h, end, err));
        return add_link(h, end->group, &(store_link){.name = end->name}, object, err);
    }
    paths_forget(e);
    link_aim(e, end->link, object);
    return names_at(&e->names, end->link)->state == LINK_STORED
               ? object_await_link(h, end->link, LINK_REPLACING, err)
               : TENLODE_OK;
}

/* Whether nothing but the disk or memory can make it fail. It may then take the old one's space. */
static bool is_sure_to_fit(const hdf5_store *h, const store_definition *definition)
{
    const store_value *value = &definition->value;
    const tenlode_type *type = value->type;

    return (type->type_class == TENLODE_CLASS_INTEGER || type->type_class == TENLODE_CLASS_FLOAT) &&
           !value->filter_count && value->layout != TENLODE_LAYOUT_COMPACT &&
           value->layout != TENLODE_LAYOUT_VIRTUAL && !value->type_path &&
           h->source.file.offset_size >= 8 && h->source.file.length_size >= 8;
}

/* One of a long run of like tensors goes straight to the file. */
static bool is_one_of_many(const hdf5_store *h, const store_definition *definition, uint32_t order)
{
    if (!objects_go_unedited(h->editor) || definition->value.type_path)
        return false;
    const uint64_t traits = pattern_traits(definition, header_flags_for(order));
    return traits && pattern_matches(&h->last_defined, traits, &definition->value);
}

static tenlode_status place_one_of_many(hdf5_store *h, path_end *end, const store_value *value,
                                        const void *elements, tenlode_error *err)
{
    store_link link = {.name = end->name};

    TRY(pattern_store(&h->last_defined, &h->source, elements,
                      (size_t)(value->count * value->type->size), &link.id, err));
    TRY(add_missing_groups(h, end, err));
    return add_link(h, end->group, &link, NO_OBJECT, err);
}

tenlode_status hdf5_define(store *s, const char *path, const store_definition *definition,
                           const void *elements, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    uint64_t replaced = 0, type_address = 0;
    held_header *draft = NULL;
    path_end end;

    TRY(path_trace(h, path, &end, err));
    if (!end.name.size)
        return error_set(err, TENLODE_ERR_EXISTS, "already exists as a group");
    if (end.link != NO_LINK) {
        TRY(prepare_unlink(h, end.link, true, &replaced, err));
        if (definition->must_be_new)
            return error_set(err, TENLODE_ERR_EXISTS, "already exists");
    }
    TRY(check_link(h, &end, &(store_link){.name = end.name}, err));
    const uint32_t order = order_within(h, end.group, definition->order);
    if (end.link == NO_LINK && elements && is_one_of_many(h, definition, order))
        return hdf5_spoil(h, place_one_of_many(h, &end, &definition->value, elements, err), err);
    if (definition->value.type_path)
        TRY(link_count_prepare_type(h, definition->value.type_path, &type_address, err));
    const bool frees_first = replaced && is_sure_to_fit(h, definition);
    if (frees_first)
        TRY(link_count_lower(h, replaced, err));

    TRY(object_draft(h, order, &draft, err));
    const tenlode_status status =
        tensor_define(h, &draft->header, definition, type_address, elements, err);
    if (status != TENLODE_OK) {
        object_discard(h, draft);
        return frees_first ? hdf5_spoil(h, status, err) : status;
    }
    TRY(hdf5_spoil(h, place_draft(h, &end, draft, TENLODE_KIND_TENSOR, err), err));
    if (type_address)
        TRY(link_count_raise(h, type_address, err));
    return replaced && !frees_first ? link_count_lower(h, replaced, err) : TENLODE_OK;
}

tenlode_status hdf5_make_type(store *s, const char *path, const tenlode_type *type,
                              tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    held_header *draft = NULL;
    path_end end;

    TRY(trace_free(h, path, &end, err));
    TRY(check_link(h, &end, &(store_link){.name = end.name}, err));
    arena_reset(&h->editor->types);
    if (!(type = datatype_for_file(type, &h->source.file, &h->editor->types)))
        return error_memory(err);

    TRY(object_draft(h, order_within(h, end.group, 0), &draft, err));
    pack_datatype(header_begin(&draft->header, HDF5_MESSAGE_DATATYPE,
                               HDF5_MESSAGE_IS_CONSTANT | HDF5_MESSAGE_NEVER_SHARED, 0),
                  type);
    const tenlode_status status = header_end(&draft->header, err);
    if (status != TENLODE_OK) {
        object_discard(h, draft);
        return status;
    }
    return hdf5_spoil(h, place_draft(h, &end, draft, TENLODE_KIND_TYPE, err), err);
}

/* ---- Elements ---- */

static tenlode_status edit_tensor(hdf5_store *h, const char *path, held_header **held,
                                  tenlode_error *err)
{
    uint32_t object = NO_OBJECT;

    TRY(path_object(h, path, &object, err));
    return object_edit_tensor(h, object, held, err);
}

static tenlode_status spoil_if_midway(hdf5_store *h, const held_header *held, tenlode_status status,
                                      tenlode_error *err)
{
    return status && tensor_is_half_changed(held->tensor) ? hdf5_spoil(h, status, err) : status;
}

tenlode_status hdf5_write(store *s, const char *path, const tenlode_type *type,
                          const tenlode_range *slice, const void *elements, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    held_header *held = NULL;

    TRY(edit_tensor(h, path, &held, err));
    return spoil_if_midway(
        h, held, tensor_write(h, held->tensor, &held->header, type, slice, elements, err), err);
}

tenlode_status hdf5_write_chunk(store *s, const char *path, const store_chunk *chunk,
                                tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    held_header *held = NULL;

    TRY(edit_tensor(h, path, &held, err));
    return spoil_if_midway(h, held, tensor_write_chunk(h, held->tensor, chunk, err), err);
}

tenlode_status hdf5_resize(store *s, const char *path, const uint64_t *shape, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    held_header *held = NULL;

    TRY(edit_tensor(h, path, &held, err));
    return spoil_if_midway(h, held, tensor_resize(h, held->tensor, shape, err), err);
}
