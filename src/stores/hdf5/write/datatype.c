#include "stores/hdf5/write/datatype.h"

#include "base/dtype.h"
#include "stores/hdf5/format/constants.h"

/* Version 3 has no padding after names, and only the types that hold others differ in it. */
enum { PLAIN_VERSION = 1, PACKED_VERSION = 3 };

/* Its padded length must fit in 8 bits. As in libhdf5, a tag that needs no padding has no NUL. */
#define LONGEST_OPAQUE_TAG 248

static void pack_head(packer *p, uint32_t version, uint32_t class, uint32_t bits, uint64_t size)
{
    pack_uint(p, version << 4 | class | bits << 8 | size << 32, 8);
}

static void pack_integer(packer *p, uint32_t class, tenlode_dtype dtype, bool big_endian)
{
    const uint64_t size = tenlode_dtype_size(dtype);
    const uint32_t sign = dtype_is_signed(dtype) ? HDF5_TYPE_SIGNED : 0;
    pack_head(p, PLAIN_VERSION, class, sign | (big_endian ? HDF5_TYPE_BIG_ENDIAN : 0), size);
    pack_uint(p, 0, 2);
    pack_uint(p, 8 * size, 2);
}

static void pack_float(packer *p, tenlode_dtype dtype, bool big_endian)
{
    const hdf5_float_layout *form = hdf5_float_layout_of(dtype);
    const uint32_t bits = (big_endian ? HDF5_TYPE_BIG_ENDIAN : 0U) |
                          (uint32_t)form->normalisation << 4 | (uint32_t)form->sign_position << 8;
    const uint8_t fields[] = {form->mantissa_size, form->exponent_size, 0, form->mantissa_size};
    pack_head(p, PLAIN_VERSION, HDF5_CLASS_FLOAT, bits, form->size);
    pack_uint(p, 0, 2);
    pack_uint(p, form->precision, 2);
    pack_bytes(p, fields, sizeof fields);
    pack_uint(p, form->exponent_bias, 4);
}

static void pack_enum(packer *p, tenlode_dtype dtype, bool big_endian, const tenlode_label *labels,
                      uint32_t count)
{
    const unsigned size = (unsigned)tenlode_dtype_size(dtype);
    pack_head(p, PACKED_VERSION, HDF5_CLASS_ENUM, count, size);
    pack_integer(p, HDF5_CLASS_INTEGER, dtype, big_endian);
    for (uint32_t i = 0; i < count; i++)
        pack_string(p, labels[i].name);
    for (uint32_t i = 0; i < count; i++)
        pack_uint(
            p, big_endian ? __builtin_bswap64(labels[i].bits) >> (64 - 8 * size) : labels[i].bits,
            size);
}

static void pack_record(packer *p, uint32_t size, const tenlode_field *fields, uint32_t count)
{
    const unsigned offset_width = size >> 24 ? 4 : size >> 16 ? 3 : size >> 8 ? 2 : 1;
    pack_head(p, PACKED_VERSION, HDF5_CLASS_COMPOUND, count, size);
    for (uint32_t i = 0; i < count; i++) {
        pack_string(p, fields[i].name);
        pack_uint(p, fields[i].offset, offset_width);
        pack_datatype(p, fields[i].type);
    }
}

static void pack_text_type(packer *p, const tenlode_type *type)
{
    const uint32_t charset = type->charset == TENLODE_UTF8 ? HDF5_CHARSET_UTF8 : HDF5_CHARSET_ASCII;
    if (type->padding == TENLODE_VARIABLE_LENGTH) {
        pack_head(p, PLAIN_VERSION, HDF5_CLASS_VARIABLE, HDF5_VARIABLE_STRING | charset << 8,
                  type->item_size);
        pack_integer(p, HDF5_CLASS_INTEGER, TENLODE_U8, false);
        return;
    }
    const uint32_t padding = type->padding == TENLODE_NULL_TERMINATED ? HDF5_PAD_NULL_TERMINATED
                             : type->padding == TENLODE_NULL_PADDED   ? HDF5_PAD_NULLS
                                                                      : HDF5_PAD_SPACES;
    pack_head(p, PLAIN_VERSION, HDF5_CLASS_STRING, padding | charset << 4, type->item_size);
}

static void pack_opaque(packer *p, uint64_t size, const char *tag)
{
    const size_t tag_size = tag ? strnlen(tag, LONGEST_OPAQUE_TAG) : 0;
    const size_t padding = (size_t)padding_to_8(tag_size);
    pack_head(p, PLAIN_VERSION, HDF5_CLASS_OPAQUE, (uint32_t)(tag_size + padding), size);
    pack_bytes(p, tag, tag_size);
    pack_zeros(p, padding);
}

static void pack_item(packer *p, const tenlode_type *type)
{
    /* openPMD-api takes a bool only in this order. */
    static const tenlode_label truth[] = {{"TRUE", 1}, {"FALSE", 0}};

    if (dtype_is_float(type->dtype)) {
        pack_float(p, type->dtype, type->big_endian);
    } else if (type->dtype == TENLODE_BOOL) {
        pack_enum(p, TENLODE_I8, type->big_endian, truth, 2);
    } else if (dtype_is_complex(type->dtype)) {
        const tenlode_type part = type_of_number(dtype_part(type->dtype), type->big_endian);
        const tenlode_field parts[] = {{"r", 0, &part}, {"i", part.size, &part}};
        pack_record(p, type->item_size, parts, 2);
    } else if (type->dtype == TENLODE_STRING) {
        pack_text_type(p, type);
    } else if (type->dtype == TENLODE_RECORD) {
        pack_record(p, type->item_size, type->fields, type->field_count);
    } else if (type->label_count) {
        pack_enum(p, type->dtype, type->big_endian, type->labels, type->label_count);
    } else {
        pack_integer(
            p, type->flavor == TENLODE_FLAVOR_BITFIELD ? HDF5_CLASS_BITFIELD : HDF5_CLASS_INTEGER,
            type->dtype, type->big_endian);
    }
}

void pack_datatype(packer *p, const tenlode_type *type)
{
    const bool is_opaque = type->flavor == TENLODE_FLAVOR_OPAQUE && type->rank > 0;
    const uint32_t array_rank = type->rank - is_opaque;
    if (array_rank) {
        pack_head(p, PACKED_VERSION, HDF5_CLASS_ARRAY, 0, type->size);
        pack_uint(p, array_rank, 1);
        for (uint32_t axis = 0; axis < array_rank; axis++)
            pack_uint(p, type->shape[axis], 4);
    }
    if (is_opaque)
        pack_opaque(p, type->shape[array_rank], type->note);
    else
        pack_item(p, type);
}
