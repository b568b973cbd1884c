#include "stores/hdf5/flush.h"

#include "stores/hdf5/format/group_edit.h"

/* A commit forgets all once this much is known, beside the open tensors. */
#define MOST_KEPT 4096

/* `batch` has the indices of the links, the newest first. */
static void get_batched(const void *context, size_t index, store_link *link)
{
    const editor *e = context;
    const uint32_t *end = (const uint32_t *)(e->batch.bytes + e->batch.size);

    names_get(&e->names, end[-1 - (ptrdiff_t)index], link);
}

/* Takes those of a group's waiting links that leave, or else those that come. */
static tenlode_status gather(hdf5_store *h, uint32_t group, bool leaving, link_batch *batch,
                             tenlode_error *err)
{
    editor *e = h->editor;

    e->batch.size = 0;
    for (uint32_t link = object_at(e, group)->last_link; link != NO_LINK;) {
        known_link *known = names_at(&e->names, link);
        if (leaving ? known->state == LINK_LEAVING : !link_is_removed(known)) {
            if (!leaving)
                TRY(link_settle(h, link, err));
            if (!buffer_append(&e->batch, &link, sizeof link))
                return error_memory(err);
            known->state = leaving ? LINK_GONE : LINK_STORED;
        }
        link = known->earlier;
    }
    *batch = (link_batch){e->batch.size / sizeof(uint32_t), get_batched, e, leaving};
    return TENLODE_OK;
}

/* The B-tree and the heap of a symbol table, in one number; 0 for another form. */
static uint64_t table_digest(const object_header *header)
{
    if (!header_has(header, HDF5_MESSAGE_SYMBOL_TABLE))
        return 0;
    const cursor body = header_body(header, HDF5_MESSAGE_SYMBOL_TABLE);
    return hash_bytes(body.next, body.left, 0) | 1;
}

/* Leaves the group held. */
static tenlode_status store_links(hdf5_store *h, uint32_t group, tenlode_error *err)
{
    editor *e = h->editor;
    held_header *held = NULL;
    link_batch batch = {0};

    TRY(object_hold(h, group, &held, err));
    const uint64_t table = group == ROOT_OBJECT ? table_digest(&held->header) : 0;
    if (e->has_unlinked)
        TRY(gather(h, group, true, &batch, err));
    if (batch.count)
        TRY(group_remove_all(&h->groups, &held->header, &batch, err));
    TRY(gather(h, group, false, &batch, err));
    object_at(e, group)->last_link = NO_LINK;
    if (batch.count)
        TRY(group_put_all(&h->groups, &held->header, &batch, err));
    if (table && table != table_digest(&held->header))
        return superblock_forget_root_table(&h->source, &h->superblock, err);
    return TENLODE_OK;
}

static tenlode_status store_whole(hdf5_store *h, uint32_t index, tenlode_error *err)
{
    const known_object *object = object_at(h->editor, index);

    if (object->last_link != NO_LINK)
        TRY(store_links(h, index, err));
    else if (object->held)
        TRY(held_flush(h, object->held, err));
    return object_store(h, index, err);
}

tenlode_status flush_object(hdf5_store *h, uint32_t index, tenlode_error *err)
{
    return hdf5_spoil(h, store_whole(h, index, err), err);
}

/* Those that this transaction has used, in the order of their last use. */
static tenlode_status store_held(hdf5_store *h, const held_list *list, bool with_groups,
                                 tenlode_error *err)
{
    held_header *first = NULL;

    for (held_header *held = list->newest; held && held->transaction == h->editor->transaction;
         held = held->older)
        first = held;
    for (held_header *held = first; held; held = held->newer) {
        if (!with_groups && object_at(h->editor, held->object)->kind == TENLODE_KIND_GROUP)
            continue;
        TRY(held_flush(h, held, err));
        TRY(object_store(h, held->object, err));
    }
    return TENLODE_OK;
}

/* Children go before their parents, which need their addresses. */
static tenlode_status store_groups(hdf5_store *h, bool is_kept, tenlode_error *err)
{
    editor *e = h->editor;

    while (e->waiting.size) {
        e->waiting.size -= sizeof(uint32_t);
        const uint32_t index = *(const uint32_t *)(e->waiting.bytes + e->waiting.size);
        object_at(e, index)->is_waiting = false;
        if (object_at(e, index)->address && object_at(e, index)->last_link == NO_LINK)
            continue;
        TRY(store_links(h, index, err));
        TRY(object_finish(h, index, is_kept, err));
    }
    return TENLODE_OK;
}

static tenlode_status store_all(hdf5_store *h, tenlode_error *err)
{
    editor *e = h->editor;
    const bool is_kept =
        max_u64(e->names.count, e->by_address.count) < MOST_KEPT + 4 * (uint64_t)e->open.count;

    if (!is_kept)
        names_end_searches(&e->names);
    TRY(tensors_store_chunks(h, err));
    TRY(store_held(h, &e->open, false, err));
    TRY(store_held(h, &e->plain, false, err));
    TRY(store_groups(h, is_kept, err));
    TRY(store_held(h, &e->plain, true, err));
    TRY(global_heap_flush(&h->source, &h->heap, &h->strings, err));
    e->transaction++;
    if (is_kept)
        return TENLODE_OK;
    objects_forget(h);
    return objects_start(h, err);
}

tenlode_status flush_all(hdf5_store *h, tenlode_error *err)
{
    return hdf5_spoil(h, store_all(h, err), err);
}
