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

static bool may_have_twins(const hdf5_store *h)
{
    return h->described && h->current.kind == TENLODE_KIND_TENSOR && h->tensor.layout.own_part.left;
}

static uint64_t address_in(const hdf5_store *h, const uint8_t *own_part)
{
    cursor field = cursor_over(own_part, h->source.file.offset_size);
    return cursor_address(&field, &h->source.file);
}

/* Most small tensors differ from the last one in their data alone, so its description serves. */
static tenlode_status describe_twin(hdf5_store *h, uint64_t id, tenlode_error *err)
{
    const store_value *value = &h->current.value;
    data_layout *layout = &h->tensor.layout;
    const uint8_t *own = header_view_twin(&h->source, id, &h->header, layout->own_part);

    if (!own)
        return describe_object(h, id, err);
    header_become_twin(&h->header, id, layout->own_part, own);
    if (value->layout == TENLODE_LAYOUT_CONTIGUOUS) {
        layout->address = address_in(h, own);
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
    return (may_have_twins(h) ? describe_twin : describe_object)(h, object.id, err);
}

size_t hdf5_read_twins(store *s, store_ids ids, void *dst)
{
    hdf5_store *h = hdf5_of(s);
    const store_value *value = &h->current.value;
    tenlode_error unused;

    if (!may_have_twins(h) || value->is_external)
        return 0;
    const size_t size = (size_t)(value->count * value->type->size);
    for (size_t i = 0; i < ids.count; i++) {
        cursor elements = {.next = header_view_twin(&h->source, ids_at(ids, i), &h->header,
                                                    h->tensor.layout.own_part)};
        if (!elements.next || (value->layout == TENLODE_LAYOUT_CONTIGUOUS &&
                               source_view(&h->source, address_in(h, elements.next), size, "data",
                                           &elements, &unused) != TENLODE_OK))
            return i;
        copy_short((uint8_t *)dst + i * size, elements.next, size);
    }
    return ids.count;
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
