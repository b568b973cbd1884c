#include "stores/hdf5/format/datatype.h"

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

/* A spec, and room for what it points to. */
typedef struct draft {
    tenlode_type_spec spec;
    tenlode_bits bits;
    uint64_t shape[TENLODE_MAX_RANK];
} draft;

static tenlode_status parse_type(type_parser *p, const tenlode_type **type, tenlode_error *err);

static tenlode_status damaged_type(const char *cause, tenlode_error *err)
{
    return error_damaged(err, "damaged datatype: %s", cause);
}

static tenlode_status build(type_parser *p, const tenlode_type_spec *spec, const tenlode_type **out,
                            tenlode_error *err)
{
    if (p->c.overrun)
        return damaged_type("cut short", err);
    tenlode_error why;
    const tenlode_status status = type_build(spec, p->memory, out, &why);
    return status == TENLODE_ERR_ARGUMENT ? damaged_type(why.message, err)
                                          : error_deliver(err, status, &why);
}

static void start_number(type_prefix prefix, tenlode_class type_class, draft *d)
{
    d->spec.type_class = type_class;
    d->spec.byte_order =
        prefix.bits & HDF5_TYPE_BIG_ENDIAN ? TENLODE_BIG_ENDIAN : TENLODE_LITTLE_ENDIAN;
    d->spec.bits = &d->bits;
    d->bits = (tenlode_bits){0};
}

static void parse_integer(type_parser *p, type_prefix prefix, tenlode_class type_class, draft *d)
{
    const bool is_time = type_class == TENLODE_CLASS_TIME;

    start_number(prefix, type_class, d);
    d->bits.offset = is_time ? 0 : cursor_u16(&p->c);
    d->bits.precision = cursor_u16(&p->c);
    d->bits.padding = is_time ? 0 : prefix.bits >> 1 & 3;
    d->bits.is_signed =
        is_time || (type_class == TENLODE_CLASS_INTEGER && prefix.bits & HDF5_TYPE_SIGNED);
}

static void parse_float(type_parser *p, type_prefix prefix, draft *d)
{
    tenlode_bits *bits = &d->bits;

    start_number(prefix, TENLODE_CLASS_FLOAT, d);
    bits->offset = cursor_u16(&p->c);
    bits->precision = cursor_u16(&p->c);
    bits->exponent_position = cursor_u8(&p->c);
    bits->exponent_size = cursor_u8(&p->c);
    bits->mantissa_position = cursor_u8(&p->c);
    bits->mantissa_size = cursor_u8(&p->c);
    bits->exponent_bias = cursor_u32(&p->c);
    bits->sign_position = prefix.bits >> 8 & 0xff;
    bits->normalisation = prefix.bits >> 4 & 3;
    bits->padding = prefix.bits >> 1 & 7;
    bits->is_vax_order = (prefix.bits & HDF5_TYPE_VAX_ORDER) != 0;
}

static tenlode_status start_string(uint32_t charset, draft *d, tenlode_error *err)
{
    d->spec.type_class = TENLODE_CLASS_STRING;
    d->spec.charset = charset == HDF5_CHARSET_UTF8 ? TENLODE_UTF8 : TENLODE_ASCII;
    return charset > HDF5_CHARSET_UTF8
               ? damaged_type("a string has an unknown padding or character set", err)
               : TENLODE_OK;
}

/* Like libhdf5, this overlooks a wrong size where no offset depends on it. */
static tenlode_status size_handle(const type_parser *p, uint32_t size, draft *d, tenlode_error *err)
{
    if (p->depth > 1 && d->spec.size != size)
        return damaged_type("a string, sequence or reference has the wrong size", err);
    d->spec.size = size;
    return TENLODE_OK;
}

static tenlode_status parse_variable(type_parser *p, type_prefix prefix, draft *d,
                                     tenlode_error *err)
{
    const uint32_t kind = prefix.bits & 15, padding = prefix.bits >> 4 & 15;

    TRY(parse_type(p, &d->spec.base, err));
    if (p->file)
        TRY(size_handle(p, global_heap_handle_size(p->file), d, err));
    if (kind == HDF5_VARIABLE_SEQUENCE) {
        d->spec.type_class = TENLODE_CLASS_SEQUENCE;
        return TENLODE_OK;
    }
    if (kind != HDF5_VARIABLE_STRING || d->spec.base->size != 1)
        return damaged_type("an impossible variable-length string", err);
    d->spec.terminator = TENLODE_NULL_TERMINATED + (padding <= HDF5_PAD_SPACES ? padding : 0);
    return start_string(prefix.bits >> 8 & 15, d, err);
}

static handle_sizes handle_sizes_in(const hdf5_extent *file)
{
    /* The two old forms keep their size in a file with shorter addresses. */
    const uint32_t address = (uint32_t)max_u64(file->offset_size, 8);
    const uint32_t variable = global_heap_handle_size(file);
    return (handle_sizes){variable, variable, address, address + 4, 2 + variable};
}

const tenlode_type *datatype_for_file(const tenlode_type *type, const hdf5_extent *file,
                                      arena *memory)
{
    const handle_sizes sizes = handle_sizes_in(file);
    return type_resize_handles(type, &sizes, memory);
}

static tenlode_status parse_reference(type_parser *p, type_prefix prefix, draft *d,
                                      tenlode_error *err)
{
    const uint32_t kind = prefix.bits & 15;

    if (kind > HDF5_REFERENCE_TO_ATTR)
        return damaged_type("a reference has an unknown form", err);
    d->spec.type_class = TENLODE_CLASS_REFERENCE;
    d->spec.reference_form = kind == HDF5_REFERENCE_OLD_OBJECT   ? TENLODE_REFERENCE_OBJECT
                             : kind == HDF5_REFERENCE_OLD_REGION ? TENLODE_REFERENCE_REGION
                                                                 : TENLODE_REFERENCE_ANY;
    if (!p->file)
        return TENLODE_OK;
    if (d->spec.reference_form == TENLODE_REFERENCE_ANY)
        return size_handle(p, handle_sizes_in(p->file).any, d, err);
    const uint32_t least = p->file->offset_size + (kind == HDF5_REFERENCE_OLD_REGION ? 4 : 0);
    return prefix.size < least ? damaged_type("a reference is too short for an address", err)
                               : TENLODE_OK;
}

static tenlode_status parse_array(type_parser *p, type_prefix prefix, draft *d, tenlode_error *err)
{
    const uint32_t rank = cursor_u8(&p->c);

    if (rank == 0 || rank > TENLODE_MAX_RANK)
        return damaged_type("an array has an impossible rank", err);
    cursor_skip(&p->c, prefix.version < 3 ? 3 : 0);
    for (uint32_t axis = 0; axis < rank; axis++)
        d->shape[axis] = cursor_u32(&p->c);
    cursor_skip(&p->c, prefix.version < 3 ? 4 * rank : 0);
    d->spec.type_class = TENLODE_CLASS_ARRAY;
    d->spec.shape = d->shape;
    d->spec.count = rank;
    return parse_type(p, &d->spec.base, err);
}

static tenlode_status parse_opaque(type_parser *p, type_prefix prefix, draft *d, tenlode_error *err)
{
    const cursor tag = cursor_part(&p->c, prefix.bits & 0xff);
    const char *text = tag.left ? (const char *)tag.next : "";

    d->spec.type_class = TENLODE_CLASS_OPAQUE;
    d->spec.tag = arena_text(p->memory, text, strnlen(text, tag.left));
    return d->spec.tag ? TENLODE_OK : error_memory(err);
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
                                  tenlode_error *err)
{
    uint64_t shape[4];
    tenlode_type_spec array = {.type_class = TENLODE_CLASS_ARRAY, .shape = shape};

    TRY(parse_name(p, prefix, &field->name, err));
    field->offset = (uint32_t)cursor_uint(&p->c, prefix.version < 3 ? 4 : width_for(prefix.size));
    if (prefix.version == 1) {
        array.count = cursor_u8(&p->c);
        cursor_skip(&p->c, 11);
        for (size_t axis = 0; axis < COUNT_OF(shape); axis++)
            shape[axis] = cursor_u32(&p->c);
    }
    if (array.count > COUNT_OF(shape))
        return damaged_type("a field has an impossible rank", err);
    TRY(parse_type(p, &field->type, err));
    array.base = field->type;
    return array.count ? build(p, &array, &field->type, err) : TENLODE_OK;
}

static tenlode_status parse_compound(type_parser *p, type_prefix prefix, draft *d,
                                     tenlode_error *err)
{
    const uint32_t count = prefix.bits & 0xffff;

    if (count > p->c.left / SHORTEST_TYPE)
        return damaged_type("cut short", err);
    tenlode_field *fields = arena_alloc(p->memory, (count + 1) * sizeof *fields);
    if (!fields)
        return error_memory(err);
    for (uint32_t i = 0; i < count; i++)
        TRY(parse_field(p, prefix, &fields[i], err));
    d->spec.type_class = TENLODE_CLASS_RECORD;
    d->spec.fields = fields;
    d->spec.count = count;
    return TENLODE_OK;
}

static tenlode_status parse_label_bits(type_parser *p, const tenlode_type *base, uint64_t *bits,
                                       tenlode_error *err)
{
    const uint8_t *bytes = cursor_take(&p->c, base->size);

    for (uint32_t i = 0; bytes && i < base->size; i++) {
        const uint64_t byte = bytes[base->big_endian ? base->size - 1 - i : i];
        if (i < 8)
            *bits |= byte << 8 * i;
        else if (byte)
            return error_set(err, TENLODE_ERR_UNSUPPORTED, "an enum's label has more than 64 bits");
    }
    return TENLODE_OK;
}

static tenlode_status parse_enum(type_parser *p, type_prefix prefix, draft *d, tenlode_error *err)
{
    const uint32_t count = prefix.bits & 0xffff;

    TRY(parse_type(p, &d->spec.base, err));
    if (d->spec.base->size != prefix.size || count > p->c.left)
        return damaged_type("an enum has the wrong size", err);
    tenlode_label *labels = arena_alloc(p->memory, (count + 1) * sizeof *labels);
    if (!labels)
        return error_memory(err);
    for (uint32_t i = 0; i < count; i++)
        TRY(parse_name(p, prefix, &labels[i].name, err));
    for (uint32_t i = 0; i < count; i++)
        TRY(parse_label_bits(p, d->spec.base, &labels[i].bits, err));
    d->spec.type_class = TENLODE_CLASS_ENUM;
    d->spec.labels = labels;
    d->spec.count = count;
    return TENLODE_OK;
}

static tenlode_status parse_complex(type_parser *p, type_prefix prefix, draft *d,
                                    tenlode_error *err)
{
    TRY(parse_type(p, &d->spec.base, err));
    if (2 * d->spec.base->size != prefix.size)
        return damaged_type("a complex number has the wrong size", err);
    if ((prefix.bits & HDF5_COMPLEX_FORM) != HDF5_COMPLEX_RECTANGULAR)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "a complex number that is not a real and an imaginary part");
    d->spec.type_class = TENLODE_CLASS_COMPLEX;
    d->spec.flavor = TENLODE_FLAVOR_NATIVE_COMPLEX;
    return TENLODE_OK;
}

static tenlode_status parse_class(type_parser *p, unsigned class, type_prefix prefix, draft *d,
                                  tenlode_error *err)
{
    switch (class) {
    case HDF5_CLASS_INTEGER:
        parse_integer(p, prefix, TENLODE_CLASS_INTEGER, d);
        return TENLODE_OK;
    case HDF5_CLASS_BITFIELD:
        parse_integer(p, prefix, TENLODE_CLASS_BITFIELD, d);
        return TENLODE_OK;
    case HDF5_CLASS_TIME:
        parse_integer(p, prefix, TENLODE_CLASS_TIME, d);
        return TENLODE_OK;
    case HDF5_CLASS_FLOAT:
        parse_float(p, prefix, d);
        return TENLODE_OK;
    case HDF5_CLASS_STRING:
        d->spec.padding = TENLODE_NULL_TERMINATED + (prefix.bits & 15);
        return start_string(prefix.bits >> 4 & 15, d, err);
    case HDF5_CLASS_OPAQUE:
        return parse_opaque(p, prefix, d, err);
    case HDF5_CLASS_COMPOUND:
        return parse_compound(p, prefix, d, err);
    case HDF5_CLASS_REFERENCE:
        return parse_reference(p, prefix, d, err);
    case HDF5_CLASS_ENUM:
        return parse_enum(p, prefix, d, err);
    case HDF5_CLASS_VARIABLE:
        return parse_variable(p, prefix, d, err);
    case HDF5_CLASS_ARRAY:
        return parse_array(p, prefix, d, err);
    case HDF5_CLASS_COMPLEX:
        return parse_complex(p, prefix, d, err);
    default:
        return damaged_type("unknown class", err);
    }
}

static tenlode_status parse_type(type_parser *p, const tenlode_type **type, tenlode_error *err)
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
    draft d;
    d.spec = (tenlode_type_spec){.size = prefix.size};
    p->depth++;
    TRY(parse_class(p, first & 15, prefix, &d, err));
    p->depth--;
    TRY(build(p, &d.spec, type, err));
    return (*type)->size == d.spec.size ? TENLODE_OK
                                        : damaged_type("an array has the wrong size", err);
}

tenlode_status datatype_decode(cursor message, const hdf5_extent *file, arena *memory,
                               const tenlode_type **out, tenlode_error *err)
{
    return parse_type(&(type_parser){message, file, memory, 0}, out, err);
}
