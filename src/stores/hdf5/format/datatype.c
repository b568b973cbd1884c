#include "stores/hdf5/format/datatype.h"

#include <stdlib.h>

#include "base/dtype.h"
#include "stores/hdf5/format/global_heap.h"

#define NEWEST_VERSION 5
#define SHORTEST_TYPE 8

typedef struct type_parser {
    cursor c;
    const hdf5_extent *file;
    arena *memory;
    uint32_t depth;
} type_parser;

/* What every datatype starts with. */
typedef struct type_prefix {
    uint32_t version;
    uint32_t bits;
    uint32_t size;
} type_prefix;

static tenlode_status parse_type(type_parser *p, tenlode_type *type, tenlode_error *err);

static tenlode_status damaged_type(const char *cause, tenlode_error *err)
{
    return error_damaged(err, "damaged datatype: %s", cause);
}

static tenlode_type other_type(uint32_t size, const char *note, bool is_odd)
{
    return (tenlode_type){.dtype = TENLODE_OTHER,
                          .size = size,
                          .item_size = size,
                          .items = 1,
                          .is_odd = is_odd,
                          .note = note};
}

static tenlode_status parse_integer(type_parser *p, type_prefix prefix, bool is_bitfield,
                                    tenlode_type *type, tenlode_error *err)
{
    const uint64_t offset = cursor_u16(&p->c);
    const uint64_t precision = cursor_u16(&p->c);
    const uint64_t bits = (uint64_t)prefix.size * 8;
    const tenlode_dtype dtype =
        dtype_of_integer(prefix.size, !is_bitfield && prefix.bits & HDF5_TYPE_SIGNED);

    if (precision == 0 || offset + precision > bits)
        return damaged_type("an integer's bits lie outside it", err);
    if (dtype == TENLODE_NO_DTYPE || precision != bits) {
        *type = other_type(prefix.size, "integer of an odd size or precision", true);
        return TENLODE_OK;
    }
    *type = type_of_number(dtype, prefix.bits & HDF5_TYPE_BIG_ENDIAN);
    type->flavor = is_bitfield ? TENLODE_FLAVOR_BITFIELD : TENLODE_FLAVOR_PLAIN;
    return TENLODE_OK;
}

static tenlode_status parse_float(type_parser *p, type_prefix prefix, tenlode_type *type,
                                  tenlode_error *err)
{
    const uint32_t offset = cursor_u16(&p->c), precision = cursor_u16(&p->c);
    const uint32_t exponent_position = cursor_u8(&p->c), exponent_size = cursor_u8(&p->c);
    const uint32_t mantissa_position = cursor_u8(&p->c), mantissa_size = cursor_u8(&p->c);
    const uint32_t bias = cursor_u32(&p->c);
    const uint32_t sign_position = prefix.bits >> 8 & 0xff, normalisation = prefix.bits >> 4 & 3;
    const uint64_t bits = (uint64_t)prefix.size * 8;

    if (precision == 0 || offset + precision > bits || sign_position >= bits ||
        exponent_size == 0 || exponent_position + exponent_size > bits || mantissa_size == 0 ||
        mantissa_position + mantissa_size > bits || normalisation > HDF5_MANTISSA_TOP_IMPLIED)
        return damaged_type("a float's fields lie outside it", err);

    const bool is_packed = offset == 0 && mantissa_position == 0 &&
                           exponent_position == mantissa_size &&
                           !(prefix.bits & HDF5_TYPE_VAX_ORDER);
    for (tenlode_dtype dtype = TENLODE_F16; is_packed && dtype_is_float(dtype); dtype++) {
        const hdf5_float_layout *known = hdf5_float_layout_of(dtype);
        if (prefix.size == known->size && precision == known->precision &&
            sign_position == known->sign_position && exponent_size == known->exponent_size &&
            mantissa_size == known->mantissa_size && normalisation == known->normalisation &&
            bias == known->exponent_bias) {
            *type = type_of_number(dtype, prefix.bits & HDF5_TYPE_BIG_ENDIAN);
            return TENLODE_OK;
        }
    }
    *type = other_type(prefix.size, "float of an odd format", true);
    return TENLODE_OK;
}

static tenlode_status make_string(tenlode_padding padding, uint32_t charset, uint32_t size,
                                  tenlode_type *type, tenlode_error *err)
{
    if (padding > TENLODE_SPACE_PADDED || charset > HDF5_CHARSET_UTF8)
        return damaged_type("a string has an unknown padding or character set", err);
    *type =
        type_of_string(padding, charset == HDF5_CHARSET_UTF8 ? TENLODE_UTF8 : TENLODE_ASCII, size);
    return TENLODE_OK;
}

static tenlode_status parse_variable(type_parser *p, type_prefix prefix, tenlode_type *type,
                                     tenlode_error *err)
{
    const uint32_t kind = prefix.bits & 15, handle_size = global_heap_handle_size(p->file);

    TRY(parse_type(p, type, err));
    if (kind == HDF5_VARIABLE_SEQUENCE) {
        *type =
            other_type(p->depth > 1 ? prefix.size : handle_size, "variable-length sequence", false);
        return TENLODE_OK;
    }
    /* Like libhdf5, this overlooks a wrong size where no offset depends on it. */
    if (kind != HDF5_VARIABLE_STRING || type->size != 1 ||
        (p->depth > 1 && prefix.size != handle_size))
        return damaged_type("an impossible variable-length string", err);
    return make_string(TENLODE_VARIABLE_LENGTH, prefix.bits >> 8 & 15, handle_size, type, err);
}

/* Makes `type` an array of itself. */
static tenlode_status add_axes(type_parser *p, uint32_t rank, const uint64_t *shape,
                               tenlode_type *type, tenlode_error *err)
{
    uint64_t count = 0, size = 0;

    if (rank + type->rank > TENLODE_MAX_RANK)
        return error_set(err, TENLODE_ERR_LIMIT, "a type has more than %d axes", TENLODE_MAX_RANK);
    if (!checked_count(rank, shape, &count) || !checked_mul(count, type->size, &size) ||
        size == 0 || size > TENLODE_MAX_STRING)
        return damaged_type("an array has an impossible shape", err);
    uint64_t *axes = arena_alloc(p->memory, (rank + type->rank) * sizeof *axes);
    if (!axes)
        return error_memory(err);
    memcpy(axes, shape, rank * sizeof *axes);
    if (type->rank)
        memcpy(axes + rank, type->shape, type->rank * sizeof *axes);
    type->shape = axes;
    type->rank += rank;
    type->items *= (uint32_t)count;
    type->size = (uint32_t)size;
    return TENLODE_OK;
}

static tenlode_status parse_array(type_parser *p, type_prefix prefix, tenlode_type *type,
                                  tenlode_error *err)
{
    const uint32_t rank = cursor_u8(&p->c);
    uint64_t shape[TENLODE_MAX_RANK];

    if (rank == 0 || rank > TENLODE_MAX_RANK)
        return damaged_type("an array has an impossible rank", err);
    cursor_skip(&p->c, prefix.version < 3 ? 3 : 0);
    for (uint32_t axis = 0; axis < rank; axis++)
        shape[axis] = cursor_u32(&p->c);
    cursor_skip(&p->c, prefix.version < 3 ? 4 * rank : 0);
    TRY(parse_type(p, type, err));
    TRY(add_axes(p, rank, shape, type, err));
    return type->size == prefix.size ? TENLODE_OK
                                     : damaged_type("an array has the wrong size", err);
}

static tenlode_status parse_opaque(type_parser *p, type_prefix prefix, tenlode_type *type,
                                   tenlode_error *err)
{
    const cursor tag = cursor_part(&p->c, prefix.bits & 0xff);
    const char *text = tag.left ? (const char *)tag.next : "";

    *type = type_of_number(TENLODE_U8, false);
    type->flavor = TENLODE_FLAVOR_OPAQUE;
    type->note = arena_text(p->memory, text, strnlen(text, tag.left));
    if (!type->note)
        return error_memory(err);
    return add_axes(p, 1, &(uint64_t){prefix.size}, type, err);
}

static tenlode_status parse_name(type_parser *p, type_prefix prefix, const char **name,
                                 tenlode_error *err)
{
    size_t size = 0;
    const char *text = cursor_string(&p->c, &size);

    cursor_skip(&p->c, prefix.version < 3 ? padding_to_8(size + 1) : 0);
    *name = arena_text(p->memory, text, size);
    return *name ? TENLODE_OK : error_memory(err);
}

static tenlode_status parse_field(type_parser *p, type_prefix prefix, tenlode_field *field,
                                  tenlode_type *type, tenlode_error *err)
{
    uint64_t shape[4];
    uint32_t rank = 0;

    TRY(parse_name(p, prefix, &field->name, err));
    field->offset = (uint32_t)cursor_uint(&p->c, prefix.version < 3 ? 4 : width_for(prefix.size));
    field->type = type;
    if (prefix.version == 1) {
        rank = cursor_u8(&p->c);
        cursor_skip(&p->c, 11);
        for (size_t axis = 0; axis < COUNT_OF(shape); axis++)
            shape[axis] = cursor_u32(&p->c);
    }
    if (rank > COUNT_OF(shape))
        return damaged_type("a field has an impossible rank", err);
    TRY(parse_type(p, type, err));
    return rank ? add_axes(p, rank, shape, type, err) : TENLODE_OK;
}

static int compare_spans(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* Fields come in any order. A copy puts pointers in those of strings, so none may share a byte. */
static tenlode_status check_spans(type_parser *p, const tenlode_field *fields, uint32_t count,
                                  uint32_t record_size, tenlode_error *err)
{
    uint64_t *spans = arena_alloc(p->memory, (count + 1) * sizeof *spans);
    if (!spans)
        return error_memory(err);
    for (uint32_t i = 0; i < count; i++)
        spans[i] = (uint64_t)fields[i].offset << 32 | fields[i].type->size;
    qsort(spans, count, sizeof *spans, compare_spans);
    spans[count] = (uint64_t)record_size << 32;
    for (uint32_t i = 0; i < count; i++)
        if ((spans[i] >> 32) + (uint32_t)spans[i] > spans[i + 1] >> 32)
            return damaged_type("a field lies outside its record, or over another", err);
    return TENLODE_OK;
}

static tenlode_status parse_compound(type_parser *p, type_prefix prefix, tenlode_type *type,
                                     tenlode_error *err)
{
    const uint32_t count = prefix.bits & 0xffff;

    if (count > p->c.left / SHORTEST_TYPE)
        return damaged_type("cut short", err);
    tenlode_field *fields = arena_alloc(p->memory, (count + 1) * sizeof *fields);
    tenlode_type *types = arena_alloc(p->memory, (count + 1) * sizeof *types);
    if (!fields || !types)
        return error_memory(err);
    for (uint32_t i = 0; i < count; i++)
        TRY(parse_field(p, prefix, &fields[i], &types[i], err));
    TRY(check_spans(p, fields, count, prefix.size, err));
    *type = (tenlode_type){.dtype = TENLODE_RECORD,
                           .size = prefix.size,
                           .item_size = prefix.size,
                           .items = 1,
                           .field_count = count,
                           .fields = fields};
    type_recognise_complex(type);
    return TENLODE_OK;
}

static tenlode_status parse_enum(type_parser *p, type_prefix prefix, tenlode_type *type,
                                 tenlode_error *err)
{
    const uint32_t count = prefix.bits & 0xffff;

    TRY(parse_type(p, type, err));
    if (type->size != prefix.size || count > p->c.left)
        return damaged_type("an enum has the wrong size", err);
    tenlode_label *labels = arena_alloc(p->memory, (count + 1) * sizeof *labels);
    if (!labels)
        return error_memory(err);
    for (uint32_t i = 0; i < count; i++)
        TRY(parse_name(p, prefix, &labels[i].name, err));

    cursor values = cursor_part(&p->c, (uint64_t)count * type->size);
    if (type->is_odd)
        return TENLODE_OK;
    if (!dtype_is_integer(type->dtype) || type->rank)
        return damaged_type("an enum is not made of integers", err);
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t bits = cursor_uint(&values, type->size);
        labels[i].bits = type->big_endian ? __builtin_bswap64(bits) >> (64 - 8 * type->size) : bits;
    }
    if (labels_mean_bool(type->dtype, labels, count)) {
        *type = type_of_number(TENLODE_BOOL, false);
        return TENLODE_OK;
    }
    type->flavor = TENLODE_FLAVOR_ENUM;
    type->label_count = count;
    type->labels = labels;
    return TENLODE_OK;
}

static tenlode_status parse_complex(type_parser *p, type_prefix prefix, tenlode_type *type,
                                    tenlode_error *err)
{
    enum { FORM_BITS = 7, TWO_EQUAL_RECTANGULAR_PARTS = 1 };
    const bool is_plain = (prefix.bits & FORM_BITS) == TWO_EQUAL_RECTANGULAR_PARTS;
    tenlode_type part;

    TRY(parse_type(p, &part, err));
    if (part.rank || 2 * part.size != prefix.size)
        return damaged_type("a complex number has the wrong size", err);
    if (!is_plain || (part.dtype != TENLODE_F32 && part.dtype != TENLODE_F64)) {
        *type = other_type(prefix.size, "complex number of an odd format",
                           is_plain && part.size <= sizeof(double));
        return TENLODE_OK;
    }
    *type = type_of_number(part.dtype == TENLODE_F32 ? TENLODE_C64 : TENLODE_C128, part.big_endian);
    type->flavor = TENLODE_FLAVOR_NATIVE_COMPLEX;
    return TENLODE_OK;
}

static const char *reference_note(type_prefix prefix)
{
    static const char *const notes[] = {"object reference", "region reference"};
    const uint32_t kind = prefix.bits & 15;
    return kind < COUNT_OF(notes) ? notes[kind] : "reference";
}

static tenlode_status parse_class(type_parser *p, unsigned class, type_prefix prefix,
                                  tenlode_type *type, tenlode_error *err)
{
    switch (class) {
    case HDF5_CLASS_INTEGER:
    case HDF5_CLASS_BITFIELD:
        return parse_integer(p, prefix, class == HDF5_CLASS_BITFIELD, type, err);
    case HDF5_CLASS_FLOAT:
        return parse_float(p, prefix, type, err);
    case HDF5_CLASS_TIME:
        cursor_skip(&p->c, 2);
        *type = other_type(prefix.size, "time", false);
        return TENLODE_OK;
    case HDF5_CLASS_STRING:
        return make_string(TENLODE_NULL_TERMINATED + (prefix.bits & 15), prefix.bits >> 4 & 15,
                           prefix.size, type, err);
    case HDF5_CLASS_OPAQUE:
        return parse_opaque(p, prefix, type, err);
    case HDF5_CLASS_COMPOUND:
        return parse_compound(p, prefix, type, err);
    case HDF5_CLASS_REFERENCE:
        *type = other_type(prefix.size, reference_note(prefix), false);
        return TENLODE_OK;
    case HDF5_CLASS_ENUM:
        return parse_enum(p, prefix, type, err);
    case HDF5_CLASS_VARIABLE:
        return parse_variable(p, prefix, type, err);
    case HDF5_CLASS_ARRAY:
        return parse_array(p, prefix, type, err);
    case HDF5_CLASS_COMPLEX:
        return parse_complex(p, prefix, type, err);
    default:
        return damaged_type("unknown class", err);
    }
}

static tenlode_status parse_type(type_parser *p, tenlode_type *type, tenlode_error *err)
{
    const uint32_t first = cursor_u32(&p->c);
    const type_prefix prefix = {first >> 4 & 15, first >> 8, cursor_u32(&p->c)};

    if (p->c.overrun)
        return damaged_type("cut short", err);
    if (prefix.version == 0 || prefix.version > NEWEST_VERSION)
        return damaged_type("unknown version", err);
    if (prefix.size == 0)
        return damaged_type("a size of 0", err);
    if (prefix.size > TENLODE_MAX_STRING)
        return error_set(err, TENLODE_ERR_LIMIT, "an element of %" PRIu32 " bytes is too large",
                         prefix.size);
    if (p->depth > TENLODE_MAX_TYPE_DEPTH)
        return error_set(err, TENLODE_ERR_LIMIT, "types are nested more than %d deep",
                         TENLODE_MAX_TYPE_DEPTH);
    p->depth++;
    TRY(parse_class(p, first & 15, prefix, type, err));
    p->depth--;
    return p->c.overrun ? damaged_type("cut short", err) : TENLODE_OK;
}

tenlode_status datatype_decode(cursor message, const hdf5_extent *file, arena *memory,
                               const tenlode_type **out, tenlode_error *err)
{
    type_parser parser = {message, file, memory, 0};
    tenlode_type *type = arena_alloc(memory, sizeof *type);

    if (!type)
        return error_memory(err);
    TRY(parse_type(&parser, type, err));
    *out = type;
    return TENLODE_OK;
}
