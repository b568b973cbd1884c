/* The public calls that give a type. */
#include <stdlib.h>

#include "api/value_run.h"
#include "base/bytes.h"
#include "base/checked.h"
#include "base/dtype.h"
#include "base/error.h"
#include "base/options.h"

static tenlode_type static_types[TENLODE_STRING + 1];

static void make_static_types(void)
{
    for (tenlode_dtype dtype = TENLODE_BOOL; dtype_is_number(dtype); dtype++)
        static_types[dtype] = type_of_number(dtype, HOST_IS_BIG_ENDIAN);
    static_types[TENLODE_STRING] =
        type_of_string(TENLODE_VARIABLE_LENGTH, TENLODE_UTF8, sizeof(tenlode_text));
}

const tenlode_type *tenlode_type_of(tenlode_dtype dtype)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!dtype_is_number(dtype) && dtype != TENLODE_STRING)
        return NULL;
    pthread_once(&once, make_static_types);
    return &static_types[dtype];
}

const tenlode_type *tenlode_reference_type(void)
{
    static const tenlode_type type = {.dtype = TENLODE_OTHER,
                                      .size = sizeof(tenlode_reference),
                                      .item_size = sizeof(tenlode_reference),
                                      .items = 1,
                                      .type_class = TENLODE_CLASS_REFERENCE,
                                      .note = "reference"};
    return &type;
}

static tenlode_status export(const tenlode_type *type, tenlode_type **out, tenlode_error *err)
{
    *out = type_export(type);
    return *out ? TENLODE_OK : error_memory(err);
}

/* Types inside one another, as HDF5 nests them. */
static uint32_t depth_of(const tenlode_type *type)
{
    if (type->base)
        return 1 + depth_of(type->base);
    uint64_t deepest = type_is_variable_text(type);
    for (uint32_t i = 0; i < type->field_count; i++)
        deepest = max_u64(deepest, 1 + depth_of(type->fields[i].type));
    return (uint32_t)deepest;
}

static tenlode_status check_new(map *seen, const void *key, size_t size, const char *what,
                                const char *name, tenlode_error *err)
{
    map_entry *entry = map_insert(seen, key, size);
    if (!entry)
        return error_memory(err);
    return entry->value.number++ ? error_set(err, TENLODE_ERR_ARGUMENT, "%s '%s'", what, name)
                                 : TENLODE_OK;
}

static tenlode_status check_member(const tenlode_type_spec *spec, uint32_t index, map *names,
                                   map *values, tenlode_error *err)
{
    const bool is_label = spec->type_class == TENLODE_CLASS_ENUM;
    const char *name = is_label ? spec->labels[index].name : spec->fields[index].name;

    if (!name || !name[0] || (!is_label && !spec->fields[index].type))
        return error_set(err, TENLODE_ERR_ARGUMENT, "%s %" PRIu32 " lacks its name%s",
                         is_label ? "label" : "field", index, is_label ? "" : " or its type");
    TRY(check_new(names, name, strlen(name), is_label ? "two labels are" : "two fields are named",
                  name, err));
    return is_label ? check_new(values, &spec->labels[index].bits, sizeof(uint64_t),
                                "another label has the integer of", name, err)
                    : TENLODE_OK;
}

static tenlode_status check_members(const tenlode_type_spec *spec, tenlode_error *err)
{
    const bool is_enum = spec->type_class == TENLODE_CLASS_ENUM;
    const char *what = is_enum ? "labels" : "fields";

    if (spec->count == 0 || (is_enum ? !spec->labels : !spec->fields))
        return error_set(err, TENLODE_ERR_ARGUMENT, "the type has no %s", what);
    if (spec->count > TENLODE_MAX_MEMBERS)
        return error_set(err, TENLODE_ERR_LIMIT, "%" PRIu32 " %s are more than the limit of %d",
                         spec->count, what, TENLODE_MAX_MEMBERS);
    map names = {0}, values = {0};
    tenlode_status status = TENLODE_OK;
    for (uint32_t i = 0; status == TENLODE_OK && i < spec->count; i++)
        status = check_member(spec, i, &names, &values, err);
    map_free(&names);
    map_free(&values);
    return status;
}

/* What a file may hold but a caller may not ask for, and what type_build() takes on trust. */
static tenlode_status settle_spec(tenlode_type_spec *spec, tenlode_error *err)
{
    const tenlode_class type_class = spec->type_class;
    const char *const *parts = spec->part_names;

    if ((unsigned)spec->byte_order > TENLODE_BIG_ENDIAN)
        return error_set(err, TENLODE_ERR_ARGUMENT, "no such byte order");
    if (type_class == TENLODE_CLASS_ARRAY && !spec->shape)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an array's shape is NULL");
    if (parts && (!parts[0] || !parts[1] || !*parts[0] || !*parts[1] || !strcmp(*parts, parts[1])))
        return error_set(err, TENLODE_ERR_ARGUMENT, "a complex number needs two names of parts");
    if (spec->tag && strlen(spec->tag) > TENLODE_MAX_TAG)
        return error_set(err, TENLODE_ERR_LIMIT, "a tag has more than %d bytes", TENLODE_MAX_TAG);

    if (type_class == TENLODE_CLASS_STRING || (!type_class && spec->dtype == TENLODE_STRING)) {
        if (spec->size && spec->padding == TENLODE_VARIABLE_LENGTH)
            spec->padding = TENLODE_NULL_PADDED;
        else if (spec->padding == TENLODE_VARIABLE_LENGTH)
            spec->size = sizeof(tenlode_text);
    } else if (type_class == TENLODE_CLASS_SEQUENCE) {
        spec->size = sizeof(tenlode_sequence);
    } else if (type_class == TENLODE_CLASS_REFERENCE) {
        spec->size = 0;
    }
    const bool has_members =
        type_class == TENLODE_CLASS_RECORD || (!type_class && spec->dtype == TENLODE_RECORD) ||
        (type_class == TENLODE_CLASS_ENUM && (spec->base || spec->dtype != TENLODE_BOOL));
    return has_members ? check_members(spec, err) : TENLODE_OK;
}

tenlode_status tenlode_type_make(const tenlode_type_spec *spec, tenlode_type **out,
                                 tenlode_error *err)
{
    if (!spec || !out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_type_make: an argument is NULL");
    *out = NULL;
    tenlode_type_spec settled;
    TRY(options_copy(&settled, sizeof settled, spec, err));
    TRY(settle_spec(&settled, err));

    arena memory = {0};
    const tenlode_type *type = NULL;
    tenlode_status status = type_build(&settled, &memory, &type, err);
    if (status == TENLODE_OK && depth_of(type) > TENLODE_MAX_TYPE_DEPTH)
        status = error_set(err, TENLODE_ERR_LIMIT, "types are nested more than %d deep",
                           TENLODE_MAX_TYPE_DEPTH);
    if (status == TENLODE_OK)
        status = export(type, out, err);
    arena_free(&memory);
    return status;
}

tenlode_status tenlode_type_for_memory(const tenlode_type *stored, tenlode_type **out,
                                       tenlode_error *err)
{
    if (!stored || !out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_type_for_memory: an argument is NULL");
    *out = NULL;
    arena memory = {0};
    const tenlode_type *type = NULL;
    tenlode_status status = type_for_memory(stored, &memory, &type, err);
    if (status == TENLODE_OK)
        status = export(type, out, err);
    arena_free(&memory);
    return status;
}

static tenlode_status describe_type(value *v, void *out, tenlode_error *err)
{
    if (!v->type)
        return error_set(err, TENLODE_ERR_TYPE, "is a group, which has no type");
    arena memory = {0};
    const tenlode_type *type = type_for_writing(v->type, &memory);
    const tenlode_status status = type ? export(type, out, err) : error_memory(err);
    arena_free(&memory);
    return status;
}

tenlode_status tenlode_describe_type(tenlode_node at, const char *path, tenlode_type **out,
                                     tenlode_error *err)
{
    if (!out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_describe_type: `out` is NULL");
    *out = NULL;
    return value_run(&at, path, &(value_job){.action = describe_type, .context = (void *)out}, err);
}
