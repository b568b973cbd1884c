#include "base/bytes.h"
#include "base/dtype.h"
#include "stores/hdf5/format/constants.h"
#include "stores/libhdf5/types.h"

static tenlode_status build(h5_store *s, const tenlode_type *type, uint32_t axis, hid_t stored,
                            hid_t *out, tenlode_error *err);

static tenlode_status copy_of(h5_store *s, hid_t type, hid_t *out, tenlode_error *err)
{
    *out = h5_temporary(s, H5Tcopy(type));
    H5_TRY(*out);
    return TENLODE_OK;
}

static tenlode_status copy_in_order(h5_store *s, hid_t type, bool big_endian, hid_t *out,
                                    tenlode_error *err)
{
    TRY(copy_of(s, type, out, err));
    H5_TRY(H5Tset_order(*out, big_endian ? H5T_ORDER_BE : H5T_ORDER_LE));
    return TENLODE_OK;
}

static tenlode_status build_integer(h5_store *s, const tenlode_type *type, hid_t *out,
                                    tenlode_error *err)
{
    const hid_t signed_types[] = {H5T_STD_I8LE, H5T_STD_I16LE, H5T_STD_I32LE, H5T_STD_I64LE};
    const hid_t unsigned_types[] = {H5T_STD_U8LE, H5T_STD_U16LE, H5T_STD_U32LE, H5T_STD_U64LE};
    const hid_t bitfields[] = {H5T_STD_B8LE, H5T_STD_B16LE, H5T_STD_B32LE, H5T_STD_B64LE};
    const hid_t *family = type->flavor == TENLODE_FLAVOR_BITFIELD ? bitfields
                          : dtype_is_unsigned(type->dtype)        ? unsigned_types
                                                                  : signed_types;
    return copy_in_order(s, family[__builtin_ctz(type->item_size)], type->big_endian, out, err);
}

static tenlode_status build_float(h5_store *s, tenlode_dtype dtype, bool big_endian, hid_t *out,
                                  tenlode_error *err)
{
    if (dtype == TENLODE_LONG_DOUBLE)
        return copy_in_order(s, H5T_NATIVE_LDOUBLE, big_endian, out, err);
    if (dtype == TENLODE_F64)
        return copy_in_order(s, H5T_IEEE_F64LE, big_endian, out, err);
    TRY(copy_in_order(s, H5T_IEEE_F32LE, big_endian, out, err));
    if (dtype == TENLODE_F32)
        return TENLODE_OK;
    const hdf5_float_layout *layout = hdf5_float_layout_of(dtype);
    H5_TRY(H5Tset_fields(*out, layout->sign_position, layout->mantissa_size, layout->exponent_size,
                         0, layout->mantissa_size));
    H5_TRY(H5Tset_size(*out, layout->size));
    H5_TRY(H5Tset_ebias(*out, layout->exponent_bias));
    return TENLODE_OK;
}

/* Always h5py's pair of fields: the native class needs libhdf5 2. */
static tenlode_status build_complex(h5_store *s, const tenlode_type *type, hid_t *out,
                                    tenlode_error *err)
{
    hid_t part;
    TRY(build_float(s, dtype_part(type->dtype), type->big_endian, &part, err));
    H5_TEMPORARY(pair, H5Tcreate(H5T_COMPOUND, type->item_size));
    H5_TRY(H5Tinsert(pair, "r", 0, part));
    H5_TRY(H5Tinsert(pair, "i", type->item_size / 2, part));
    *out = pair;
    return TENLODE_OK;
}

static tenlode_status build_enum(h5_store *s, const tenlode_type *type, const tenlode_label *labels,
                                 uint32_t count, hid_t *out, tenlode_error *err)
{
    hid_t base;
    TRY(build_integer(s, type, &base, err));
    H5_TEMPORARY(labelled, H5Tenum_create(base));
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t swapped = __builtin_bswap64(labels[i].bits) >> (64 - 8 * type->item_size);
        uint8_t value[8];
        store_le(value, type->big_endian ? swapped : labels[i].bits, sizeof value);
        H5_TRY(H5Tenum_insert(labelled, labels[i].name, value));
    }
    *out = labelled;
    return TENLODE_OK;
}

static tenlode_status build_string(h5_store *s, const tenlode_type *type, hid_t *out,
                                   tenlode_error *err)
{
    const bool is_variable = type->padding == TENLODE_VARIABLE_LENGTH;
    TRY(copy_of(s, H5T_C_S1, out, err));
    H5_TRY(H5Tset_size(*out, is_variable ? H5T_VARIABLE : type->item_size));
    H5_TRY(H5Tset_cset(*out, type->charset == TENLODE_UTF8 ? H5T_CSET_UTF8 : H5T_CSET_ASCII));
    H5_TRY(H5Tset_strpad(*out, type->padding == TENLODE_NULL_PADDED    ? H5T_STR_NULLPAD
                               : type->padding == TENLODE_SPACE_PADDED ? H5T_STR_SPACEPAD
                                                                       : H5T_STR_NULLTERM));
    return TENLODE_OK;
}

static tenlode_status build_opaque(h5_store *s, const tenlode_type *type, hid_t *out,
                                   tenlode_error *err)
{
    H5_TEMPORARY(opaque, H5Tcreate(H5T_OPAQUE, (size_t)type->shape[type->rank - 1]));
    if (type->note && type->note[0])
        H5_TRY(H5Tset_tag(opaque, type->note));
    *out = opaque;
    return TENLODE_OK;
}

static tenlode_status build_record(h5_store *s, const tenlode_type *type, hid_t stored, hid_t *out,
                                   tenlode_error *err)
{
    H5_TEMPORARY(record, H5Tcreate(H5T_COMPOUND, type->item_size));
    const size_t mark = s->temporary_count;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const tenlode_field *field = &type->fields[i];
        if (field->type->dtype == TENLODE_OTHER)
            continue;
        const hid_t stored_field = stored ? h5_temporary(s, H5Tget_member_type(stored, i)) : 0;
        H5_TRY(stored_field);
        hid_t member;
        TRY(build(s, field->type, 0, stored_field, &member, err));
        H5_TRY(H5Tinsert(record, field->name, field->offset, member));
        h5_release(s, mark);
    }
    *out = record;
    return TENLODE_OK;
}

/* libhdf5 converts these by their names, tags and paddings, so only their own type fits. */
static tenlode_status build_as_stored(h5_store *s, const tenlode_type *type, hid_t stored,
                                      hid_t *out, tenlode_error *err)
{
    if (H5Tget_class(stored) == H5T_ENUM) {
        H5_TEMPORARY(base, H5Tget_super(stored));
        if (!h5_is_plain_integer(base))
            return build_integer(s, type, out, err);
    }
    return copy_of(s, stored, out, err);
}

static tenlode_status build_item(h5_store *s, const tenlode_type *type, hid_t stored, hid_t *out,
                                 tenlode_error *err)
{
    /* h5py takes either order, openPMD-api only this one. */
    static const tenlode_label truths[] = {{"TRUE", 1}, {"FALSE", 0}};
    if (type->dtype == TENLODE_RECORD)
        return build_record(s, type, stored, out, err);
    if (dtype_is_float(type->dtype))
        return build_float(s, type->dtype, type->big_endian, out, err);
    if (dtype_is_integer(type->dtype) && type->flavor != TENLODE_FLAVOR_ENUM &&
        type->flavor != TENLODE_FLAVOR_OPAQUE)
        return build_integer(s, type, out, err);
    if (stored)
        return build_as_stored(s, type, stored, out, err);
    if (type->dtype == TENLODE_STRING)
        return build_string(s, type, out, err);
    if (dtype_is_complex(type->dtype))
        return build_complex(s, type, out, err);
    if (type->flavor == TENLODE_FLAVOR_OPAQUE)
        return build_opaque(s, type, out, err);
    if (type->dtype == TENLODE_BOOL)
        return build_enum(s, type, truths, 2, out, err);
    return build_enum(s, type, type->labels, type->label_count, out, err);
}

/* The type from its axis `axis` on. Arrays of arrays follow the nesting of `stored`. */
static tenlode_status build(h5_store *s, const tenlode_type *type, uint32_t axis, hid_t stored,
                            hid_t *out, tenlode_error *err)
{
    const uint32_t left = type->rank - (type->flavor == TENLODE_FLAVOR_OPAQUE) - axis;
    if (left == 0)
        return build_item(s, type, stored, out, err);

    const int rank = stored ? H5Tget_array_ndims(stored) : (int)left;
    H5_TRY(rank);
    if (rank == 0 || (uint32_t)rank > left)
        return error_set(err, TENLODE_ERR_CORRUPT, "an array type has %d axes", rank);
    const hid_t stored_item = stored ? h5_temporary(s, H5Tget_super(stored)) : 0;
    H5_TRY(stored_item);
    hid_t item = 0;
    TRY(build(s, type, axis + (uint32_t)rank, stored_item, &item, err));
    hsize_t axes[H5S_MAX_RANK];
    for (uint32_t i = 0; i < (uint32_t)rank; i++)
        axes[i] = type->shape[axis + i];
    *out = h5_temporary(s, H5Tarray_create2(item, (unsigned)rank, axes));
    H5_TRY(*out);
    return TENLODE_OK;
}

tenlode_status h5_memory_type(h5_store *s, const tenlode_type *type, hid_t stored, hid_t *out,
                              tenlode_error *err)
{
    return build(s, type, 0, stored, out, err);
}

tenlode_status h5_new_type(h5_store *s, const tenlode_type *type, hid_t *out, tenlode_error *err)
{
    const tenlode_type *other = type_find_other(type);
    if (other)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "cannot write this type: %s",
                         other->note ? other->note : "other");
    TRY(build(s, type, 0, 0, out, err));
    /* The room that a handle takes in memory means nothing in the file. */
    if (type->dtype == TENLODE_RECORD && type_has_handles(type))
        H5_TRY(H5Tpack(*out));
    return TENLODE_OK;
}
