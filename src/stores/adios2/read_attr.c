/* The values of attributes, in both layouts, and of the markers that qualify them. */
#include "base/checked.h"
#include "stores/adios2/complex_attr.h"
#include "stores/adios2/names.h"
#include "stores/adios2/reader.h"

#define PRELOAD_ALIGNMENT 16

static size_t attribute_size(const adios2_attribute *attribute)
{
    size_t size = 0;
    adios2_attribute_size(&size, attribute);
    return size;
}

uint64_t attribute_number(const adios2_attribute *attribute, tenlode_dtype dtype,
                          uint64_t otherwise)
{
    uint64_t number = 0;
    size_t size = 0;
    if (!attribute || dtype_of_attribute(attribute) != dtype || attribute_size(attribute) != 1 ||
        adios2_attribute_data(&number, &size, attribute) != adios2_error_none)
        return otherwise;
    return number;
}

tenlode_status reader_marker(reader *r, const char *prefix, const char *name,
                             adios2_attribute **marker, tenlode_error *err)
{
    *marker = NULL;
    if (!r->has_own_markers && strncmp(prefix, OWN_PREFIX, strlen(OWN_PREFIX)) == 0)
        return TENLODE_OK;
    const char *joined = bp_tree_join(&r->tree, prefix, name);
    if (!joined)
        return error_memory(err);
    *marker = adios2_inquire_attribute(r->engine.io, joined);
    return TENLODE_OK;
}

tenlode_status reader_flag(reader *r, const char *prefix, const char *name, bool *is_set,
                           tenlode_error *err)
{
    adios2_attribute *marker = NULL;
    TRY(reader_marker(r, prefix, name, &marker, err));
    *is_set = attribute_number(marker, TENLODE_U8, 0) == 1;
    return TENLODE_OK;
}

static tenlode_status apply_markers(reader *r, bp_attr *attr, const char *bool_prefix,
                                    tenlode_error *err)
{
    bp_value *value = &attr->value;
    bool is_bool = false;
    if (value->dtype == TENLODE_U8)
        TRY(reader_flag(r, bool_prefix, attr->stored_name, &is_bool, err));
    if (is_bool)
        value->dtype = TENLODE_BOOL;
    for (uint64_t i = 0; is_bool && i < value->count; i++)
        ((uint8_t *)value->elements)[i] = ((uint8_t *)value->elements)[i] != 0;

    adios2_attribute *marker = NULL;
    TRY(reader_marker(r, ATTR_SHAPE_OF, attr->stored_name, &marker, err));
    attr->marks = (is_bool ? MARK_BOOL : 0U) | (marker ? MARK_SHAPE : 0U);
    /* The rank, then the shape. */
    uint64_t words[TENLODE_MAX_RANK + 1];
    size_t size = marker && dtype_of_attribute(marker) == TENLODE_U64 ? attribute_size(marker) : 0;
    uint64_t count = 0;
    if (size == 0 || size > COUNT_OF(words) ||
        adios2_attribute_data(words, &size, marker) != adios2_error_none || words[0] != size - 1 ||
        !checked_count((uint32_t)words[0], words + 1, &count) || count != value->count)
        return TENLODE_OK;
    return bp_value_describe(&r->tree, value, value->dtype, (uint32_t)words[0], words + 1, err);
}

/* ---- The native layout ----------------------------------------------------------------------- */

static tenlode_status load_strings(reader *r, const adios2_attribute *attribute, bp_value *value,
                                   tenlode_error *err)
{
    arena *memory = &r->tree.step_memory;
    const uint64_t count = value->count;
    tenlode_text *texts =
        arena_alloc(memory, count * (sizeof *texts + sizeof(size_t) + sizeof(char *)));
    if (!texts)
        return error_memory(err);
    size_t *sizes = (size_t *)(texts + count);
    char **strings = (char **)(sizes + count);
    adios2_error code = value->rank ? adios2_attribute_string_data_array(attribute, NULL, sizes)
                                    : adios2_attribute_string_data(attribute, NULL, sizes);
    for (uint64_t i = 0; i < count; i++) {
        if (!(strings[i] = arena_alloc(memory, sizes[i] + 1)))
            return error_memory(err);
        texts[i] = (tenlode_text){strings[i], sizes[i]};
    }
    if (code == adios2_error_none)
        code = value->rank ? adios2_attribute_string_data_array(attribute, strings, sizes)
                           : adios2_attribute_string_data(attribute, strings[0], sizes);
    value->elements = texts;
    return code == adios2_error_none ? TENLODE_OK
                                     : error_adios(err, TENLODE_ERR_CORRUPT, "read it");
}

tenlode_status reader_load_attr(reader *r, bp_attr *attr, tenlode_error *err)
{
    const adios2_attribute *attribute = attr->attribute;
    bp_value *value = &attr->value;
    if (!attribute)
        return TENLODE_OK;
    const tenlode_dtype dtype = dtype_of_attribute(attribute);
    adios2_bool is_scalar = adios2_false;
    adios2_attribute_is_value(&is_scalar, attribute);
    size_t count = is_scalar ? 1 : attribute_size(attribute);
    TRY(bp_value_describe(&r->tree, value, dtype, !is_scalar, &count, err));
    attr->form = (bp_form){dtype, value->rank};
    if (dtype == TENLODE_STRING) {
        TRY(load_strings(r, attribute, value, err));
    } else if (dtype != TENLODE_OTHER) {
        value->elements = arena_alloc(&r->tree.step_memory, count * tenlode_dtype_size(dtype));
        if (!value->elements)
            return error_memory(err);
        if (!attribute_numbers(attribute, value->elements, count))
            return error_set(err, TENLODE_ERR_UNSUPPORTED,
                             "this ADIOS2 does not hand out a %s attribute",
                             tenlode_dtype_name(dtype));
    }
    TRY(apply_markers(r, attr, NATIVE_BOOL_OF, err));
    attr->attribute = NULL;
    return TENLODE_OK;
}

/* ---- The variables layout -------------------------------------------------------------------- */

static uint64_t preload_size(const bp_value *value)
{
    if (value->dtype == TENLODE_STRING)
        return 0;
    const uint64_t size = value->count * tenlode_dtype_size(value->dtype);
    return ceil_div(min_u64(size, TENLODE_MAX_STRING + 1), PRELOAD_ALIGNMENT) * PRELOAD_ALIGNMENT;
}

static tenlode_status request_value(reader *r, bp_attr *attr, void *place, tenlode_error *err)
{
    bp_value *value = &attr->value;
    value->elements = place;
    if (value->dtype == TENLODE_STRING)
        return reader_get_string(r, attr->variable, value, err);
    if (preload_size(value) && (!select_box(attr->variable, value->rank, value->shape, NULL) ||
                                adios2_get(r->engine.handle, attr->variable, place,
                                           adios2_mode_deferred) != adios2_error_none))
        return error_adios(err, TENLODE_ERR_CORRUPT, "read the attributes");
    return TENLODE_OK;
}

/* Writers have typed a list of strings int8, uint8 and char. */
static tenlode_status finish_value(reader *r, bp_attr *attr, tenlode_error *err)
{
    bp_value *value = &attr->value;
    if (value->rank == 2 && (value->dtype == TENLODE_I8 || value->dtype == TENLODE_U8)) {
        const uint64_t width = value->shape[1];
        TRY(bp_value_describe(&r->tree, value, TENLODE_STRING, 1, value->shape, err));
        TRY(reader_split_rows(r, value, value->elements, width, err));
    }
    return apply_markers(r, attr, VARIABLE_BOOL_OF, err);
}

tenlode_status reader_preload_attrs(reader *r, tenlode_error *err)
{
    bp_attr **attrs = (bp_attr **)(void *)r->attrs.bytes;
    size_t count = 0;
    uint64_t size = 0;
    /* Those that are variables come first. */
    for (; count < r->attrs.size / sizeof(bp_attr *) && attrs[count]->variable; count++) {
        bp_attr *attr = attrs[count];
        bool is_local = false;
        TRY(reader_describe_variable(r, attr->variable, &attr->value, &is_local, err));
        attr->form = (bp_form){attr->value.dtype, attr->value.rank};
        if (is_local)
            attr->value.dtype = TENLODE_OTHER;
        size += preload_size(&attr->value);
    }
    if (size > TENLODE_MAX_STRING)
        return error_set(err, TENLODE_ERR_LIMIT,
                         "the attributes of a step take more than %" PRIu64 " bytes",
                         TENLODE_MAX_STRING);
    uint8_t *place = arena_alloc(&r->tree.step_memory, size);
    if (!place)
        return error_memory(err);
    tenlode_status status = TENLODE_OK;
    for (size_t i = 0; i < count && status == TENLODE_OK; i++) {
        status = request_value(r, attrs[i], place, err);
        place += preload_size(&attrs[i]->value);
    }
    /* Even after a failure, so that no request outlives its memory. */
    if (adios2_perform_gets(r->engine.handle) != adios2_error_none)
        status = error_adios(err, TENLODE_ERR_CORRUPT, "read the attributes");
    for (size_t i = 0; i < count && status == TENLODE_OK; i++)
        status = finish_value(r, attrs[i], err);
    return status;
}
