#include <float.h>

#include "base/bytes.h"
#include "base/checked.h"
#include "base/dtype.h"
#include "stores/hdf5/format/constants.h"
#include "stores/libhdf5/types.h"

typedef struct describer {
    h5_store *store;
    arena *memory;
    uint32_t depth;
    uint32_t widenings;
} describer;

static tenlode_status describe(describer *d, hid_t stored, tenlode_type *out, tenlode_error *err);

static tenlode_type other(hid_t stored, const char *what)
{
    const uint32_t size = (uint32_t)H5Tget_size(stored);
    return (tenlode_type){
        .dtype = TENLODE_OTHER, .size = size, .item_size = size, .items = 1, .note = what};
}

static bool is_big_endian(hid_t stored)
{
    return H5Tget_order(stored) == H5T_ORDER_BE;
}

/* Moves a name that libhdf5 allocated into the arena. */
static tenlode_status adopt_name(describer *d, char *name, const char **out, tenlode_error *err)
{
    if (!name)
        return h5_failure(d->store, err);
    *out = arena_text(d->memory, name, strlen(name));
    (void)H5free_memory(name);
    if (!*out)
        return error_memory(err);
    return TENLODE_OK;
}

bool h5_is_plain_integer(hid_t type)
{
    const size_t size = H5Tget_size(type);
    return dtype_of_integer(size, false) != TENLODE_NO_DTYPE && H5Tget_offset(type) == 0 &&
           H5Tget_precision(type) == 8 * size;
}

/* libhdf5 trusts these when it converts. */
static bool bits_fit(hid_t stored)
{
    const size_t precision = H5Tget_precision(stored);
    const int offset = H5Tget_offset(stored);
    return precision > 0 && offset >= 0 && (size_t)offset + precision <= 8 * H5Tget_size(stored);
}

static tenlode_type describe_integer(describer *d, hid_t stored, bool is_signed)
{
    if (!bits_fit(stored) || H5Tget_precision(stored) > 64)
        return other(stored, "integer of more than 64 bits");
    uint64_t size = 1;
    while (size < min_u64(H5Tget_size(stored), 8))
        size *= 2;
    d->widenings += !h5_is_plain_integer(stored);
    return type_of_number(dtype_of_integer(size, is_signed), is_big_endian(stored));
}

typedef struct float_fields {
    size_t sign, exponent_at, exponent_size, mantissa_at, mantissa_size, bias;
    H5T_norm_t norm;
} float_fields;

static bool has_layout(hid_t stored, const float_fields *f, const hdf5_float_layout *layout)
{
    const bool is_implied = layout->normalisation == HDF5_MANTISSA_TOP_IMPLIED;
    return H5Tget_size(stored) == layout->size && H5Tget_offset(stored) == 0 &&
           H5Tget_order(stored) != H5T_ORDER_VAX && f->sign == layout->sign_position &&
           f->exponent_at == layout->mantissa_size && f->exponent_size == layout->exponent_size &&
           f->mantissa_at == 0 && f->mantissa_size == layout->mantissa_size &&
           f->bias == layout->exponent_bias &&
           f->norm == (is_implied ? H5T_NORM_IMPLIED : H5T_NORM_NONE);
}

/* The narrowest of our floats that holds every value of the format, or TENLODE_OTHER. */
static tenlode_dtype wider_float(const float_fields *f)
{
    static const struct {
        tenlode_dtype dtype;
        int64_t digits, least_exponent, most_exponent;
    } floats[] = {{TENLODE_F32, FLT_MANT_DIG, FLT_MIN_EXP - 1, FLT_MAX_EXP - 1},
                  {TENLODE_F64, DBL_MANT_DIG, DBL_MIN_EXP - 1, DBL_MAX_EXP - 1},
                  {TENLODE_LONG_DOUBLE, LDBL_MANT_DIG, LDBL_MIN_EXP - 1, LDBL_MAX_EXP - 1}};
    if (f->exponent_size == 0 || f->exponent_size > 31 || f->norm == H5T_NORM_MSBSET)
        return TENLODE_OTHER;
    const int64_t digits = (int64_t)f->mantissa_size + (f->norm == H5T_NORM_IMPLIED);
    const int64_t most = (INT64_C(1) << f->exponent_size) - 2 - (int64_t)f->bias;
    const int64_t last_bit = 1 - (int64_t)f->bias - digits;
    for (size_t i = 0; i < COUNT_OF(floats); i++)
        if (digits <= floats[i].digits && most <= floats[i].most_exponent &&
            last_bit >= floats[i].least_exponent - floats[i].digits)
            return floats[i].dtype;
    return TENLODE_OTHER;
}

static tenlode_status describe_float(describer *d, hid_t stored, tenlode_type *out,
                                     tenlode_error *err)
{
    h5_store *s = d->store;
    float_fields f = {.bias = H5Tget_ebias(stored), .norm = H5Tget_norm(stored)};
    H5_TRY(H5Tget_fields(stored, &f.sign, &f.exponent_at, &f.exponent_size, &f.mantissa_at,
                         &f.mantissa_size));
    for (tenlode_dtype dtype = TENLODE_F16; dtype <= TENLODE_LONG_DOUBLE; dtype++) {
        if (has_layout(stored, &f, hdf5_float_layout_of(dtype))) {
            *out = type_of_number(dtype, is_big_endian(stored));
            return TENLODE_OK;
        }
    }

    const size_t bits = 8 * H5Tget_size(stored);
    const bool fits = bits_fit(stored) && f.sign < bits &&
                      f.exponent_at + f.exponent_size <= bits &&
                      f.mantissa_at + f.mantissa_size <= bits;
    const tenlode_dtype wider = fits ? wider_float(&f) : TENLODE_OTHER;
    /* E4M3 and narrower use their top exponent for numbers, which libhdf5 would turn into NaN. */
    if (H5Tget_precision(stored) <= 8 && f.exponent_size < 5) {
        *out = other(stored, "float of 8 bits or fewer with no infinity");
    } else if (wider == TENLODE_OTHER) {
        *out = other(stored, "float that long double cannot hold");
    } else {
        *out = type_of_number(wider, is_big_endian(stored));
        d->widenings++;
    }
    return TENLODE_OK;
}

static tenlode_type describe_string(hid_t stored)
{
    const tenlode_charset charset =
        H5Tget_cset(stored) == H5T_CSET_UTF8 ? TENLODE_UTF8 : TENLODE_ASCII;
    if (H5Tis_variable_str(stored) > 0)
        return type_of_string(TENLODE_VARIABLE_LENGTH, charset, sizeof(char *));
    const uint32_t size = (uint32_t)H5Tget_size(stored);
    switch (H5Tget_strpad(stored)) {
    case H5T_STR_NULLTERM:
        return type_of_string(TENLODE_NULL_TERMINATED, charset, size);
    case H5T_STR_NULLPAD:
        return type_of_string(TENLODE_NULL_PADDED, charset, size);
    case H5T_STR_SPACEPAD:
        return type_of_string(TENLODE_SPACE_PADDED, charset, size);
    default:
        return other(stored, "string with an unknown padding");
    }
}

static tenlode_status check_element_size(uint64_t size, tenlode_error *err)
{
    if (size == 0)
        return error_set(err, TENLODE_ERR_CORRUPT, "a type has a size of 0");
    if (size > TENLODE_MAX_STRING)
        return error_set(err, TENLODE_ERR_LIMIT, "an element of %" PRIu64 " bytes is too large",
                         size);
    return TENLODE_OK;
}

/* Puts axes before those that `type` has. */
static tenlode_status add_axes(describer *d, const hsize_t *axes, uint32_t rank, tenlode_type *type,
                               tenlode_error *err)
{
    if (rank + type->rank > TENLODE_MAX_RANK)
        return error_set(err, TENLODE_ERR_LIMIT, "a type has more than %d axes", TENLODE_MAX_RANK);
    uint64_t *shape = arena_alloc(d->memory, (rank + type->rank) * sizeof *shape);
    if (!shape)
        return error_memory(err);
    for (uint32_t axis = 0; axis < rank + type->rank; axis++)
        shape[axis] = axis < rank ? axes[axis] : type->shape[axis - rank];
    type->rank += rank;
    type->shape = shape;

    uint64_t items;
    uint64_t size;
    if (!checked_count(type->rank, shape, &items) || !checked_mul(items, type->item_size, &size))
        size = UINT64_MAX;
    TRY(check_element_size(size, err));
    type->items = (uint32_t)items;
    type->size = (uint32_t)size;
    return TENLODE_OK;
}

static tenlode_status describe_opaque(describer *d, hid_t stored, tenlode_type *out,
                                      tenlode_error *err)
{
    const hsize_t size = H5Tget_size(stored);
    *out = type_of_number(TENLODE_U8, false);
    out->flavor = TENLODE_FLAVOR_OPAQUE;
    TRY(adopt_name(d, H5Tget_tag(stored), &out->note, err));
    return add_axes(d, &size, 1, out, err);
}

static tenlode_status describe_array(describer *d, hid_t stored, tenlode_type *out,
                                     tenlode_error *err)
{
    h5_store *s = d->store;
    hsize_t axes[H5S_MAX_RANK];
    const int rank = H5Tget_array_dims2(stored, axes);
    H5_TRY(rank);
    H5_TEMPORARY(item, H5Tget_super(stored));
    TRY(describe(d, item, out, err));
    return add_axes(d, axes, (uint32_t)rank, out, err);
}

static tenlode_status describe_enum(describer *d, hid_t stored, tenlode_type *out,
                                    tenlode_error *err)
{
    h5_store *s = d->store;
    H5_TEMPORARY(base, H5Tget_super(stored));
    TRY(describe(d, base, out, err));
    if (!dtype_is_integer(out->dtype) || out->rank || H5Tget_size(base) != H5Tget_size(stored)) {
        *out = other(stored, "enum over an unusual type");
        return TENLODE_OK;
    }
    const int count = H5Tget_nmembers(stored);
    H5_TRY(count);
    tenlode_label *labels = arena_alloc(d->memory, (uint64_t)count * sizeof *labels);
    uint8_t *value = arena_alloc(d->memory, max_u64(H5Tget_size(base), 8));
    if (!labels || !value)
        return error_memory(err);
    const hid_t wide = dtype_is_signed(out->dtype) ? H5T_STD_I64LE : H5T_STD_U64LE;
    for (unsigned i = 0; i < (unsigned)count; i++) {
        TRY(adopt_name(d, H5Tget_member_name(stored, i), &labels[i].name, err));
        H5_TRY(H5Tget_member_value(stored, i, value));
        H5_TRY(H5Tconvert(base, wide, 1, value, NULL, H5P_DEFAULT));
        labels[i].bits = load_le(value, out->size);
    }
    if (labels_mean_bool(out->dtype, labels, (uint32_t)count)) {
        out->dtype = TENLODE_BOOL;
    } else {
        out->flavor = TENLODE_FLAVOR_ENUM;
        out->labels = labels;
        out->label_count = (uint32_t)count;
    }
    return TENLODE_OK;
}

static tenlode_status describe_field(describer *d, hid_t record, unsigned index,
                                     tenlode_field *field, tenlode_error *err)
{
    h5_store *s = d->store;
    const size_t mark = s->temporary_count;
    tenlode_type *type = arena_alloc(d->memory, sizeof *type);
    if (!type)
        return error_memory(err);
    TRY(adopt_name(d, H5Tget_member_name(record, index), &field->name, err));
    H5_TEMPORARY(stored, H5Tget_member_type(record, index));
    TRY(describe(d, stored, type, err));
    const size_t offset = H5Tget_member_offset(record, index);
    if (offset > H5Tget_size(record) || H5Tget_size(stored) > H5Tget_size(record) - offset)
        return error_set(err, TENLODE_ERR_CORRUPT, "field '%s' lies outside its record",
                         field->name);
    field->offset = (uint32_t)offset;
    field->type = type;
    h5_release(s, mark);
    return TENLODE_OK;
}

static tenlode_status describe_record(describer *d, hid_t stored, tenlode_type *out,
                                      tenlode_error *err)
{
    h5_store *s = d->store;
    const int count = H5Tget_nmembers(stored);
    H5_TRY(count);
    tenlode_field *fields = arena_alloc(d->memory, (uint64_t)count * sizeof *fields);
    if (!fields)
        return error_memory(err);
    const uint32_t widenings = d->widenings;
    for (int i = 0; i < count; i++)
        TRY(describe_field(d, stored, (unsigned)i, &fields[i], err));

    uint64_t size = H5Tget_size(stored);
    if (d->widenings != widenings) {
        size = 0;
        for (int i = 0; i < count; i++) {
            fields[i].offset = (uint32_t)size;
            size += fields[i].type->size;
        }
        TRY(check_element_size(size, err));
    }
    *out = (tenlode_type){.dtype = TENLODE_RECORD,
                          .size = (uint32_t)size,
                          .item_size = (uint32_t)size,
                          .items = 1,
                          .field_count = (uint32_t)count,
                          .fields = fields};
    if (d->widenings == widenings)
        type_recognise_complex(out);
    return TENLODE_OK;
}

#if H5_VERSION_GE(2, 0, 0)
static tenlode_status describe_complex(describer *d, hid_t stored, tenlode_type *out,
                                       tenlode_error *err)
{
    h5_store *s = d->store;
    describer of_part = *d;
    tenlode_type part;
    H5_TEMPORARY(base, H5Tget_super(stored));
    TRY(describe(&of_part, base, &part, err));
    if ((part.dtype != TENLODE_F32 && part.dtype != TENLODE_F64) ||
        2 * (size_t)part.size != H5Tget_size(stored) || of_part.widenings != d->widenings) {
        *out = other(stored, "complex number of neither float32 nor float64");
        return TENLODE_OK;
    }
    *out = type_of_number(part.dtype == TENLODE_F32 ? TENLODE_C64 : TENLODE_C128, part.big_endian);
    out->flavor = TENLODE_FLAVOR_NATIVE_COMPLEX;
    return TENLODE_OK;
}
#endif

static const char *name_of_reference(hid_t stored)
{
    if (H5Tequal(stored, H5T_STD_REF_OBJ) > 0)
        return "object reference";
    return H5Tequal(stored, H5T_STD_REF_DSETREG) > 0 ? "region reference" : "reference";
}

static tenlode_status describe_class(describer *d, hid_t stored, tenlode_type *out,
                                     tenlode_error *err)
{
    switch (H5Tget_class(stored)) {
    case H5T_INTEGER:
        *out = describe_integer(d, stored, H5Tget_sign(stored) == H5T_SGN_2);
        return TENLODE_OK;
    case H5T_BITFIELD:
        *out = describe_integer(d, stored, false);
        if (out->dtype != TENLODE_OTHER)
            out->flavor = TENLODE_FLAVOR_BITFIELD;
        return TENLODE_OK;
    case H5T_FLOAT:
        return describe_float(d, stored, out, err);
    case H5T_STRING:
        *out = describe_string(stored);
        return TENLODE_OK;
    case H5T_OPAQUE:
        return describe_opaque(d, stored, out, err);
    case H5T_ARRAY:
        return describe_array(d, stored, out, err);
    case H5T_ENUM:
        return describe_enum(d, stored, out, err);
    case H5T_COMPOUND:
        return describe_record(d, stored, out, err);
#if H5_VERSION_GE(2, 0, 0)
    case H5T_COMPLEX:
        return describe_complex(d, stored, out, err);
#endif
    case H5T_REFERENCE:
        *out = other(stored, name_of_reference(stored));
        return TENLODE_OK;
    case H5T_VLEN:
        *out = other(stored, "variable-length sequence");
        return TENLODE_OK;
    case H5T_TIME:
        *out = other(stored, "time");
        return TENLODE_OK;
    default:
        *out = other(stored, "unknown class of type");
        return TENLODE_OK;
    }
}

static tenlode_status describe(describer *d, hid_t stored, tenlode_type *out, tenlode_error *err)
{
    if (d->depth > TENLODE_MAX_TYPE_DEPTH)
        return error_set(err, TENLODE_ERR_LIMIT, "types are nested more than %d deep",
                         TENLODE_MAX_TYPE_DEPTH);
    TRY(check_element_size(H5Tget_size(stored), err));
    d->depth++;
    const tenlode_status status = describe_class(d, stored, out, err);
    d->depth--;
    return status;
}

tenlode_status h5_describe_type(h5_store *s, hid_t stored, arena *memory, const tenlode_type **out,
                                bool *is_widened, tenlode_error *err)
{
    describer d = {.store = s, .memory = memory};
    tenlode_type *type = arena_alloc(memory, sizeof *type);
    if (!type)
        return error_memory(err);
    TRY(describe(&d, stored, type, err));
    *out = type;
    *is_widened = d.widenings > 0;
    return TENLODE_OK;
}
