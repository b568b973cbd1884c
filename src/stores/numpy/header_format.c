#include <string.h>

#include "base/bytes.h"
#include "base/checked.h"
#include "base/dtype.h"
#include "base/error.h"
#include "stores/numpy/header.h"

#define DATA_ALIGNMENT 64
#define DIGITS_OF_AN_EXTENT 20

/* An opaque type's last axis is the size in its code, and no part of a shape. */
static uint32_t array_rank(const tenlode_type *type)
{
    return type->rank - (type->flavor == TENLODE_FLAVOR_OPAQUE);
}

static bool put_shape(buffer *out, uint32_t rank, const uint64_t *shape, const tenlode_type *type)
{
    const uint32_t total = rank + array_rank(type);
    bool is_well = buffer_printf(out, "(");

    for (uint32_t axis = 0; axis < total; axis++)
        is_well &= buffer_printf(out, "%s%" PRIu64, axis ? ", " : "",
                                 axis < rank ? shape[axis] : type->shape[axis - rank]);
    return is_well && buffer_printf(out, total == 1 ? ",)" : ")");
}

static bool put_name(buffer *out, const char *name)
{
    bool is_well = buffer_printf(out, "'");

    for (const uint8_t *byte = (const uint8_t *)name; *byte; byte++) {
        const bool is_special = *byte < ' ' || *byte == '\'' || *byte == '\\';
        is_well &= buffer_printf(out, is_special ? "\\x%02x" : "%c", *byte);
    }
    return is_well && buffer_printf(out, "'");
}

static bool put_code(buffer *out, const tenlode_type *type)
{
    const char order = type->big_endian ? '>' : '<';
    const tenlode_dtype dtype = type->dtype;

    if (type->flavor == TENLODE_FLAVOR_OPAQUE)
        return buffer_printf(out, "'|V%" PRIu64 "'", type->shape[type->rank - 1]);
    if (type->unit)
        return buffer_printf(out, "'%c%s'", order, type->unit);
    if (npy_is_unicode(type))
        return buffer_printf(out, "'%cU%" PRIu32 "'", order, type->item_size / 4);
    if (dtype == TENLODE_STRING)
        return buffer_printf(out, "'|S%" PRIu32 "'", type->item_size);
    const char kind = dtype == TENLODE_BOOL      ? 'b'
                      : dtype_is_signed(dtype)   ? 'i'
                      : dtype_is_unsigned(dtype) ? 'u'
                      : dtype_is_float(dtype)    ? 'f'
                                                 : 'c';
    return buffer_printf(out, "'%c%c%" PRIu32 "'", type->item_size == 1 ? '|' : order, kind,
                         type->item_size);
}

/* No dtype holds a complex of long doubles, so it comes as the record that h5py makes of it. */
static bool is_wide_complex(const tenlode_type *type)
{
    const tenlode_field *f = type->fields;
    return type->field_count == 2 && strcmp(f[0].name, "r") == 0 && strcmp(f[1].name, "i") == 0 &&
           f[0].type->dtype == TENLODE_LONG_DOUBLE && f[1].type->dtype == TENLODE_LONG_DOUBLE &&
           !f[0].type->rank && !f[1].type->rank && f[0].type->big_endian == f[1].type->big_endian;
}

static bool put_type(buffer *out, const tenlode_type *type)
{
    if (is_wide_complex(type))
        return buffer_printf(out, "'%cc%" PRIu32 "'", type->fields[0].type->big_endian ? '>' : '<',
                             type->item_size);
    if (type->dtype != TENLODE_RECORD)
        return put_code(out, type);

    bool is_well = buffer_printf(out, "[");
    for (uint32_t i = 0; is_well && i < type->field_count; i++) {
        const tenlode_field *field = &type->fields[i];
        is_well = buffer_printf(out, i ? ", (" : "(") && put_name(out, field->name) &&
                  buffer_printf(out, ", ") && put_type(out, field->type);
        if (is_well && array_rank(field->type))
            is_well = buffer_printf(out, ", ") && put_shape(out, 0, NULL, field->type);
        is_well = is_well && buffer_printf(out, ")");
    }
    return is_well && buffer_printf(out, "]");
}

static bool put_dict(buffer *out, const store_value *value)
{
    if (!buffer_printf(out, "{'descr': ") || !put_type(out, value->type) ||
        !buffer_printf(out, ", 'fortran_order': False, 'shape': ") ||
        !put_shape(out, value->rank, value->shape, value->type))
        return false;

    int spare = value->rank ? DIGITS_OF_AN_EXTENT : 0;
    for (uint64_t rows = value->shape[0]; value->rank && rows >= 10; rows /= 10)
        spare--;
    return buffer_printf(out, ", }%*s", spare, "");
}

tenlode_status npy_header_format(const store_value *value, buffer *out, tenlode_error *err)
{
    out->size = 0;
    if (!put_dict(out, value) || !buffer_reserve(out, NPY_PREFIX_SIZE + DATA_ALIGNMENT))
        return error_memory(err);

    /* The oldest version that will do: 2 has a longer length field, and 3 is also UTF-8. */
    const size_t text_size = out->size;
    uint8_t version = text_size + DATA_ALIGNMENT <= UINT16_MAX ? 1 : 2;
    for (size_t i = 0; i < text_size; i++)
        if (out->bytes[i] >= 0x80)
            version = 3;
    const unsigned length_width = version == 1 ? 2 : 4;
    const size_t start = NPY_MAGIC_SIZE + 2 + length_width;
    out->size = (size_t)ceil_div(start + text_size + 1, DATA_ALIGNMENT) * DATA_ALIGNMENT;
    if (out->size > TENLODE_MAX_NPY_HEADER)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "the record has too many fields for a NumPy header");

    memmove(out->bytes + start, out->bytes, text_size);
    memcpy(out->bytes, NPY_MAGIC, NPY_MAGIC_SIZE);
    store_le(out->bytes + NPY_MAGIC_SIZE, version, 2);
    store_le(out->bytes + NPY_MAGIC_SIZE + 2, out->size - start, length_width);
    memset(out->bytes + start + text_size, ' ', out->size - start - text_size);
    out->bytes[out->size - 1] = '\n';
    return TENLODE_OK;
}
