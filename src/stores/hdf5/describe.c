#include "stores/hdf5/describe.h"

#include "stores/hdf5/tensor_read.h"

tenlode_status hdf5_lookup(store *s, store_ref group, const char *name, size_t name_size,
                           store_link *link, bool *found, tenlode_error *err)
{
    return group_find(&hdf5_of(s)->groups, group.id, (tenlode_text){name, name_size}, link, found,
                      err);
}

tenlode_status hdf5_list(store *s, store_ref group, store_listing *listing, tenlode_error *err)
{
    return group_list(&hdf5_of(s)->groups, group.id, listing, err);
}

static tenlode_status load_header(hdf5_store *h, uint64_t id, tenlode_error *err)
{
    if (h->described != id)
        h->described = 0;
    return header_load(&h->source, id, &h->header, err);
}

tenlode_status hdf5_list_attrs(store *s, store_ref object, store_listing *listing,
                               tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);

    TRY(load_header(h, object.id, err));
    return attributes_list(&h->attrs, &h->header, listing, err);
}

/* Leaves the two long arrays alone: no more than `rank` of each is ever read. */
static void start_description(hdf5_store *h, tenlode_kind kind)
{
    h->described = 0;
    memset(&h->current, 0, offsetof(store_object, value.shape));
    h->current.kind = kind;
}

static tenlode_status describe_object(hdf5_store *h, uint64_t id, tenlode_error *err)
{
    TRY(load_header(h, id, err));
    start_description(h, header_kind(&h->header));
    h->current.is_shared = h->header.hard_links > 1;
    h->current.order = header_order(&h->header);
    h->current.attr_count = header_list_count(&h->header.attrs);
    if (header_has(&h->header, HDF5_MESSAGE_ATTR_INFO))
        TRY(attributes_count(&h->source, &h->header, &h->current.attr_count, err));
    if (h->current.kind == TENLODE_KIND_TENSOR)
        TRY(hdf5_describe_tensor(h, err));
    else if (h->current.kind == TENLODE_KIND_TYPE)
        TRY(hdf5_describe_type(h, err));
    h->described = id;
    return TENLODE_OK;
}

/* Most small tensors differ from the last one in their data alone, so its description serves. */
static tenlode_status describe_twin(hdf5_store *h, uint64_t id, tenlode_error *err)
{
    const store_value *value = &h->current.value;
    data_layout *layout = &h->tensor.layout;
    cursor part = layout->own_part;
    bool is_twin = false;

    TRY(header_load_twin(&h->source, id, &h->header, part.next, part.left, &is_twin, err));
    if (!is_twin)
        return describe_object(h, id, err);
    if (value->layout == TENLODE_LAYOUT_CONTIGUOUS) {
        layout->address = cursor_address(&part, &h->source.file);
        if (layout->address > h->source.file.size - value->count * value->type->size)
            return describe_object(h, id, err);
    }
    h->described = id;
    return TENLODE_OK;
}

tenlode_status hdf5_select(store *s, store_ref object, const store_object **out, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);

    *out = &h->current;
    if (h->described && h->described == object.id)
        return TENLODE_OK;
    if (h->described && h->current.kind == TENLODE_KIND_TENSOR && h->tensor.layout.own_part.left)
        return describe_twin(h, object.id, err);
    return describe_object(h, object.id, err);
}

tenlode_status hdf5_select_attr(store *s, store_ref object, const char *name,
                                const store_object **out, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);

    *out = NULL;
    start_description(h, TENLODE_KIND_ATTR);
    TRY(load_header(h, object.id, err));
    TRY(attribute_open(&h->attrs, &h->header, (tenlode_text){name, strlen(name)}, &h->current.value,
                       &h->tensor.layout.compact, err));
    if (h->tensor.layout.compact)
        *out = &h->current;
    return TENLODE_OK;
}

static tenlode_status count_links(hdf5_store *h, store_listing *listing, uint64_t *count,
                                  tenlode_error *err)
{
    do {
        listing_clear(listing);
        TRY(group_list(&h->groups, h->described, listing, err));
        *count += listing->count;
    } while (listing->resume.size);
    return TENLODE_OK;
}

tenlode_status hdf5_details(store *s, tenlode_object *object, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);

    object->hard_links = h->header.hard_links;
    object->link_count = 0;
    object->comment = NULL;
    if (header_has(&h->header, HDF5_MESSAGE_COMMENT)) {
        const cursor text = header_body(&h->header, HDF5_MESSAGE_COMMENT);
        if (!memchr(text.next, 0, text.left))
            return error_damaged(err, "damaged comment message");
        object->comment = text.next[0] ? (const char *)text.next : NULL;
    }
    if (h->current.kind != TENLODE_KIND_GROUP)
        return TENLODE_OK;
    store_listing listing = {0};
    const tenlode_status status = count_links(h, &listing, &object->link_count, err);
    listing_free(&listing);
    return status;
}

void hdf5_forget_header(hdf5_store *h, uint64_t address)
{
    if (h->header.address == address)
        h->header.address = 0;
    if (h->described == address)
        h->described = 0;
    if (h->shared.header.address == address)
        h->shared.header.address = 0;
    group_forget(&h->groups, address);
}

void hdf5_forget_types(hdf5_store *h)
{
    h->described = 0;
    type_cache_free(&h->types);
    h->types = (type_cache){0};
}
