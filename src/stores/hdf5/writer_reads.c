#include "stores/hdf5/writer_reads.h"

#include "stores/hdf5/describe.h"
#include "stores/hdf5/flush.h"
#include "stores/hdf5/paths.h"

/* A node means whatever is now at its path. */
static tenlode_status locate(hdf5_store *h, store_ref *ref, tenlode_error *err)
{
    TRY(hdf5_check_unspoiled(h, err));
    return h->editor->has_unlinked ? path_address(h, ref->path, &ref->id, err) : TENLODE_OK;
}

/* Makes the file's copy of the header current. *held is NULL unless there is one in memory. */
static tenlode_status expose(hdf5_store *h, store_ref *ref, held_header **held, tenlode_error *err)
{
    TRY(locate(h, ref, err));
    const uint32_t object = object_find(h->editor, ref->id);
    *held = object == NO_OBJECT ? NULL : object_at(h->editor, object)->held;
    return *held && (*held)->header.is_changed ? hdf5_spoil(h, object_store(h, object, err), err)
                                               : TENLODE_OK;
}

static tenlode_status expose_links(hdf5_store *h, uint64_t address, tenlode_error *err)
{
    const uint32_t object = object_find(h->editor, address);

    return object != NO_OBJECT && object_at(h->editor, object)->last_link != NO_LINK
               ? flush_object(h, object, err)
               : TENLODE_OK;
}

tenlode_status writer_lookup(store *s, store_ref group, const char *name, size_t name_size,
                             store_link *link, bool *found, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    const tenlode_status status = locate(h, &group, err);

    *found = false;
    if (status != TENLODE_OK)
        return status == TENLODE_ERR_NOT_FOUND ? TENLODE_OK : status;
    return path_look_up(h, group.id, (tenlode_text){name, name_size}, link, found, err);
}

/* All links come at once, since the group may change before another batch is asked for. */
tenlode_status writer_list(store *s, store_ref group, store_listing *listing, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);

    TRY(locate(h, &group, err));
    TRY(expose_links(h, group.id, err));
    do
        TRY(hdf5_list(s, group, listing, err));
    while (listing->resume.size);
    return TENLODE_OK;
}

tenlode_status writer_list_attrs(store *s, store_ref object, store_listing *listing,
                                 tenlode_error *err)
{
    held_header *held = NULL;

    TRY(expose(hdf5_of(s), &object, &held, err));
    return hdf5_list_attrs(s, object, listing, err);
}

tenlode_status writer_select(store *s, store_ref object, const store_object **out,
                             tenlode_error *err)
{
    held_header *held = NULL;

    TRY(expose(hdf5_of(s), &object, &held, err));
    hdf5_set_open(hdf5_of(s), held ? held->tensor : NULL);
    return hdf5_select(s, object, out, err);
}

tenlode_status writer_select_attr(store *s, store_ref object, const char *name,
                                  const store_object **out, tenlode_error *err)
{
    held_header *held = NULL;

    TRY(expose(hdf5_of(s), &object, &held, err));
    hdf5_set_open(hdf5_of(s), NULL);
    return hdf5_select_attr(s, object, name, out, err);
}

tenlode_status writer_details(store *s, tenlode_object *object, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    const store_ref current = {.id = h->described};
    const store_object *again = NULL;

    if (h->current.kind == TENLODE_KIND_GROUP) {
        TRY(expose_links(h, current.id, err));
        TRY(hdf5_select(s, current, &again, err));
    }
    return hdf5_details(s, object, err);
}
