#include "stores/hdf5/format/reference.h"

#include "stores/hdf5/format/selection.h"

/* The form of 1.12 starts with a kind and flags. Its body follows them, or lies in the heap. */
enum { HEAD_SIZE = 2, IS_EXTERNAL = 1 };

static bool has_inline_body(const uint8_t *handle)
{
    return handle[0] == HDF5_REFERENCE_TO_OBJECT && !(handle[1] & IS_EXTERNAL);
}

const uint8_t *reference_own_handle(const uint8_t *handle, const tenlode_type *type)
{
    const bool has_own =
        type->reference_form == TENLODE_REFERENCE_ANY && handle[0] && !has_inline_body(handle);
    return has_own ? handle + HEAD_SIZE : NULL;
}

static tenlode_status damaged_reference(const char *cause, tenlode_error *err)
{
    return error_damaged(err, "damaged reference: %s", cause);
}

static tenlode_status decode_region(cursor *c, arena *memory, store_reference *out,
                                    tenlode_error *err)
{
    tenlode_region *region = arena_alloc(memory, sizeof *region);
    if (!region)
        return error_memory(err);
    TRY(selection_decode(c, memory, region, err));
    out->region = region;
    return region_unlimited_axis(region) < 0 ? TENLODE_OK
                                             : damaged_reference("its region has no end", err);
}

static tenlode_status decode_name(cursor *c, arena *memory, const char **name, tenlode_error *err)
{
    const size_t size = cursor_u16(c);
    const uint8_t *bytes = cursor_take(c, size);

    if (!bytes || size == 0 || memchr(bytes, 0, size))
        return damaged_reference("an impossible name", err);
    *name = arena_text(memory, (const char *)bytes, size);
    return *name ? TENLODE_OK : error_memory(err);
}

static tenlode_status decode_any(source *s, global_heaps *heaps, const uint8_t *handle,
                                 uint32_t size, store_reference *out, tenlode_error *err)
{
    const uint8_t kind = handle[0];
    cursor c = cursor_over(handle + HEAD_SIZE, size - HEAD_SIZE);

    if (kind == 0)
        return TENLODE_OK;
    if (kind < HDF5_REFERENCE_TO_OBJECT || kind > HDF5_REFERENCE_TO_ATTR)
        return damaged_reference("an unknown kind", err);
    if (!has_inline_body(handle)) {
        tenlode_sequence body;
        TRY(global_heap_items(s, heaps, c.next, 1, "a reference", &body, err));
        c = cursor_over(body.items, (size_t)body.count);
    }
    const unsigned address_size = cursor_u8(&c);
    out->id = address_size ? cursor_optional(&c, address_size) : 0;
    if (c.overrun || out->id == 0)
        return damaged_reference("it has no address", err);
    if (handle[1] & IS_EXTERNAL)
        TRY(decode_name(&c, &heaps->lent, &out->file, err));
    if (kind == HDF5_REFERENCE_TO_ATTR)
        return decode_name(&c, &heaps->lent, &out->attr, err);
    if (kind != HDF5_REFERENCE_TO_REGION)
        return TENLODE_OK;
    cursor_skip(&c, 8); /* the size and the rank of the selection, which gives both again */
    return decode_region(&c, &heaps->lent, out, err);
}

tenlode_status reference_decode(source *s, global_heaps *heaps, const uint8_t *handle,
                                const tenlode_type *type, store_reference *out, tenlode_error *err)
{
    cursor c = cursor_over(handle, type->item_size);

    *out = (store_reference){0};
    arena_reset(&heaps->lent);
    if (type->reference_form == TENLODE_REFERENCE_ANY)
        return decode_any(s, heaps, handle, type->item_size, out, err);
    if (type->reference_form == TENLODE_REFERENCE_OBJECT) {
        const uint64_t address = cursor_address(&c, &s->file);
        out->id = address == HDF5_UNDEFINED ? 0 : address;
        return TENLODE_OK;
    }
    const heap_id id = cursor_heap_id(&c, &s->file);
    if (heap_id_is_null(id))
        return TENLODE_OK;
    TRY(global_heap_object(s, heaps, id, &c, err));
    out->id = cursor_address(&c, &s->file);
    return decode_region(&c, &heaps->lent, out, err);
}

static void pack_target(packer *p, uint64_t address, unsigned width)
{
    const unsigned low = (unsigned)min_u64(width, 8);
    pack_uint(p, address, low);
    pack_zeros(p, width - low);
}

static tenlode_status pack_name(packer *p, const char *name, tenlode_error *err)
{
    const size_t size = strlen(name);
    if (size > UINT16_MAX)
        return error_set(err, TENLODE_ERR_LIMIT, "a name in a reference has more than %d bytes",
                         UINT16_MAX);
    pack_uint(p, size, 2);
    pack_bytes(p, name, size);
    return TENLODE_OK;
}

static tenlode_status pack_any(packer *p, const store_reference *reference, const hdf5_extent *file,
                               tenlode_error *err)
{
    /* Another file may have longer addresses than this one. */
    const unsigned width = reference->file ? 8 : file->offset_size;

    pack_uint(p, width, 1);
    pack_target(p, reference->id, width);
    if (reference->file)
        TRY(pack_name(p, reference->file, err));
    if (reference->attr)
        return pack_name(p, reference->attr, err);
    if (!reference->region)
        return TENLODE_OK;
    const size_t start = p->data.size;
    pack_uint(p, (uint64_t)reference->region->rank << 32, 8);
    TRY(pack_status(p, err));
    TRY(selection_encode(reference->region, &p->data, err));
    store_le(p->data.bytes + start, p->data.size - start - 8, 4);
    return TENLODE_OK;
}

static tenlode_status encode_any(source *s, heap_writer *w, global_heaps *heaps,
                                 const store_reference *reference, packer *body, uint8_t *handle,
                                 tenlode_error *err)
{
    heap_id id;

    TRY(pack_any(body, reference, &s->file, err));
    TRY(pack_status(body, err));
    handle[0] = reference->attr     ? HDF5_REFERENCE_TO_ATTR
                : reference->region ? HDF5_REFERENCE_TO_REGION
                                    : HDF5_REFERENCE_TO_OBJECT;
    handle[1] = reference->file ? IS_EXTERNAL : 0;
    if (has_inline_body(handle)) {
        memcpy(handle + HEAD_SIZE, body->data.bytes, body->data.size);
        return TENLODE_OK;
    }
    TRY(global_heap_add(s, w, heaps, body->data.bytes, body->data.size, &id, err));
    store_le(handle + HEAD_SIZE, body->data.size, 4);
    store_heap_id(handle + HEAD_SIZE + 4, id, &s->file);
    return TENLODE_OK;
}

static tenlode_status encode_region(source *s, heap_writer *w, global_heaps *heaps,
                                    const store_reference *reference, packer *body, uint8_t *handle,
                                    tenlode_error *err)
{
    static const tenlode_region all = {.kind = TENLODE_REGION_ALL};
    heap_id id;

    pack_target(body, reference->id, s->file.offset_size);
    TRY(pack_status(body, err));
    TRY(selection_encode(reference->region ? reference->region : &all, &body->data, err));
    TRY(global_heap_add(s, w, heaps, body->data.bytes, body->data.size, &id, err));
    store_heap_id(handle, id, &s->file);
    return TENLODE_OK;
}

tenlode_status reference_encode(source *s, heap_writer *w, global_heaps *heaps,
                                const store_reference *reference, const tenlode_type *type,
                                uint8_t *handle, tenlode_error *err)
{
    if (type->reference_form == TENLODE_REFERENCE_OBJECT) {
        store_le(handle, reference->id, (unsigned)min_u64(s->file.offset_size, 8));
        return TENLODE_OK;
    }
    packer body = {0};
    const tenlode_status status = (type->reference_form == TENLODE_REFERENCE_ANY
                                       ? encode_any
                                       : encode_region)(s, w, heaps, reference, &body, handle, err);
    buffer_free(&body.data);
    return status;
}
