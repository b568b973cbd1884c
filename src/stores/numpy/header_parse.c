#include <stdlib.h>

#include "base/bytes.h"
#include "base/checked.h"
#include "base/dtype.h"
#include "base/error.h"
#include "stores/numpy/header.h"
#include "stores/numpy/literal.h"

#define damaged(err, ...) error_set(err, TENLODE_ERR_CORRUPT, "damaged NumPy header: " __VA_ARGS__)

typedef struct type_builder {
    arena *memory;
    bool has_unicode;
} type_builder;

static size_t text_start(const uint8_t *prefix)
{
    return prefix[NPY_MAGIC_SIZE] == 1 ? 10 : 12;
}

tenlode_status npy_header_size(const uint8_t prefix[NPY_PREFIX_SIZE], uint64_t file_size,
                               size_t *size, tenlode_error *err)
{
    const uint8_t major = prefix[NPY_MAGIC_SIZE];
    const uint8_t minor = prefix[NPY_MAGIC_SIZE + 1];

    if (memcmp(prefix, NPY_MAGIC, NPY_MAGIC_SIZE) != 0)
        return error_set(err, TENLODE_ERR_FORMAT, "not a .npy file");
    if (file_size < NPY_PREFIX_SIZE)
        return error_set(err, TENLODE_ERR_CORRUPT, "cut short in the NumPy header");
    if (major < 1 || major > 3 || minor != 0)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "version %u.%u of the .npy format", major,
                         minor);
    const uint64_t whole = text_start(prefix) + load_le(prefix + 8, major == 1 ? 2 : 4);
    if (whole > file_size)
        return error_set(err, TENLODE_ERR_CORRUPT, "cut short in the NumPy header");
    if (whole < NPY_PREFIX_SIZE)
        return damaged(err, "it is empty");
    if (whole > TENLODE_MAX_NPY_HEADER)
        return error_set(err, TENLODE_ERR_LIMIT,
                         "the NumPy header has %" PRIu64 " bytes; the limit is %" PRIu64, whole,
                         TENLODE_MAX_NPY_HEADER);
    *size = (size_t)whole;
    return TENLODE_OK;
}

static tenlode_status check_element_size(uint64_t size, tenlode_error *err)
{
    if (size > TENLODE_MAX_STRING)
        return error_set(err, TENLODE_ERR_LIMIT, "one element has more than %" PRIu64 " bytes",
                         TENLODE_MAX_STRING);
    return TENLODE_OK;
}

static tenlode_status parse_shape(const literal *tuple, uint64_t *shape, uint32_t *rank,
                                  tenlode_error *err)
{
    if (tuple->kind != LITERAL_TUPLE)
        return damaged(err, "a shape is not a tuple");
    *rank = 0;
    for (const literal *extent = tuple->first; extent; extent = extent->next) {
        if (extent->kind != LITERAL_NUMBER)
            return damaged(err, "a shape holds something that is not a number");
        if (*rank == TENLODE_MAX_RANK)
            return error_set(err, TENLODE_ERR_LIMIT, "more than %d axes", TENLODE_MAX_RANK);
        shape[(*rank)++] = extent->number;
    }
    return TENLODE_OK;
}

/* Puts `rank` axes before the type's own. Its size may become 0. */
static tenlode_status add_axes(type_builder *b, tenlode_type *type, uint32_t rank,
                               const uint64_t *axes, tenlode_error *err)
{
    uint64_t count = 0;

    if (rank + type->rank > TENLODE_MAX_RANK)
        return error_set(err, TENLODE_ERR_LIMIT, "more than %d axes", TENLODE_MAX_RANK);
    TRY(check_element_size(checked_count(rank, axes, &count) ? count : UINT64_MAX, err));
    TRY(check_element_size(count * type->size, err));
    uint64_t *shape = arena_alloc(b->memory, (rank + type->rank) * sizeof *shape);
    const tenlode_type *base = arena_copy(b->memory, type, sizeof *type);
    if (!shape || !base)
        return error_memory(err);
    for (uint32_t axis = 0; axis < rank + type->rank; axis++)
        shape[axis] = axis < rank ? axes[axis] : type->shape[axis - rank];
    type->type_class = TENLODE_CLASS_ARRAY;
    type->base = base;
    type->shape = shape;
    type->rank += rank;
    type->items *= (uint32_t)count;
    type->size *= (uint32_t)count;
    return TENLODE_OK;
}

static tenlode_dtype number_dtype(char kind, uint64_t size)
{
    static const tenlode_dtype floats[] = {TENLODE_F16, TENLODE_F32, TENLODE_F64,
                                           TENLODE_LONG_DOUBLE};

    if (kind == 'i' || kind == 'u')
        return dtype_of_integer(size, kind == 'i');
    if (kind == 'c')
        return size == 8 ? TENLODE_C64 : size == 16 ? TENLODE_C128 : TENLODE_NO_DTYPE;
    for (size_t i = 0; kind == 'f' && i < COUNT_OF(floats); i++)
        if (tenlode_dtype_size(floats[i]) == size)
            return floats[i];
    return kind == 'b' && size == 1 ? TENLODE_BOOL : TENLODE_NO_DTYPE;
}

/* What cannot be built is still listed, with this note. */
static tenlode_status build(type_builder *b, const tenlode_type_spec *spec, const char *note,
                            tenlode_type *type, tenlode_error *err)
{
    const tenlode_type *built = NULL;
    if (type_build(spec, b->memory, &built, NULL) == TENLODE_ERR_MEMORY)
        return error_memory(err);
    *type = built ? *built : type_of_unknown(spec->size, note);
    return TENLODE_OK;
}

/* A code such as "<f4": a byte order, a kind and a size. */
static tenlode_status parse_code(type_builder *b, const char *code, tenlode_type *type,
                                 tenlode_error *err)
{
    const bool big_endian = code[0] == '>' || (code[0] != '<' && HOST_IS_BIG_ENDIAN);
    const char *kind = code + (code[0] && strchr("<>|=", code[0]));

    if (*kind == 'O')
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "an object array, whose elements are pickled Python objects");
    if (!*kind || kind[1] < '0' || kind[1] > '9')
        return damaged(err, "no such type as '%s'", code);
    char *rest = NULL;
    const uint64_t width = strtoull(kind + 1, &rest, 10);
    const bool is_time = *kind == 'M' || *kind == 'm';
    if (*rest && !is_time)
        return damaged(err, "no such type as '%s'", code);
    TRY(check_element_size(width, err));
    const uint64_t size = *kind == 'U' ? 4 * width : width;
    TRY(check_element_size(size, err));

    const tenlode_dtype dtype = number_dtype(*kind, size);
    if (dtype != TENLODE_NO_DTYPE) {
        *type = type_of_number(dtype, big_endian && size > 1);
    } else if (*kind == 'S' || *kind == 'U') {
        *type = type_of_string(TENLODE_NULL_PADDED, *kind == 'U' ? TENLODE_UTF8 : TENLODE_ASCII,
                               (uint32_t)size);
        type->big_endian = big_endian && *kind == 'U';
        b->has_unicode |= *kind == 'U';
    } else if (*kind == 'V') {
        return build(
            b, &(tenlode_type_spec){.type_class = TENLODE_CLASS_OPAQUE, .size = (uint32_t)size},
            "no bytes", type, err);
    } else if (is_time) {
        return build(b,
                     &(tenlode_type_spec){.type_class = TENLODE_CLASS_TIME,
                                          .byte_order = big_endian ? TENLODE_BIG_ENDIAN
                                                                   : TENLODE_LITTLE_ENDIAN,
                                          .size = (uint32_t)size,
                                          .unit = kind},
                     "NumPy date or duration of an unknown unit", type, err);
    } else if (*kind == 'f' || *kind == 'c') {
        *type = type_of_unknown((uint32_t)size, "floating-point format of another machine");
    } else {
        return damaged(err, "no such type as '%s'", code);
    }
    return TENLODE_OK;
}

static tenlode_status parse_type(type_builder *b, const literal *descr, tenlode_type **out,
                                 tenlode_error *err);

/* A field is (name, type) or (name, type, shape), and a name may be (title, name). */
static tenlode_status parse_field(type_builder *b, const literal *tuple, tenlode_field *field,
                                  tenlode_error *err)
{
    if (tuple->kind != LITERAL_TUPLE || tuple->count < 2 || tuple->count > 3)
        return damaged(err, "a field is not a tuple of name, type and shape");
    const literal *name = tuple->first;
    const literal *descr = name->next;
    if (name->kind == LITERAL_TUPLE && name->count == 2)
        name = name->first->next;
    if (name->kind != LITERAL_STRING)
        return damaged(err, "the name of a field is not a string");

    tenlode_type *type = NULL;
    TRY(parse_type(b, descr, &type, err));
    *field = (tenlode_field){.name = name->text, .type = type};
    if (!descr->next)
        return TENLODE_OK;
    uint64_t axes[TENLODE_MAX_RANK];
    uint32_t rank = 0;
    TRY(parse_shape(descr->next, axes, &rank, err));
    return rank ? add_axes(b, type, rank, axes, err) : TENLODE_OK;
}

static tenlode_status parse_record(type_builder *b, const literal *list, tenlode_type *type,
                                   tenlode_error *err)
{
    tenlode_field *fields = arena_alloc(b->memory, list->count * sizeof *fields);

    if (!fields)
        return error_memory(err);
    *type = (tenlode_type){.dtype = TENLODE_RECORD, .items = 1, .fields = fields};
    for (const literal *item = list->first; item; item = item->next) {
        tenlode_field *field = &fields[type->field_count];
        TRY(parse_field(b, item, field, err));
        if (field->type->size == 0)
            return error_set(err, TENLODE_ERR_UNSUPPORTED, "the field '%s' has no size",
                             field->name);
        field->offset = type->size;
        TRY(check_element_size((uint64_t)type->size + field->type->size, err));
        type->size += field->type->size;
        const bool is_padding = !field->name[0] && field->type->flavor == TENLODE_FLAVOR_OPAQUE;
        type->field_count += !is_padding;
    }
    if (type->field_count == 0) {
        *type = type_of_unknown(type->size, "record without fields");
        return TENLODE_OK;
    }
    return build(b,
                 &(tenlode_type_spec){.type_class = TENLODE_CLASS_RECORD,
                                      .fields = fields,
                                      .count = type->field_count,
                                      .size = type->size},
                 "record", type, err);
}

static tenlode_status parse_type(type_builder *b, const literal *descr, tenlode_type **out,
                                 tenlode_error *err)
{
    if (!(*out = arena_alloc(b->memory, sizeof **out)))
        return error_memory(err);
    if (descr->kind == LITERAL_STRING)
        return parse_code(b, descr->text, *out, err);
    if (descr->kind == LITERAL_LIST)
        return parse_record(b, descr, *out, err);
    return damaged(err, "a type is neither a code nor a list of fields");
}

static const literal *value_of(const literal *dict, const char *key)
{
    for (const literal *item = dict->first; item; item = item->next->next)
        if (item->kind == LITERAL_STRING && strcmp(item->text, key) == 0)
            return item->next;
    return NULL;
}

static tenlode_status check_length(const npy_header *header, uint64_t file_size, tenlode_error *err)
{
    const uint64_t present = file_size - header->size;
    uint64_t needed = 0;

    if (!checked_mul(header->value.count, header->value.type->size, &needed))
        return damaged(err, "the shape is too large for any file");
    if (needed > present)
        return error_set(err, TENLODE_ERR_CORRUPT,
                         "cut short: %" PRIu64 " of the array's %" PRIu64 " bytes are there",
                         present, needed);
    /* NumPy reads on from an open file, so people save one array after another into one. */
    if (needed < present)
        return error_set(err, TENLODE_ERR_CORRUPT,
                         "%" PRIu64 " bytes follow the array; save several arrays as .npz",
                         present - needed);
    return TENLODE_OK;
}

tenlode_status npy_header_parse(const uint8_t *bytes, size_t size, uint64_t file_size,
                                arena *memory, npy_header *header, tenlode_error *err)
{
    const size_t start = text_start(bytes);
    const literal *dict = NULL;

    TRY(literal_parse(bytes + start, size - start, bytes[NPY_MAGIC_SIZE] < 3, memory, &dict, err));
    if (dict->kind != LITERAL_DICT)
        return damaged(err, "it is not a dict");
    const literal *descr = value_of(dict, "descr");
    const literal *order = value_of(dict, "fortran_order");
    const literal *shape = value_of(dict, "shape");
    if (dict->count != 6 || !descr || !shape || !order || order->kind != LITERAL_BOOL)
        return damaged(err, "it must give descr, fortran_order and shape, and no more");

    type_builder builder = {.memory = memory};
    tenlode_type *type = NULL;
    store_value *value = &header->value;
    TRY(parse_type(&builder, descr, &type, err));
    if (type->size == 0)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "the elements have no size");
    *value = (store_value){.type = type, .layout = TENLODE_LAYOUT_CONTIGUOUS};
    TRY(parse_shape(shape, value->shape, &value->rank, err));
    if (value->rank + type->rank > TENLODE_MAX_RANK)
        return error_set(err, TENLODE_ERR_LIMIT, "more than %d axes", TENLODE_MAX_RANK);
    if (!checked_count(value->rank, value->shape, &value->count))
        return damaged(err, "the shape is too large for any file");
    header->is_fortran = order->number && value->rank > 1;
    header->has_unicode = builder.has_unicode;
    header->size = size;
    return check_length(header, file_size, err);
}
