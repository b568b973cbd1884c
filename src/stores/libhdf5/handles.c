#include "stores/libhdf5/handles.h"

#include "base/checked.h"
#include "stores/libhdf5/references.h"
#include "stores/libhdf5/types.h"

typedef struct mover mover;
typedef tenlode_status handle_mover(mover *m, const tenlode_type *from, const tenlode_type *to,
                                    const uint8_t *src, uint8_t *dst, tenlode_error *err);
struct mover {
    h5_store *store;
    handle_mover *move_handle;
    arena *memory;
    bool must_copy; /* what libhdf5 allocated is about to be released */
};

/* One part of each of `count` elements. */
typedef struct column {
    const uint8_t *src;
    uint8_t *dst;
    size_t src_stride;
    size_t dst_stride;
    uint64_t count;
} column;

static column shifted(column c, size_t src_offset, size_t dst_offset)
{
    c.src += src_offset;
    c.dst += dst_offset;
    return c;
}

/* `from` and `to` are one tree, but for the sizes of handles and the offsets that follow. */
static tenlode_status move_column(mover *m, const tenlode_type *from, const tenlode_type *to,
                                  column c, tenlode_error *err)
{
    if (!type_has_handles(from)) {
        for (uint64_t i = 0; i < c.count; i++)
            memcpy(c.dst + i * c.dst_stride, c.src + i * c.src_stride, from->size);
    } else if (from->type_class == TENLODE_CLASS_ARRAY) {
        for (size_t i = 0; i < from->size / from->base->size; i++)
            TRY(move_column(m, from->base, to->base,
                            shifted(c, i * from->base->size, i * to->base->size), err));
    } else if (from->type_class == TENLODE_CLASS_RECORD) {
        for (uint32_t i = 0; i < from->field_count; i++)
            TRY(move_column(m, from->fields[i].type, to->fields[i].type,
                            shifted(c, from->fields[i].offset, to->fields[i].offset), err));
    } else {
        for (uint64_t i = 0; i < c.count; i++)
            TRY(m->move_handle(m, from, to, c.src + i * c.src_stride, c.dst + i * c.dst_stride,
                               err));
    }
    return TENLODE_OK;
}

/* *out is `items` itself where that will do. */
static tenlode_status move_items(mover *m, const tenlode_type *from, const tenlode_type *to,
                                 const void *items, uint64_t count, const void **out,
                                 tenlode_error *err)
{
    *out = count ? items : NULL;
    if (!count || (!m->must_copy && !type_has_handles(from)))
        return TENLODE_OK;
    uint64_t size;
    uint8_t *moved = checked_mul(count, to->size, &size) ? arena_alloc(m->memory, size) : NULL;
    if (!moved)
        return error_memory(err);
    *out = moved;
    return move_column(m, from, to, (column){items, moved, from->size, to->size, count}, err);
}

static tenlode_status import_handle(mover *m, const tenlode_type *from, const tenlode_type *to,
                                    const uint8_t *src, uint8_t *dst, tenlode_error *err)
{
    if (from->type_class == TENLODE_CLASS_REFERENCE)
        return h5_import_reference(m->store, from->reference_form, src, dst, err);
    if (from->type_class == TENLODE_CLASS_SEQUENCE) {
        hvl_t sequence;
        const void *items;
        memcpy(&sequence, src, sizeof sequence);
        TRY(move_items(m, from->base, to->base, sequence.p, sequence.len, &items, err));
        memcpy(dst, &(tenlode_sequence){items, sequence.len}, sizeof(tenlode_sequence));
        return TENLODE_OK;
    }
    const char *text;
    memcpy(&text, src, sizeof text);
    if (text && m->must_copy && !(text = arena_text(m->memory, text, strlen(text))))
        return error_memory(err);
    memcpy(dst, &text, sizeof text);
    return TENLODE_OK;
}

static tenlode_status release(h5_store *s, const h5_type *type, hid_t transfer, void *held,
                              hsize_t count, tenlode_error *err)
{
    const size_t mark = s->temporary_count;
    H5_TEMPORARY(space, H5Screate_simple(1, &count, NULL));
#if H5_VERSION_GE(1, 12, 0)
    H5_TRY(H5Treclaim(type->id, space, transfer, held));
#else
    H5_TRY(H5Dvlen_reclaim(type->id, space, transfer, held));
#endif
    h5_release(s, mark);
    return TENLODE_OK;
}

tenlode_status h5_import(h5_store *s, const h5_type *type, hid_t transfer, void *held, void *dst,
                         uint64_t count, tenlode_error *err)
{
    mover m = {s, import_handle, &s->lent, .must_copy = transfer == H5P_DEFAULT};
    memset(dst, 0, (size_t)count * type->stored->size);
    const tenlode_status status =
        move_column(&m, type->held, type->stored,
                    (column){held, dst, type->held->size, type->stored->size, count}, err);
    /* A reference of the newer form holds the file open. */
    if (!m.must_copy && H5Tdetect_class(type->id, H5T_REFERENCE) <= 0)
        return status;
    tenlode_error later;
    const tenlode_status released =
        release(s, type, transfer, held, count, status == TENLODE_OK ? err : &later);
    return status == TENLODE_OK ? released : status;
}

static tenlode_status export_handle(mover *m, const tenlode_type *from, const tenlode_type *to,
                                    const uint8_t *src, uint8_t *dst, tenlode_error *err)
{
    if (from->type_class == TENLODE_CLASS_REFERENCE) {
        const store_reference *reference;
        memcpy(&reference, src, sizeof(void *));
        return h5_export_reference(m->store, from->reference_form, reference, dst, err);
    }
    if (from->type_class == TENLODE_CLASS_SEQUENCE) {
        tenlode_sequence sequence;
        const void *items;
        memcpy(&sequence, src, sizeof sequence);
        TRY(move_items(m, from->base, to->base, sequence.items, sequence.count, &items, err));
        hvl_t held = {.len = (size_t)sequence.count};
        memcpy(&held.p, &items, sizeof items);
        memcpy(dst, &held, sizeof held);
        return TENLODE_OK;
    }
    tenlode_text text;
    memcpy(&text, src, sizeof text);
    if (text.size && memchr(text.bytes, 0, (size_t)text.size))
        return error_set(err, TENLODE_ERR_RANGE,
                         "a variable-length string cannot hold a NUL: give it a fixed length");
    const char *copy = text.size ? arena_text(m->memory, text.bytes, (size_t)text.size) : "";
    if (!copy)
        return error_memory(err);
    memcpy(dst, &copy, sizeof copy);
    return TENLODE_OK;
}

/* Writing one such array, libhdf5 1.10 deletes the strings of the array before it. */
static bool loses_strings(const tenlode_type *type)
{
    if (H5_VERSION_GE(1, 14, 6))
        return false;
    for (uint32_t i = 0; i < type->field_count; i++)
        if (loses_strings(type->fields[i].type))
            return true;
    if (type->dtype == TENLODE_RECORD && type->rank && h5_uses_heap(type))
        return true;
    return type->base && loses_strings(type->base);
}

tenlode_status h5_export(h5_store *s, const h5_type *type, const void *elements, uint64_t count,
                         const void **out, tenlode_error *err)
{
    *out = elements;
    if (!elements || !count || !type_has_handles(type->stored))
        return TENLODE_OK;
    if (loses_strings(type->stored))
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "writing an array of records that hold variable-length strings "
                         "or sequences needs libhdf5 1.14.6");
    mover m = {s, export_handle, &s->scratch, .must_copy = false};
    return move_items(&m, type->stored, type->held, elements, count, out, err);
}

static void *allocate(size_t size, void *context)
{
    h5_store *s = context;
    void *memory = size <= TENLODE_MAX_STRING + 1 ? arena_alloc(&s->lent, size) : NULL;
    s->lent_ran_out |= !memory;
    return memory;
}

static void keep(void *memory, void *context)
{
    (void)memory;
    (void)context;
}

herr_t h5_read_into_lent(h5_store *s, hid_t transfer)
{
    return H5Pset_vlen_mem_manager(transfer, allocate, s, keep, s);
}

tenlode_status h5_text(store *s, const void *handle, tenlode_text *text, tenlode_error *err)
{
    (void)s;
    (void)err;
    const char *bytes;
    memcpy(&bytes, handle, sizeof bytes);
    *text = text_from(bytes);
    return TENLODE_OK;
}

tenlode_status h5_sequence(store *s, const void *handle, uint32_t item_size,
                           tenlode_sequence *items, tenlode_error *err)
{
    (void)s;
    (void)item_size;
    (void)err;
    memcpy(items, handle, sizeof *items);
    return TENLODE_OK;
}
