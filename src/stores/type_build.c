/* From a spec to a type: its checks, and the view that a dtype gives of it. */
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "base/checked.h"
#include "base/dtype.h"
#include "base/error.h"
#include "base/host.h"
#include "stores/type.h"

#define impossible(err, ...) error_set(err, TENLODE_ERR_ARGUMENT, __VA_ARGS__)

static tenlode_type sized(tenlode_class type_class, tenlode_dtype dtype, uint32_t size)
{
    return (tenlode_type){
        .type_class = type_class, .dtype = dtype, .size = size, .item_size = size, .items = 1};
}

static bool is_big_endian(const tenlode_type_spec *spec)
{
    return spec->byte_order ? spec->byte_order == TENLODE_BIG_ENDIAN : HOST_IS_BIG_ENDIAN;
}

static tenlode_status check_size(uint64_t size, tenlode_error *err)
{
    if (size > TENLODE_MAX_STRING)
        return error_set(err, TENLODE_ERR_LIMIT, "an element of %" PRIu64 " bytes is too large",
                         size);
    return size ? TENLODE_OK : impossible(err, "a size of 0");
}

/* A run of bits within the first `total`. The limits are those of HDF5's fields. */
static bool bits_fit(uint64_t position, uint64_t size, uint64_t most, uint64_t total)
{
    return size > 0 && position <= most && size <= most && position + size <= total;
}

static tenlode_status check_bits(const tenlode_bits *bits, uint32_t size, bool is_float,
                                 tenlode_error *err)
{
    const uint64_t total = (uint64_t)size * 8;
    const bool fits = bits_fit(bits->offset, bits->precision, UINT16_MAX, total);
    if (!is_float)
        return fits && bits->padding <= 3 ? TENLODE_OK
                                          : impossible(err, "an integer's bits lie outside it");
    if (!fits || !bits_fit(bits->sign_position, 1, UINT8_MAX, total) ||
        !bits_fit(bits->exponent_position, bits->exponent_size, UINT8_MAX, total) ||
        !bits_fit(bits->mantissa_position, bits->mantissa_size, UINT8_MAX, total) ||
        bits->normalisation > MANTISSA_TOP_IMPLIED || bits->padding > 7 ||
        (bits->is_vax_order && size % 2))
        return impossible(err, "a float's fields lie outside it");
    return TENLODE_OK;
}

static tenlode_status build_by_bits(const tenlode_type_spec *spec, bool is_float, arena *memory,
                                    tenlode_type *type, tenlode_error *err)
{
    tenlode_bits bits = *spec->bits;
    if (is_float) {
        bits.is_signed = 0;
        bits.is_vax_order = bits.is_vax_order != 0;
    } else {
        bits = (tenlode_bits){.offset = bits.offset,
                              .precision = bits.precision,
                              .is_signed = bits.is_signed != 0,
                              .padding = bits.padding};
    }
    TRY(check_size(spec->size, err));
    TRY(check_bits(&bits, spec->size, is_float, err));

    const tenlode_dtype exact = dtype_with_bits(&bits, spec->size);
    if (exact) {
        *type = type_of_number(exact, is_big_endian(spec));
        return TENLODE_OK;
    }
    *type = sized(0, dtype_for_odd(&bits, spec->size), spec->size);
    type->big_endian = is_big_endian(spec) || bits.is_vax_order;
    type->is_odd = true;
    if (type->dtype == TENLODE_OTHER)
        type->note = !is_float             ? "integer of more than 64 bits"
                     : bits.precision <= 8 ? "float of 8 bits or fewer with no infinity"
                                           : "float of an odd format";
    type->bits = arena_copy(memory, &bits, sizeof bits);
    return type->bits ? TENLODE_OK : error_memory(err);
}

/* "M8" or "m8", and then a unit in brackets or nothing. */
static bool is_time_unit(const char *unit)
{
    static const char *const names[] = {"Y]",  "M]",  "W]",  "D]",  "h]",  "m]", "s]",
                                        "ms]", "us]", "ns]", "ps]", "fs]", "as]"};
    if ((unit[0] != 'M' && unit[0] != 'm') || unit[1] != '8' || (unit[2] && unit[2] != '['))
        return false;
    if (!unit[2])
        return true;
    const size_t digits = strspn(unit + 3, "0123456789");
    for (size_t i = 0; digits <= 10 && i < COUNT_OF(names); i++)
        if (strcmp(unit + 3 + digits, names[i]) == 0)
            return true;
    return false;
}

static tenlode_status build_number(const tenlode_type_spec *spec, arena *memory, tenlode_type *type,
                                   tenlode_error *err)
{
    const tenlode_class type_class = spec->type_class;
    const bool is_float = type_class == TENLODE_CLASS_FLOAT;
    const tenlode_dtype dtype =
        !spec->dtype && type_class == TENLODE_CLASS_TIME ? TENLODE_I64 : spec->dtype;

    if (spec->bits)
        TRY(build_by_bits(spec, is_float, memory, type, err));
    else if (is_float ? dtype_is_float(dtype) : dtype_is_integer(dtype))
        *type = type_of_number(dtype, is_big_endian(spec));
    else
        return impossible(err, "that class cannot have the dtype %s", tenlode_dtype_name(dtype));
    type->type_class = type_class;

    const bool is_signed = type->bits ? type->bits->is_signed : dtype_is_signed(type->dtype);
    if (type_class == TENLODE_CLASS_BITFIELD) {
        type->flavor = TENLODE_FLAVOR_BITFIELD;
        return is_signed ? impossible(err, "a bitfield is unsigned") : TENLODE_OK;
    }
    if (type_class != TENLODE_CLASS_TIME)
        return TENLODE_OK;
    type->flavor = TENLODE_FLAVOR_TIME;
    type->unit = spec->unit;
    if (!is_signed || (type->bits && (type->bits->offset || type->bits->padding)))
        return impossible(err, "a time is a signed integer");
    if (spec->unit && (type->dtype != TENLODE_I64 || type->is_odd || !is_time_unit(spec->unit)))
        return impossible(err, "a time with a unit is an int64, and the unit is like \"M8[ns]\"");
    return TENLODE_OK;
}

static tenlode_status build_string(const tenlode_type_spec *spec, tenlode_type *type,
                                   tenlode_error *err)
{
    const bool is_variable = spec->padding == TENLODE_VARIABLE_LENGTH;
    if ((unsigned)spec->padding > TENLODE_SPACE_PADDED || (unsigned)spec->charset > TENLODE_ASCII ||
        (unsigned)spec->terminator > TENLODE_SPACE_PADDED)
        return impossible(err, "a string has an unknown padding or character set");
    *type = type_of_string(spec->padding, spec->charset,
                           is_variable && !spec->size ? VARIABLE_HANDLE_SIZE : spec->size);
    if (is_variable && spec->terminator)
        type->terminator = spec->terminator;
    return check_size(type->size, err);
}

static tenlode_status build_opaque(const tenlode_type_spec *spec, arena *memory, tenlode_type *type,
                                   tenlode_error *err)
{
    static const char numpy[] = "NUMPY:";
    const char *tag = spec->tag ? spec->tag : "";
    const char *order = strncmp(tag, numpy, strlen(numpy)) == 0 ? tag + strlen(numpy) : "";

    /* This is how h5py stores NumPy's dates and durations. */
    if (spec->size == 8 && (*order == '<' || *order == '>') && is_time_unit(order + 1)) {
        *type = type_of_number(TENLODE_I64, *order == '>');
        type->type_class = TENLODE_CLASS_TIME;
        type->flavor = TENLODE_FLAVOR_TIME;
        type->unit = order + 1;
        return TENLODE_OK;
    }
    TRY(check_size(spec->size, err));
    *type = sized(TENLODE_CLASS_OPAQUE, TENLODE_U8, 1);
    type->flavor = TENLODE_FLAVOR_OPAQUE;
    type->size = type->items = spec->size;
    type->rank = 1;
    type->tag = tag;
    type->shape = arena_copy(memory, &(uint64_t){spec->size}, sizeof(uint64_t));
    return type->shape ? TENLODE_OK : error_memory(err);
}

static tenlode_status base_or_dtype(const tenlode_type_spec *spec, tenlode_dtype dtype,
                                    arena *memory, const tenlode_type **base, tenlode_error *err)
{
    *base = spec->base;
    if (*base)
        return TENLODE_OK;
    return type_build(&(tenlode_type_spec){.dtype = dtype, .byte_order = spec->byte_order}, memory,
                      base, err);
}

/* FALSE = 0 and TRUE = 1, in any letter case and order. */
static bool are_truth_labels(const tenlode_label *labels, uint32_t count)
{
    if (count != 2)
        return false;
    const tenlode_label *no = &labels[labels[0].bits != 0];
    const tenlode_label *yes = &labels[labels[0].bits == 0];
    return no->bits == 0 && yes->bits == 1 && ascii_equal(no->name, "false") &&
           ascii_equal(yes->name, "true");
}

static tenlode_status build_enum(const tenlode_type_spec *spec, arena *memory, tenlode_type *type,
                                 tenlode_error *err)
{
    const tenlode_type *base = NULL;
    TRY(base_or_dtype(spec, spec->dtype, memory, &base, err));
    if (base->type_class != TENLODE_CLASS_INTEGER && base->type_class != TENLODE_CLASS_BITFIELD)
        return impossible(err, "an enum is not made of integers");
    for (uint32_t i = 0; i < spec->count; i++)
        if (base->size < 8 && spec->labels[i].bits >> 8 * base->size)
            return impossible(err, "the label '%s' has more bits than its integer",
                              spec->labels[i].name);
    *type = *base;
    type->type_class = TENLODE_CLASS_ENUM;
    type->flavor = TENLODE_FLAVOR_ENUM;
    type->base = base;
    type->labels = spec->labels;
    type->label_count = spec->count;
    if (base->size == 1 && !base->is_odd && are_truth_labels(spec->labels, spec->count)) {
        type->dtype = TENLODE_BOOL;
        type->flavor = TENLODE_FLAVOR_PLAIN;
        type->big_endian = false;
    }
    return TENLODE_OK;
}

static tenlode_type complex_of(const tenlode_type *part)
{
    const tenlode_dtype dtype = part->is_odd                 ? TENLODE_OTHER
                                : part->dtype == TENLODE_F32 ? TENLODE_C64
                                : part->dtype == TENLODE_F64 ? TENLODE_C128
                                                             : TENLODE_OTHER;
    tenlode_type type = sized(TENLODE_CLASS_COMPLEX, dtype, 2 * part->size);
    type.big_endian = part->big_endian;
    type.base = part;
    type.note = dtype == TENLODE_OTHER ? "complex number of neither float32 nor float64" : NULL;
    return type;
}

static bool are_named(const tenlode_field *fields, const char *first, const char *second)
{
    return ascii_equal(fields[0].name, first) && ascii_equal(fields[1].name, second);
}

/* Two packed floats named r and i, or real and imag, in any letter case. */
static bool is_complex_pair(const tenlode_field *fields, uint32_t count, uint64_t size)
{
    if (count != 2)
        return false;
    const tenlode_type *real = fields[0].type;
    return real->type_class == TENLODE_CLASS_FLOAT && complex_of(real).dtype != TENLODE_OTHER &&
           tenlode_types_equal(real, fields[1].type) && fields[0].offset == 0 &&
           fields[1].offset == real->size && size == 2 * (uint64_t)real->size &&
           (are_named(fields, "r", "i") || are_named(fields, "real", "imag"));
}

static int compare_spans(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* Fields come in any order. A copy puts pointers in those of strings, so none may share a byte. */
static tenlode_status check_spans(const tenlode_field *fields, uint32_t count, uint32_t record_size,
                                  tenlode_error *err)
{
    uint64_t *spans = malloc(((size_t)count + 1) * sizeof *spans);
    if (!spans)
        return error_memory(err);
    for (uint32_t i = 0; i < count; i++)
        spans[i] = (uint64_t)fields[i].offset << 32 | fields[i].type->size;
    qsort(spans, count, sizeof *spans, compare_spans);
    spans[count] = (uint64_t)record_size << 32;
    bool fits = true;
    for (uint32_t i = 0; i < count; i++)
        fits &= (spans[i] >> 32) + (uint32_t)spans[i] <= spans[i + 1] >> 32;
    free(spans);
    return fits ? TENLODE_OK : impossible(err, "a field lies outside its record, or over another");
}

static tenlode_status build_record(const tenlode_field *fields, uint32_t count, uint64_t size,
                                   arena *memory, tenlode_type *type, tenlode_error *err)
{
    if (size == 0) {
        tenlode_field *packed = arena_copy(memory, fields, count * sizeof *fields);
        if (!packed)
            return error_memory(err);
        for (uint32_t i = 0; i < count; size += packed[i++].type->size)
            packed[i].offset = (uint32_t)size;
        fields = packed;
    }
    TRY(check_size(size, err));
    TRY(check_spans(fields, count, (uint32_t)size, err));
    if (!is_complex_pair(fields, count, size)) {
        *type = sized(TENLODE_CLASS_RECORD, TENLODE_RECORD, (uint32_t)size);
        type->fields = fields;
        type->field_count = count;
        return TENLODE_OK;
    }
    const char *const names[] = {fields[0].name, fields[1].name};
    *type = complex_of(fields[0].type);
    type->part_names = arena_copy(memory, (const void *)names, sizeof names);
    return type->part_names ? TENLODE_OK : error_memory(err);
}

static tenlode_status build_complex(const tenlode_type_spec *spec, arena *memory,
                                    tenlode_type *type, tenlode_error *err)
{
    const tenlode_type *part = NULL;
    TRY(base_or_dtype(spec, dtype_part(spec->dtype), memory, &part, err));
    if (part->type_class != TENLODE_CLASS_FLOAT)
        return impossible(err, "a complex number is not made of floats");
    if (spec->flavor == TENLODE_FLAVOR_NATIVE_COMPLEX) {
        TRY(check_size(2 * (uint64_t)part->size, err));
        *type = complex_of(part);
        type->flavor = TENLODE_FLAVOR_NATIVE_COMPLEX;
        return TENLODE_OK;
    }
    const tenlode_field parts[] = {{spec->part_names ? spec->part_names[0] : "r", 0, part},
                                   {spec->part_names ? spec->part_names[1] : "i", 0, part}};
    return build_record(parts, 2, 0, memory, type, err);
}

static tenlode_status build_array(const tenlode_type_spec *spec, arena *memory, tenlode_type *type,
                                  tenlode_error *err)
{
    const tenlode_type *base = NULL;
    const uint32_t rank = spec->count;
    uint64_t count = 0, size = 0;

    TRY(base_or_dtype(spec, spec->dtype, memory, &base, err));
    if (rank > TENLODE_MAX_RANK - base->rank)
        return error_set(err, TENLODE_ERR_LIMIT, "a type has more than %d axes", TENLODE_MAX_RANK);
    if (rank == 0 || !checked_count(rank, spec->shape, &count) ||
        !checked_mul(count, base->size, &size) || size == 0 || size > TENLODE_MAX_STRING)
        return impossible(err, "an array has an impossible shape");
    uint64_t *axes = arena_alloc(memory, (rank + base->rank) * sizeof *axes);
    if (!axes)
        return error_memory(err);
    for (uint32_t axis = 0; axis < rank + base->rank; axis++)
        axes[axis] = axis < rank ? spec->shape[axis] : base->shape[axis - rank];
    *type = *base;
    type->type_class = TENLODE_CLASS_ARRAY;
    type->base = base;
    type->shape = axes;
    type->rank += rank;
    type->items *= (uint32_t)count;
    type->size = (uint32_t)size;
    return TENLODE_OK;
}

static tenlode_status build_sequence(const tenlode_type_spec *spec, arena *memory,
                                     tenlode_type *type, tenlode_error *err)
{
    *type = sized(TENLODE_CLASS_SEQUENCE, TENLODE_OTHER,
                  spec->size ? spec->size : VARIABLE_HANDLE_SIZE);
    type->note = "variable-length sequence";
    return base_or_dtype(spec, spec->dtype, memory, &type->base, err);
}

static tenlode_status build_reference(const tenlode_type_spec *spec, tenlode_type *type,
                                      tenlode_error *err)
{
    static const char *const notes[] = {"reference", "object reference", "region reference",
                                        "reference"};
    const handle_sizes usual = HANDLES_FOR_WRITING;
    const uint32_t sizes[] = {sizeof(tenlode_reference), usual.object, usual.region, usual.any};
    const tenlode_reference_form form = spec->reference_form;

    if ((unsigned)form >= COUNT_OF(sizes))
        return impossible(err, "a reference has an unknown form");
    *type = sized(TENLODE_CLASS_REFERENCE, TENLODE_OTHER, spec->size ? spec->size : sizes[form]);
    type->reference_form = form;
    type->note = notes[form];
    return TENLODE_OK;
}

static tenlode_status build(const tenlode_type_spec *spec, arena *memory, tenlode_type *type,
                            tenlode_error *err)
{
    switch (spec->type_class) {
    case TENLODE_CLASS_INTEGER:
    case TENLODE_CLASS_FLOAT:
    case TENLODE_CLASS_BITFIELD:
    case TENLODE_CLASS_TIME:
        return build_number(spec, memory, type, err);
    case TENLODE_CLASS_COMPLEX:
        return build_complex(spec, memory, type, err);
    case TENLODE_CLASS_STRING:
        return build_string(spec, type, err);
    case TENLODE_CLASS_OPAQUE:
        return build_opaque(spec, memory, type, err);
    case TENLODE_CLASS_ENUM:
        if (spec->base || spec->dtype != TENLODE_BOOL)
            return build_enum(spec, memory, type, err);
        *type = type_of_number(TENLODE_BOOL, false);
        return TENLODE_OK;
    case TENLODE_CLASS_RECORD:
        return build_record(spec->fields, spec->count, spec->size, memory, type, err);
    case TENLODE_CLASS_ARRAY:
        return build_array(spec, memory, type, err);
    case TENLODE_CLASS_SEQUENCE:
        return build_sequence(spec, memory, type, err);
    case TENLODE_CLASS_REFERENCE:
        return build_reference(spec, type, err);
    default:
        return impossible(err, "a type needs a class, or a dtype that implies one");
    }
}

static tenlode_class class_of(tenlode_dtype dtype)
{
    return dtype_is_number(dtype)    ? type_of_number(dtype, false).type_class
           : dtype == TENLODE_STRING ? TENLODE_CLASS_STRING
           : dtype == TENLODE_RECORD ? TENLODE_CLASS_RECORD
                                     : (tenlode_class)0;
}

tenlode_status type_build(const tenlode_type_spec *spec, arena *memory, const tenlode_type **out,
                          tenlode_error *err)
{
    tenlode_type_spec settled = *spec;
    tenlode_type *type = arena_alloc(memory, sizeof *type);

    if (!type)
        return error_memory(err);
    if (!settled.type_class)
        settled.type_class = class_of(spec->dtype);
    TRY(build(&settled, memory, type, err));
    *out = type;
    return TENLODE_OK;
}
