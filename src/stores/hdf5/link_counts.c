#include "stores/hdf5/link_counts.h"

#include "stores/hdf5/describe.h"
#include "stores/hdf5/flush.h"
#include "stores/hdf5/format/attribute_edit.h"
#include "stores/hdf5/format/group_edit.h"
#include "stores/hdf5/format/header_blocks.h"
#include "stores/hdf5/handles.h"
#include "stores/hdf5/paths.h"

typedef struct removal {
    hdf5_store *h;
    buffer addresses; /* of the objects that have yet to lose a link */
    bool has_listed;  /* `listing` is set only then, as most objects need none */
    store_listing listing;
} removal;

static void start_listing(removal *r)
{
    if (!r->has_listed)
        r->listing = (store_listing){0};
    r->has_listed = true;
    listing_clear(&r->listing);
}

tenlode_status link_count_prepare_raise(hdf5_store *h, uint32_t object, uint64_t *address,
                                        tenlode_error *err)
{
    held_header *held = NULL;

    TRY(object_edit(h, object, &held, err));
    if (held->header.hard_links >= INT32_MAX)
        return error_set(err, TENLODE_ERR_LIMIT, "the object has 2^31 hard links");
    return object_address(h, object, address, err);
}

tenlode_status link_count_prepare_type(hdf5_store *h, const char *path, uint64_t *address,
                                       tenlode_error *err)
{
    uint32_t object = NO_OBJECT;

    TRY(path_object(h, path, &object, err));
    if (object_at(h->editor, object)->kind != TENLODE_KIND_TYPE)
        return error_set(err, TENLODE_ERR_TYPE, "%s is not a committed type", path);
    return link_count_prepare_raise(h, object, address, err);
}

bool link_count_is_plain(hdf5_store *h, uint64_t address)
{
    return object_find(h->editor, address) == NO_OBJECT &&
           plain_removal_prepare(&h->editor->plain_removal, h, address);
}

tenlode_status link_count_prepare_lower(hdf5_store *h, uint32_t object, uint64_t *address,
                                        tenlode_error *err)
{
    held_header *held = NULL;

    TRY(object_hold(h, object, &held, err));
    if (held->header.hard_links > 1)
        TRY(object_edit(h, object, &held, err));
    return object_address(h, object, address, err);
}

static tenlode_status add_links(hdf5_store *h, uint32_t object, int more, tenlode_error *err)
{
    held_header *held = NULL;

    TRY(object_edit(h, object, &held, err));
    held->header.hard_links += (uint32_t)more;
    held->header.is_changed = true;
    return TENLODE_OK;
}

tenlode_status link_count_raise(hdf5_store *h, uint64_t address, tenlode_error *err)
{
    uint32_t object = NO_OBJECT;

    TRY(hdf5_spoil(h, object_of_address(h, address, &object, err), err));
    return hdf5_spoil(h, add_links(h, object, 1, err), err);
}

static tenlode_status or_leave(tenlode_status status)
{
    return status == TENLODE_ERR_UNSUPPORTED ? TENLODE_OK : status;
}

static tenlode_status push(removal *r, uint64_t address, tenlode_error *err)
{
    return !address || buffer_append(&r->addresses, &address, sizeof address) ? TENLODE_OK
                                                                              : error_memory(err);
}

static tenlode_status release_attr(removal *r, object_header *header, tenlode_text name,
                                   tenlode_error *err)
{
    const uint8_t *elements = NULL;
    store_value value = {0};

    r->h->described = 0; /* its type may not outlast the attribute's */
    TRY(attribute_open(&r->h->attrs, header, name, &value, &elements, err));
    if (!elements)
        return TENLODE_OK;
    TRY(push(r, value.type_id, err));
    return type_has_handles(value.type)
               ? handles_release(r->h, value.type, elements, value.count, err)
               : TENLODE_OK;
}

static tenlode_status release_attrs(removal *r, object_header *header, tenlode_error *err)
{
    start_listing(r);
    TRY(attributes_list(&r->h->attrs, header, &r->listing, err));
    for (size_t i = 0; i < r->listing.count; i++) {
        store_link attr;
        listing_get(&r->listing, i, &attr);
        TRY(or_leave(release_attr(r, header, attr.name, err)));
    }
    return attributes_release(&r->h->attrs, header, err);
}

static tenlode_status release_links(removal *r, object_header *header, tenlode_error *err)
{
    do {
        start_listing(r);
        TRY(group_list(&r->h->groups, header->address, &r->listing, err));
        for (size_t i = 0; i < r->listing.count; i++) {
            store_link link;
            listing_get(&r->listing, i, &link);
            if (link.kind == TENLODE_LINK_HARD)
                TRY(push(r, link.id, err));
        }
    } while (r->listing.resume.size);
    return group_release(&r->h->groups, header, err);
}

static tenlode_status release_elements(removal *r, held_header *held, tenlode_error *err)
{
    const object_header *header = &held->header;

    if (header_has(header, HDF5_MESSAGE_DATATYPE) &&
        header->first[HDF5_MESSAGE_DATATYPE].flags & HDF5_MESSAGE_IS_SHARED) {
        const cursor pointer = header_body(header, HDF5_MESSAGE_DATATYPE);
        TRY(push(r, shared_message_address(pointer, &r->h->source.file), err));
    }
    return tensor_release(r->h, held->tensor, header, err);
}

static tenlode_status release_object(removal *r, uint32_t object, tenlode_error *err)
{
    hdf5_store *h = r->h;
    const uint64_t address = object_at(h->editor, object)->address;
    const uint8_t kind = object_at(h->editor, object)->kind;
    held_header *held = NULL;

    if (object == ROOT_OBJECT)
        return error_damaged(err, "the root group has more links than it counts");
    if (kind == TENLODE_KIND_GROUP)
        TRY(flush_object(h, object, err));
    TRY(object_hold(h, object, &held, err));
    if (kind == TENLODE_KIND_GROUP)
        TRY(or_leave(release_links(r, &held->header, err)));
    else if (kind == TENLODE_KIND_TENSOR)
        TRY(or_leave(release_elements(r, held, err)));
    if (header_has_attrs(&held->header))
        TRY(or_leave(release_attrs(r, &held->header, err)));
    TRY(header_release(&h->source, &held->header, err));
    object_drop(h, object);
    hdf5_forget_header(h, address);
    if (kind == TENLODE_KIND_TYPE)
        hdf5_forget_types(h);
    return TENLODE_OK;
}

static tenlode_status lower_one(removal *r, uint64_t address, tenlode_error *err)
{
    uint32_t object = NO_OBJECT;
    held_header *held = NULL;

    if (link_count_is_plain(r->h, address))
        return plain_removal_finish(&r->h->editor->plain_removal, r->h, err);
    TRY(object_of_address(r->h, address, &object, err));
    TRY(object_hold(r->h, object, &held, err));
    return held->header.hard_links > 1 ? or_leave(add_links(r->h, object, -1, err))
                                       : release_object(r, object, err);
}

tenlode_status link_count_lower(hdf5_store *h, uint64_t address, tenlode_error *err)
{
    removal r;

    r.h = h;
    r.addresses = (buffer){0};
    r.has_listed = false;
    tenlode_status status = lower_one(&r, address, err);

    while (status == TENLODE_OK && r.addresses.size) {
        r.addresses.size -= sizeof address;
        memcpy(&address, r.addresses.bytes + r.addresses.size, sizeof address);
        status = lower_one(&r, address, err);
    }
    buffer_free(&r.addresses);
    if (r.has_listed)
        listing_free(&r.listing);
    return hdf5_spoil(h, status, err);
}
