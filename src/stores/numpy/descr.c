#include "stores/numpy/descr.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/checked.h"
#include "base/dtype.h"

/* In here, a NULL type is one of no size. */
typedef struct type_builder {
    arena *memory;
    bool has_unicode;
    bool has_titles;
    bool has_empty_fields;
} type_builder;

static tenlode_status check_element_size(uint64_t size, tenlode_error *err)
{
    if (size > TENLODE_MAX_STRING)
        return error_set(err, TENLODE_ERR_LIMIT, "one element has more than %" PRIu64 " bytes",
                         TENLODE_MAX_STRING);
    return TENLODE_OK;
}

tenlode_status descr_parse_shape(const literal *tuple, uint64_t *shape, uint32_t *rank,
                                 tenlode_error *err)
{
    if (tuple->kind != LITERAL_TUPLE)
        return npy_damaged(err, "a shape is not a tuple");
    *rank = 0;
    for (const literal *extent = tuple->first; extent; extent = extent->next) {
        if (extent->kind != LITERAL_NUMBER)
            return npy_damaged(err, "a shape holds something that is not a number");
        if (*rank == TENLODE_MAX_RANK)
            return error_set(err, TENLODE_ERR_LIMIT, "more than %d axes", TENLODE_MAX_RANK);
        shape[(*rank)++] = extent->number;
    }
    return TENLODE_OK;
}

static tenlode_status keep(type_builder *b, tenlode_type type, const tenlode_type **out,
                           tenlode_error *err)
{
    *out = NULL;
    if (type.size && !(*out = arena_copy(b->memory, &type, sizeof type)))
        return error_memory(err);
    return TENLODE_OK;
}

/* What cannot be built is still listed, with this note. */
static tenlode_status build(type_builder *b, const tenlode_type_spec *spec, uint64_t size,
                            const char *note, const tenlode_type **out, tenlode_error *err)
{
    const tenlode_status status =
        size ? type_build(spec, b->memory, out, err) : TENLODE_ERR_ARGUMENT;
    if (status != TENLODE_ERR_ARGUMENT)
        return status;
    return keep(b, type_of_unknown((uint32_t)size, note), out, err);
}

/* Makes *type an array. One number is a shape too. */
static tenlode_status add_axes(type_builder *b, const literal *axes, const tenlode_type **type,
                               tenlode_error *err)
{
    uint64_t shape[TENLODE_MAX_RANK] = {axes->number}, count;
    uint32_t rank = 1;
    if (axes->kind != LITERAL_NUMBER)
        TRY(descr_parse_shape(axes, shape, &rank, err));
    if (rank == 0 || !*type)
        return TENLODE_OK;
    if (rank + (*type)->rank > TENLODE_MAX_RANK)
        return error_set(err, TENLODE_ERR_LIMIT, "more than %d axes", TENLODE_MAX_RANK);
    TRY(check_element_size(checked_count(rank, shape, &count) ? count : UINT64_MAX, err));
    TRY(check_element_size(count * (*type)->size, err));
    const tenlode_type_spec spec = {
        .type_class = TENLODE_CLASS_ARRAY, .base = *type, .shape = shape, .count = rank};
    return build(b, &spec, count * (*type)->size, "array", type, err);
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

/* The letters and names of types that do not spell out a kind and a size in bytes. */
static const struct alias {
    char name[12];
    char kind;
    uint8_t size;
} aliases[] = {
    {"?", 'b', 1},
    {"bool", 'b', 1},
    {"bool_", 'b', 1},
    {"c", 'S', 1},
    {"b", 'i', 1},
    {"byte", 'i', 1},
    {"B", 'u', 1},
    {"ubyte", 'u', 1},
    {"h", 'i', 2},
    {"short", 'i', 2},
    {"H", 'u', 2},
    {"ushort", 'u', 2},
    {"i", 'i', 4},
    {"intc", 'i', 4},
    {"I", 'u', 4},
    {"uintc", 'u', 4},
    {"q", 'i', 8},
    {"longlong", 'i', 8},
    {"Q", 'u', 8},
    {"ulonglong", 'u', 8},
    {"l", 'i', sizeof(long)},
    {"long", 'i', sizeof(long)},
    {"L", 'u', sizeof(long)},
    {"ulong", 'u', sizeof(long)},
    {"p", 'i', sizeof(size_t)},
    {"n", 'i', sizeof(size_t)},
    {"intp", 'i', sizeof(size_t)},
    {"int", 'i', sizeof(size_t)},
    {"int_", 'i', sizeof(size_t)},
    {"P", 'u', sizeof(size_t)},
    {"N", 'u', sizeof(size_t)},
    {"uintp", 'u', sizeof(size_t)},
    {"uint", 'u', sizeof(size_t)},
    {"e", 'f', 2},
    {"half", 'f', 2},
    {"f", 'f', 4},
    {"single", 'f', 4},
    {"d", 'f', 8},
    {"double", 'f', 8},
    {"float", 'f', 8},
    {"g", 'f', sizeof(long double)},
    {"longdouble", 'f', sizeof(long double)},
    {"F", 'c', 8},
    {"csingle", 'c', 8},
    {"D", 'c', 16},
    {"cdouble", 'c', 16},
    {"complex", 'c', 16},
    {"G", 'c', 2 * sizeof(long double)},
    {"clongdouble", 'c', 2 * sizeof(long double)},
    {"M", 'M', 8},
    {"m", 'm', 8},
    {"S", 'S', 0},
    {"U", 'U', 0},
    {"V", 'V', 0},
    {"O", 'O', 0},
    {"object", 'O', 0},
};

/* Names that end in a size in bits. */
static const struct alias sized_names[] = {{"int", 'i', 0},      {"uint", 'u', 0},
                                           {"float", 'f', 0},    {"complex", 'c', 0},
                                           {"datetime", 'M', 0}, {"timedelta", 'm', 0}};

/* Finds the kind and the size, and returns what follows them; NULL if it is no type. */
static const char *split_code(const char *code, char *kind, uint64_t *size)
{
    for (const struct alias *a = aliases; a < aliases + COUNT_OF(aliases); a++) {
        *kind = a->kind;
        *size = a->size;
        if (strcmp(code, a->name) == 0)
            return "";
    }
    const size_t letters = strcspn(code, "0123456789");
    char *rest = NULL;
    *size = strtoull(code + letters, &rest, 10);
    *kind = code[0] == 'a' ? 'S' : code[0];
    if (letters == 1 && code[1])
        return rest;
    for (const struct alias *a = sized_names; a < sized_names + COUNT_OF(sized_names); a++) {
        if (strlen(a->name) == letters && strncmp(code, a->name, letters) == 0 && *size % 8 == 0) {
            *kind = a->kind;
            *size /= 8;
            return rest;
        }
    }
    return NULL;
}

static tenlode_status build_time(type_builder *b, char kind, const char *unit, bool big_endian,
                                 const tenlode_type **out, tenlode_error *err)
{
    const size_t size = strlen(unit) + 3;
    char *spelled = arena_alloc(b->memory, size);
    if (!spelled)
        return error_memory(err);
    (void)snprintf(spelled, size, "%c8%s", kind, unit);
    const tenlode_type_spec spec = {.type_class = TENLODE_CLASS_TIME,
                                    .byte_order =
                                        big_endian ? TENLODE_BIG_ENDIAN : TENLODE_LITTLE_ENDIAN,
                                    .size = 8,
                                    .unit = spelled};
    return build(b, &spec, 8, "NumPy date or duration of an unknown unit", out, err);
}

/* A code such as "<f4": a byte order, a kind and a size. */
static tenlode_status parse_code(type_builder *b, const char *code, const tenlode_type **out,
                                 tenlode_error *err)
{
    const bool big_endian = code[0] == '>' || (code[0] != '<' && HOST_IS_BIG_ENDIAN);
    char kind;
    uint64_t size;
    const char *rest = split_code(code + (code[0] && strchr("<>|=", code[0])), &kind, &size);

    if (rest && kind == 'O')
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "an object array, whose elements are pickled Python objects");
    if (rest && (kind == 'M' || kind == 'm') && size == 8)
        return build_time(b, kind, rest, big_endian, out, err);
    if (strpbrk(code, ",("))
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "the type '%s' has its fields or axes in one string", code);
    if (!rest || *rest)
        return npy_damaged(err, "no such type as '%s'", code);
    TRY(check_element_size(size, err));
    size *= kind == 'U' ? 4 : 1;
    TRY(check_element_size(size, err));

    const tenlode_dtype dtype = number_dtype(kind, size);
    if (dtype != TENLODE_NO_DTYPE)
        return keep(b, type_of_number(dtype, big_endian && size > 1), out, err);
    if (kind == 'S' || kind == 'U') {
        tenlode_type text = type_of_string(
            TENLODE_NULL_PADDED, kind == 'U' ? TENLODE_UTF8 : TENLODE_ASCII, (uint32_t)size);
        text.big_endian = big_endian && kind == 'U';
        b->has_unicode |= kind == 'U';
        return keep(b, text, out, err);
    }
    if (kind == 'V')
        return build(
            b, &(tenlode_type_spec){.type_class = TENLODE_CLASS_OPAQUE, .size = (uint32_t)size},
            size, "bytes", out, err);
    if (kind == 'c' && size == 2 * sizeof(long double))
        return build(b,
                     &(tenlode_type_spec){.type_class = TENLODE_CLASS_COMPLEX,
                                          .dtype = TENLODE_LONG_DOUBLE,
                                          .byte_order = big_endian ? TENLODE_BIG_ENDIAN
                                                                   : TENLODE_LITTLE_ENDIAN},
                     size, "complex number of long doubles", out, err);
    if (size && (kind == 'f' || kind == 'c'))
        return keep(b, type_of_unknown((uint32_t)size, "floating-point format of another machine"),
                    out, err);
    return npy_damaged(err, "no such type as '%s'", code);
}

static tenlode_status parse_type(type_builder *b, const literal *descr, const tenlode_type **out,
                                 tenlode_error *err);

/* A field is (name, type) or (name, type, shape), and a name may be (title, name). */
static tenlode_status parse_field(type_builder *b, const literal *tuple, tenlode_field *field,
                                  tenlode_error *err)
{
    if (tuple->kind != LITERAL_TUPLE || tuple->count < 2 || tuple->count > 3)
        return npy_damaged(err, "a field is not a tuple of name, type and shape");
    const literal *name = tuple->first;
    const literal *descr = name->next;
    if (name->kind == LITERAL_TUPLE && name->count == 2) {
        name = name->first->next;
        b->has_titles = true;
    }
    if (name->kind != LITERAL_STRING)
        return npy_damaged(err, "the name of a field is not a string");

    field->name = name->text;
    TRY(parse_type(b, descr, &field->type, err));
    return descr->next ? add_axes(b, descr->next, &field->type, err) : TENLODE_OK;
}

static tenlode_status parse_record(type_builder *b, const literal *list, const tenlode_type **out,
                                   tenlode_error *err)
{
    tenlode_field *fields = arena_alloc(b->memory, list->count * sizeof *fields);
    tenlode_type_spec spec = {.type_class = TENLODE_CLASS_RECORD, .fields = fields};

    if (!fields)
        return error_memory(err);
    for (const literal *item = list->first; item; item = item->next) {
        tenlode_field *field = &fields[spec.count];
        TRY(parse_field(b, item, field, err));
        b->has_empty_fields |= !field->type && field->name[0];
        if (!field->type)
            continue;
        field->offset = spec.size;
        TRY(check_element_size((uint64_t)spec.size + field->type->size, err));
        spec.size += field->type->size;
        const bool is_padding = !field->name[0] && field->type->flavor == TENLODE_FLAVOR_OPAQUE;
        spec.count += !is_padding;
    }
    if (spec.count == 0)
        return keep(b, type_of_unknown(spec.size, "record without fields"), out, err);
    return build(b, &spec, spec.size, "record", out, err);
}

static tenlode_status parse_type(type_builder *b, const literal *descr, const tenlode_type **out,
                                 tenlode_error *err)
{
    if (descr->kind == LITERAL_STRING)
        return parse_code(b, descr->text, out, err);
    if (descr->kind == LITERAL_LIST)
        return parse_record(b, descr, out, err);
    if (descr->kind != LITERAL_TUPLE || descr->count != 2)
        return npy_damaged(err, "a type is neither a code nor a list of fields");
    TRY(parse_type(b, descr->first, out, err));
    return add_axes(b, descr->first->next, out, err);
}

static tenlode_status note_omissions(type_builder *b, const tenlode_type **type, tenlode_error *err)
{
    if ((*type)->dtype != TENLODE_RECORD || (!b->has_titles && !b->has_empty_fields))
        return TENLODE_OK;
    tenlode_type noted = **type;
    noted.note = !b->has_titles         ? "without its fields of no size"
                 : !b->has_empty_fields ? "without its fields' titles"
                                        : "without its fields' titles, and its fields of no size";
    return keep(b, noted, type, err);
}

tenlode_status descr_parse(const literal *descr, arena *memory, const tenlode_type **type,
                           bool *has_unicode, tenlode_error *err)
{
    type_builder builder = {.memory = memory};
    TRY(parse_type(&builder, descr, type, err));
    *has_unicode = builder.has_unicode;
    return *type ? note_omissions(&builder, type, err)
                 : error_set(err, TENLODE_ERR_UNSUPPORTED, "the elements have no size");
}
