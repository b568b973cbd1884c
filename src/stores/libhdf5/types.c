#include "stores/libhdf5/types.h"

#include "stores/hdf5/format/datatype.h"
#include "stores/libhdf5/objects.h"

/* H5Tencode() puts the number of the message and a version of its own before it. */
static const uint8_t encoding_prefix[] = {HDF5_MESSAGE_DATATYPE, 0};

#if H5_VERSION_GE(1, 12, 0)
#define ANY_REFERENCE_BYTES sizeof(H5R_ref_t)
#else
#define ANY_REFERENCE_BYTES 1 /* no such type is ever made */
#endif

static const handle_sizes in_memory = {.text = sizeof(char *),
                                       .sequence = sizeof(hvl_t),
                                       .object = sizeof(hobj_ref_t),
                                       .region = sizeof(hdset_reg_ref_t),
                                       .any = ANY_REFERENCE_BYTES};

tenlode_status h5_describe_type(h5_store *s, hid_t id, arena *memory, h5_type *out,
                                tenlode_error *err)
{
    size_t size = 0;
    H5_TRY(H5Tencode(id, NULL, &size));
    uint8_t *encoded = buffer_reuse(&s->encoded_type.data, size);
    if (!encoded)
        return error_memory(err);
    H5_TRY(H5Tencode(id, encoded, &size));
    cursor message = cursor_over(encoded, size);
    (void)cursor_take(&message, sizeof encoding_prefix);

    out->id = id;
    TRY(datatype_decode(message, NULL, memory, &out->held, err));
    out->stored = out->held;
    if (type_has_handles(out->held))
        out->stored = type_for_writing(out->held, memory);
    return out->stored ? TENLODE_OK : error_memory(err);
}

static tenlode_status decode(h5_store *s, const tenlode_type *type, hid_t *out, tenlode_error *err)
{
    const tenlode_type *unknown = type_find_unknown(type);
    if (unknown)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "cannot write this type: %s",
                         type_name(unknown));
    packer *p = &s->encoded_type;
    pack_reset(p);
    pack_bytes(p, encoding_prefix, sizeof encoding_prefix);
    pack_datatype(p, type);
    TRY(pack_status(p, err));
#if H5_VERSION_GE(2, 0, 0)
    *out = h5_temporary(s, H5Tdecode2(p->data.bytes, p->data.size));
#else
    *out = h5_temporary(s, H5Tdecode(p->data.bytes));
#endif
    if (*out >= 0)
        return TENLODE_OK;
    const tenlode_status status = h5_failure(s, err);
    if (status == TENLODE_ERR_MEMORY)
        return status;
    error_prefix(err, "this libhdf5 cannot hold such a type");
    return err->status = TENLODE_ERR_UNSUPPORTED;
}

static tenlode_status open_committed(h5_store *s, const char *path, hid_t *out, tenlode_error *err)
{
    TRY(h5_open_id(s, s->file, path, out, err));
    H5_TRY(h5_temporary(s, *out));
    if (H5Iget_type(*out) != H5I_DATATYPE)
        return error_set(err, TENLODE_ERR_TYPE, "%s is not a committed type", path);
    return TENLODE_OK;
}

tenlode_status h5_new_type(h5_store *s, const tenlode_type *type, const char *path, h5_type *out,
                           tenlode_error *err)
{
    TRY(path ? open_committed(s, path, &out->id, err) : decode(s, type, &out->id, err));
    out->stored = out->held = type;
    if (type_has_handles(type) && !(out->held = type_resize_handles(type, &in_memory, &s->scratch)))
        return error_memory(err);
    if (H5Tget_size(out->id) != out->held->size)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "this libhdf5 cannot hold such a type");
    return TENLODE_OK;
}

bool h5_uses_heap(const tenlode_type *type)
{
    if (type->type_class == TENLODE_CLASS_ARRAY)
        return h5_uses_heap(type->base);
    for (uint32_t i = 0; i < type->field_count; i++)
        if (h5_uses_heap(type->fields[i].type))
            return true;
    return type->type_class != TENLODE_CLASS_RECORD && type_has_handles(type) &&
           type->reference_form != TENLODE_REFERENCE_OBJECT;
}
