#include <stdio.h>

#include "base/dtype.h"
#include "stores/hdf5/format/datatype.h"

/* What each version of the message adds. A type has at least the version of its parts. */
enum { FIRST = 1, WITH_ARRAYS = 2, PACKED = 3, WITH_NEW_REFERENCES = 4, WITH_COMPLEX = 5 };

/* A message holds 64 KiB, with an attribute's values. Past this, names lose their padding. */
#define MOST_UNPACKED_BYTES (16 << 10)

static void pack_type(packer *p, const tenlode_type *type, uint32_t version);

static void pack_head(packer *p, uint32_t version, uint32_t class, uint32_t bits, uint64_t size)
{
    pack_uint(p, version << 4 | class | bits << 8 | size << 32, 8);
}

static void pack_name(packer *p, const char *name, uint32_t version)
{
    pack_string(p, name);
    if (version < PACKED)
        pack_zeros(p, (size_t)padding_to_8(strlen(name) + 1));
}

static void pack_number(packer *p, const tenlode_type *type, uint32_t class)
{
    const tenlode_bits *bits = type->bits ? type->bits : dtype_bits(type->dtype);
    uint32_t flags = (type->big_endian ? HDF5_TYPE_BIG_ENDIAN : 0U) | bits->padding << 1;

    if (class == HDF5_CLASS_INTEGER && bits->is_signed)
        flags |= HDF5_TYPE_SIGNED;
    if (class == HDF5_CLASS_FLOAT)
        flags |= bits->normalisation << 4 | bits->sign_position << 8 |
                 (bits->is_vax_order ? HDF5_TYPE_VAX_ORDER : 0U);
    pack_head(p, bits->is_vax_order ? PACKED : FIRST, class, flags, type->size);
    if (class == HDF5_CLASS_TIME)
        pack_uint(p, bits->precision, 2);
    else
        pack_uint(p, bits->offset | bits->precision << 16, 4);
    if (class == HDF5_CLASS_FLOAT)
        pack_uint(p,
                  bits->exponent_position | bits->exponent_size << 8 |
                      bits->mantissa_position << 16 | bits->mantissa_size << 24 |
                      (uint64_t)bits->exponent_bias << 32,
                  8);
}

static void pack_enum(packer *p, const tenlode_type *type, uint32_t version)
{
    const tenlode_type *base = type->base;

    pack_head(p, version, HDF5_CLASS_ENUM, type->label_count, type->size);
    pack_type(p, base, version);
    for (uint32_t i = 0; i < type->label_count; i++)
        pack_name(p, type->labels[i].name, version);
    for (uint32_t i = 0; i < type->label_count; i++)
        for (uint32_t at = 0; at < type->size; at++) {
            const uint32_t byte = base->big_endian ? type->size - 1 - at : at;
            pack_uint(p, byte < 8 ? type->labels[i].bits >> 8 * byte : 0, 1);
        }
}

static void pack_record(packer *p, uint32_t size, const tenlode_field *fields, uint32_t count,
                        uint32_t version)
{
    enum { UNUSED_AXES_BYTES = 28 };

    pack_head(p, version, HDF5_CLASS_COMPOUND, count, size);
    for (uint32_t i = 0; i < count; i++) {
        pack_name(p, fields[i].name, version);
        pack_uint(p, fields[i].offset, version < PACKED ? 4 : width_for(size));
        if (version == FIRST)
            pack_zeros(p, UNUSED_AXES_BYTES);
        pack_type(p, fields[i].type, version);
    }
}

static void pack_complex(packer *p, const tenlode_type *type, uint32_t version)
{
    const tenlode_type *part = type->base;

    if (!type->part_names) {
        pack_head(p, WITH_COMPLEX, HDF5_CLASS_COMPLEX, HDF5_COMPLEX_RECTANGULAR, type->size);
        pack_type(p, part, version);
        return;
    }
    const tenlode_field parts[] = {{type->part_names[0], 0, part},
                                   {type->part_names[1], part->size, part}};
    pack_record(p, type->size, parts, 2, version);
}

static void pack_text_type(packer *p, const tenlode_type *type)
{
    const uint32_t charset = type->charset == TENLODE_UTF8 ? HDF5_CHARSET_UTF8 : HDF5_CHARSET_ASCII;

    if (!type_is_variable_text(type)) {
        pack_head(p, FIRST, HDF5_CLASS_STRING,
                  (type->padding - TENLODE_NULL_TERMINATED) | charset << 4, type->size);
        return;
    }
    const uint32_t padding = type->terminator - TENLODE_NULL_TERMINATED;
    pack_head(p, FIRST, HDF5_CLASS_VARIABLE, HDF5_VARIABLE_STRING | padding << 4 | charset << 8,
              type->size);
    pack_head(p, FIRST, HDF5_CLASS_INTEGER, 0, 1);
    pack_uint(p, 8 << 16, 4);
}

/* As in libhdf5, a tag that needs no padding has no NUL. */
static void pack_opaque(packer *p, uint32_t size, const char *tag)
{
    const size_t tag_size = strnlen(tag, TENLODE_MAX_TAG);
    const size_t padding = (size_t)padding_to_8(tag_size);

    pack_head(p, FIRST, HDF5_CLASS_OPAQUE, (uint32_t)(tag_size + padding), size);
    pack_bytes(p, tag, tag_size);
    pack_zeros(p, padding);
}

static void pack_time(packer *p, const tenlode_type *type)
{
    char tag[32];

    if (!type->unit) {
        pack_number(p, type, HDF5_CLASS_TIME);
        return;
    }
    (void)snprintf(tag, sizeof tag, "NUMPY:%c%s", type->big_endian ? '>' : '<', type->unit);
    pack_opaque(p, type->size, tag);
}

static void pack_array(packer *p, const tenlode_type *type, uint32_t version)
{
    const uint32_t rank = type->rank - type->base->rank;

    pack_head(p, version, HDF5_CLASS_ARRAY, 0, type->size);
    pack_uint(p, rank, version < PACKED ? 4 : 1);
    for (uint32_t axis = 0; axis < rank; axis++)
        pack_uint(p, type->shape[axis], 4);
    for (uint32_t axis = 0; version < PACKED && axis < rank; axis++)
        pack_uint(p, axis, 4);
    pack_type(p, type->base, version);
}

static void pack_reference(packer *p, const tenlode_type *type)
{
    enum { NEW_ENCODING = 1 << 4 };

    if (type->reference_form == TENLODE_REFERENCE_ANY)
        pack_head(p, WITH_NEW_REFERENCES, HDF5_CLASS_REFERENCE,
                  HDF5_REFERENCE_TO_OBJECT | NEW_ENCODING, type->size);
    else
        pack_head(p, FIRST, HDF5_CLASS_REFERENCE,
                  type->reference_form == TENLODE_REFERENCE_REGION ? HDF5_REFERENCE_OLD_REGION
                                                                   : HDF5_REFERENCE_OLD_OBJECT,
                  type->size);
}

static void pack_type(packer *p, const tenlode_type *type, uint32_t version)
{
    switch (type->type_class) {
    case TENLODE_CLASS_INTEGER:
        pack_number(p, type, HDF5_CLASS_INTEGER);
        break;
    case TENLODE_CLASS_FLOAT:
        pack_number(p, type, HDF5_CLASS_FLOAT);
        break;
    case TENLODE_CLASS_BITFIELD:
        pack_number(p, type, HDF5_CLASS_BITFIELD);
        break;
    case TENLODE_CLASS_TIME:
        pack_time(p, type);
        break;
    case TENLODE_CLASS_COMPLEX:
        pack_complex(p, type, version);
        break;
    case TENLODE_CLASS_STRING:
        pack_text_type(p, type);
        break;
    case TENLODE_CLASS_OPAQUE:
        pack_opaque(p, type->size, type->tag);
        break;
    case TENLODE_CLASS_ENUM:
        pack_enum(p, type, version);
        break;
    case TENLODE_CLASS_RECORD:
        pack_record(p, type->size, type->fields, type->field_count, version);
        break;
    case TENLODE_CLASS_ARRAY:
        pack_array(p, type, version);
        break;
    case TENLODE_CLASS_SEQUENCE:
        pack_head(p, version, HDF5_CLASS_VARIABLE, HDF5_VARIABLE_SEQUENCE, type->size);
        pack_type(p, type->base, version);
        break;
    case TENLODE_CLASS_REFERENCE:
        pack_reference(p, type);
        break;
    }
}

static uint32_t oldest_version(const tenlode_type *type)
{
    const uint32_t own = type->flavor == TENLODE_FLAVOR_NATIVE_COMPLEX   ? WITH_COMPLEX
                         : type->reference_form == TENLODE_REFERENCE_ANY ? WITH_NEW_REFERENCES
                         : type->bits && type->bits->is_vax_order        ? PACKED
                         : type->type_class == TENLODE_CLASS_ARRAY       ? WITH_ARRAYS
                                                                         : FIRST;
    uint64_t version = type->base ? max_u64(own, oldest_version(type->base)) : own;
    for (uint32_t i = 0; !type->base && i < type->field_count; i++)
        version = max_u64(version, oldest_version(type->fields[i].type));
    return (uint32_t)version;
}

void pack_datatype(packer *p, const tenlode_type *type)
{
    const size_t start = p->data.size;
    const uint32_t version = oldest_version(type);

    pack_type(p, type, version);
    if (version < PACKED && p->data.size - start > MOST_UNPACKED_BYTES) {
        p->data.size = start;
        pack_type(p, type, PACKED);
    }
}
