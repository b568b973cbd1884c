#include "stores/hdf5/objects.h"

#include <stdlib.h>

#include "stores/hdf5/describe.h"
#include "stores/hdf5/format/attribute_edit.h"
#include "stores/hdf5/format/group_edit.h"
#include "stores/hdf5/format/header_blocks.h"

#define MOST_OPEN_TENSORS 8192

/* Room in the header of a group that is stored before its links are. */
#define GROUP_SPARE 48
#define ROOT_SPARE 160

static held_list *list_of(editor *e, const held_header *held)
{
    return held->tensor ? &e->open : &e->plain;
}

static void unlist(editor *e, held_header *held)
{
    held_list *list = list_of(e, held);

    *(held->older ? &held->older->newer : &list->oldest) = held->newer;
    *(held->newer ? &held->newer->older : &list->newest) = held->older;
    list->count--;
}

static void enlist(editor *e, held_header *held)
{
    held_list *list = list_of(e, held);

    held->older = list->newest;
    held->newer = NULL;
    *(list->newest ? &list->newest->newer : &list->oldest) = held;
    list->newest = held;
    list->count++;
    held->transaction = e->transaction;
}

static void free_held(held_header *held)
{
    if (held)
        header_free(&held->header);
    free(held);
}

void object_discard(hdf5_store *h, held_header *draft)
{
    free_held(h->editor->spare);
    h->editor->spare = draft;
}

static void let_go(hdf5_store *h, held_header *held)
{
    unlist(h->editor, held);
    if (h->editor->in_use == held)
        h->editor->in_use = NULL;
    if (held->tensor) {
        hdf5_set_open(h, NULL);
        tensor_close(h, held->tensor);
    }
    object_at(h->editor, held->object)->held = NULL;
    object_discard(h, held);
}

static tenlode_status note_address(editor *e, uint32_t index, tenlode_error *err)
{
    return address_table_put(&e->by_address, object_at(e, index)->address, index)
               ? TENLODE_OK
               : error_memory(err);
}

/* Known links name their group by its index, so that of a group is not used again. */
static void forget(editor *e, uint32_t index, bool has_entry)
{
    known_object *object = object_at(e, index);

    if (has_entry)
        address_table_remove(&e->by_address, object->address);
    if (object->kind == TENLODE_KIND_GROUP) {
        object->last_link = NO_LINK;
        return;
    }
    object->link = e->unused;
    e->unused = index;
}

void object_drop(hdf5_store *h, uint32_t index)
{
    held_header *held = object_at(h->editor, index)->held;

    if (held)
        let_go(h, held);
    forget(h->editor, index, true);
}

static tenlode_status add_object(editor *e, known_object object, uint32_t *index,
                                 tenlode_error *err)
{
    if (e->unused != NO_OBJECT && object.kind != TENLODE_KIND_GROUP) {
        *index = e->unused;
        e->unused = object_at(e, *index)->link;
    } else if (buffer_extend(&e->objects, sizeof object)) {
        *index = (uint32_t)(e->objects.size / sizeof object);
    } else {
        return error_memory(err);
    }
    *object_at(e, *index) = object;
    return TENLODE_OK;
}

static tenlode_status start_group(hdf5_store *h, object_header *header, uint32_t order,
                                  tenlode_error *err)
{
    header_start(header, header_flags_for(order));
    return group_start(&h->groups, header, order & TENLODE_ORDER_LINKS, err);
}

static tenlode_status store_header(hdf5_store *h, known_object *object, object_header *header,
                                   size_t spare, tenlode_error *err)
{
    editor *e = h->editor;

    if (!header->is_changed)
        return TENLODE_OK;
    TRY(attributes_settle(&h->attrs, header, err));
    TRY(header_store(&h->source, header, spare, &e->scratch, err));
    if (object->address) {
        hdf5_forget_header(h, object->address);
        return TENLODE_OK;
    }
    known_link *link = names_at(&e->names, object->link);
    link->target = object->address = header->address;
    link->has_index = false;
    return TENLODE_OK;
}

tenlode_status object_store(hdf5_store *h, uint32_t index, tenlode_error *err)
{
    editor *e = h->editor;
    known_object *object = object_at(e, index);
    const bool is_first = !object->address;

    if (!object->held && !is_first)
        return TENLODE_OK;
    if (!object->held)
        TRY(start_group(h, &e->probe, object->order, err));
    TRY(store_header(h, object, object->held ? &object->held->header : &e->probe,
                     object->kind == TENLODE_KIND_GROUP ? GROUP_SPARE : 0, err));
    return is_first ? note_address(e, index, err) : TENLODE_OK;
}

tenlode_status object_address(hdf5_store *h, uint32_t object, uint64_t *address, tenlode_error *err)
{
    if (!object_at(h->editor, object)->address)
        TRY(hdf5_spoil(h, object_store(h, object, err), err));
    *address = object_at(h->editor, object)->address;
    return TENLODE_OK;
}

tenlode_status held_flush(hdf5_store *h, held_header *held, tenlode_error *err)
{
    if (held->is_ahead)
        TRY(tensor_flush(h, held->tensor, &held->header, err));
    held->is_ahead = false;
    return TENLODE_OK;
}

tenlode_status object_finish(hdf5_store *h, uint32_t index, bool is_kept, tenlode_error *err)
{
    known_object *object = object_at(h->editor, index);
    const bool is_first = !object->address;

    TRY(store_header(h, object, &object->held->header, 0, err));
    if (!is_first)
        return TENLODE_OK;
    let_go(h, object->held);
    return is_kept ? note_address(h->editor, index, err) : TENLODE_OK;
}

static tenlode_status evict(hdf5_store *h, held_header *held, tenlode_error *err)
{
    const uint32_t index = held->object;

    TRY(held_flush(h, held, err));
    known_object *object = object_at(h->editor, index);
    const bool has_entry = object->address != 0;
    if (object->kind == TENLODE_KIND_GROUP) {
        TRY(object_store(h, index, err));
    } else {
        TRY(store_header(h, object, &held->header, 0, err));
        forget(h->editor, index, has_entry);
    }
    let_go(h, held);
    return TENLODE_OK;
}

/* A failure here is that of an earlier change. */
static tenlode_status make_room(hdf5_store *h, held_list *list, uint32_t most, tenlode_error *err)
{
    if (list->count < most)
        return TENLODE_OK;
    held_header *oldest = list->oldest == h->editor->in_use ? list->oldest->newer : list->oldest;
    return hdf5_spoil(h, evict(h, oldest, err), err);
}

static tenlode_status take_spare(hdf5_store *h, held_header **out, tenlode_error *err)
{
    editor *e = h->editor;

    TRY(make_room(h, &e->plain, MOST_PLAIN_HEADERS, err));
    held_header *held = e->spare ? e->spare : calloc(1, sizeof *held);
    if (!held)
        return error_memory(err);
    e->spare = NULL;
    held->header.address = 0;
    held->tensor = NULL;
    held->is_ahead = held->is_checked = held->are_attrs_checked = false;
    *out = held;
    return TENLODE_OK;
}

static void attach(editor *e, held_header *held, uint32_t index)
{
    held->object = index;
    held->has_plain_attrs = !header_has_attrs(&held->header);
    object_at(e, index)->held = held;
    enlist(e, held);
}

tenlode_status object_draft(hdf5_store *h, uint32_t order, held_header **draft, tenlode_error *err)
{
    TRY(take_spare(h, draft, err));
    header_start(&(*draft)->header, header_flags_for(order));
    (*draft)->is_checked = (*draft)->are_attrs_checked = true;
    return TENLODE_OK;
}

tenlode_status object_adopt(hdf5_store *h, held_header *draft, tenlode_kind kind, uint32_t *index,
                            tenlode_error *err)
{
    const tenlode_status status =
        add_object(h->editor, (known_object){.kind = (uint8_t)kind}, index, err);

    h->editor->unedited++;
    if (status == TENLODE_OK)
        attach(h->editor, draft, *index);
    else
        object_discard(h, draft);
    return status;
}

static tenlode_status note_waiting(editor *e, uint32_t group, tenlode_error *err)
{
    if (object_at(e, group)->is_waiting)
        return TENLODE_OK;
    object_at(e, group)->is_waiting = true;
    return buffer_append(&e->waiting, &group, sizeof group) ? TENLODE_OK : error_memory(err);
}

tenlode_status object_new_group(hdf5_store *h, uint32_t parent, uint32_t order, uint32_t *index,
                                tenlode_error *err)
{
    const known_object group = {
        .kind = TENLODE_KIND_GROUP, .order = (uint8_t)order, .is_known = true, .is_checked = true};

    TRY(note_waiting(h->editor, parent, err));
    TRY(add_object(h->editor, group, index, err));
    return note_waiting(h->editor, *index, err);
}

tenlode_status object_await_link(hdf5_store *h, uint32_t link, link_state state, tenlode_error *err)
{
    editor *e = h->editor;
    known_link *known = names_at(&e->names, link);
    known_object *group = object_at(e, known->group);

    known->state = (uint8_t)state;
    known->earlier = group->last_link;
    group->last_link = link;
    return note_waiting(e, known->group, err);
}

tenlode_status object_of_address(hdf5_store *h, uint64_t address, uint32_t *index,
                                 tenlode_error *err)
{
    editor *e = h->editor;
    held_header *held = NULL;

    *index = object_find(e, address);
    if (*index != NO_OBJECT)
        return TENLODE_OK;
    plain_removal_cancel(&e->plain_removal);
    TRY(take_spare(h, &held, err));
    tenlode_status status = header_load(&h->source, address, &held->header, err);
    if (status == TENLODE_OK) {
        const known_object object = {.address = address,
                                     .kind = (uint8_t)header_kind(&held->header),
                                     .order = header_order(&held->header)};
        status = add_object(e, object, index, err);
    }
    if (status == TENLODE_OK)
        status = note_address(e, *index, err);
    if (status == TENLODE_OK)
        attach(e, held, *index);
    else
        object_discard(h, held);
    return status;
}

tenlode_status object_of_link(hdf5_store *h, uint32_t link, uint32_t *index, tenlode_error *err)
{
    const known_link *known = names_at(&h->editor->names, link);

    *index = (uint32_t)known->target;
    return known->has_index ? TENLODE_OK : object_of_address(h, known->target, index, err);
}

tenlode_status object_hold(hdf5_store *h, uint32_t index, held_header **held, tenlode_error *err)
{
    editor *e = h->editor;

    *held = object_at(e, index)->held;
    if (*held) {
        if ((*held)->newer) {
            unlist(e, *held);
            enlist(e, *held);
        }
        (*held)->transaction = e->transaction;
        return TENLODE_OK;
    }
    TRY(take_spare(h, held, err));
    const known_object *group = object_at(e, index);
    object_header *header = &(*held)->header;
    (*held)->is_checked = (*held)->are_attrs_checked = !group->address;
    const tenlode_status status = group->address
                                      ? header_load(&h->source, group->address, header, err)
                                      : start_group(h, header, group->order, err);
    if (status == TENLODE_OK)
        attach(e, *held, index);
    else
        object_discard(h, *held);
    return status;
}

tenlode_status object_edit(hdf5_store *h, uint32_t index, held_header **held, tenlode_error *err)
{
    TRY(object_hold(h, index, held, err));
    if (!(*held)->is_checked)
        TRY(header_check(&(*held)->header, &h->source.file, err));
    (*held)->is_checked = true;
    if (object_at(h->editor, index)->kind != TENLODE_KIND_GROUP)
        h->editor->unedited = 0;
    h->editor->in_use = *held;
    h->described = 0;
    return TENLODE_OK;
}

tenlode_status object_edit_tensor(hdf5_store *h, uint32_t index, held_header **held,
                                  tenlode_error *err)
{
    editor *e = h->editor;
    open_tensor *tensor = NULL;

    if (object_at(e, index)->kind != TENLODE_KIND_TENSOR)
        return error_set(err, TENLODE_ERR_TYPE, "it is not a tensor");
    TRY(object_edit(h, index, held, err));
    if (!(*held)->tensor) {
        TRY(make_room(h, &e->open, MOST_OPEN_TENSORS, err));
        TRY(tensor_open(h, &(*held)->header, &tensor, err));
        unlist(e, *held);
        (*held)->tensor = tensor;
        enlist(e, *held);
    }
    (*held)->is_ahead = true;
    return TENLODE_OK;
}

void objects_forget(hdf5_store *h)
{
    editor *e = h->editor;

    while (e->open.oldest || e->plain.oldest)
        let_go(h, e->open.oldest ? e->open.oldest : e->plain.oldest);
    names_free(&e->names);
    address_table_free(&e->by_address);
    buffer *const buffers[] = {&e->objects, &e->waiting,  &e->recent_path,  &e->last_path,
                               &e->batch,   &e->elements, &e->old_elements, &e->scratch.data};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    e->unused = NO_OBJECT;
}

tenlode_status objects_start(hdf5_store *h, tenlode_error *err)
{
    uint32_t root = NO_OBJECT;
    return object_of_address(h, h->base.root_id, &root, err);
}

tenlode_status objects_make_root(hdf5_store *h, uint32_t order, uint64_t *address,
                                 tenlode_error *err)
{
    editor *e = h->editor;

    TRY(start_group(h, &e->probe, order, err));
    TRY(header_store(&h->source, &e->probe, ROOT_SPARE, &e->scratch, err));
    *address = e->probe.address;
    return TENLODE_OK;
}

void objects_free(hdf5_store *h)
{
    objects_forget(h);
    free_held(h->editor->spare);
    header_free(&h->editor->probe);
    header_free(&h->editor->plain_removal.header);
    arena_free(&h->editor->types);
}
