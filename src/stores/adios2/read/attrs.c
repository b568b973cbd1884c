#include "stores/adios2/read/attrs.h"

#include "base/checked.h"
#include "stores/adios2/names.h"
#include "stores/adios2/read/describe.h"
#include "stores/adios2/read/step_items.h"
#include "stores/adios2/read/strings.h"
#include "stores/adios2/types.h"

#define PRELOAD_ALIGNMENT 16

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

    native_attribute marker;
    TRY(reader_marker(r, ATTR_SHAPE_OF, attr->stored_name, &marker, err));
    attr->marks = (is_bool ? MARK_BOOL : 0U) | (attribute_exists(marker) ? MARK_SHAPE : 0U);
    /* The rank, then the shape. */
    uint64_t words[TENLODE_MAX_RANK + 1];
    size_t size = 0;
    uint64_t count = 0;
    if (!attribute_get(marker, TENLODE_U64, words, COUNT_OF(words), &size) ||
        words[0] != size - 1 || !checked_count((uint32_t)words[0], words + 1, &count) ||
        count != value->count)
        return TENLODE_OK;
    return bp_value_describe(&r->tree, value, value->dtype, (uint32_t)words[0], words + 1, err);
}

/* ---- The native layout ----------------------------------------------------------------------- */

/* `elements` are the bytes of an attribute_copy. */
static tenlode_status point_at_strings(reader *r, bp_value *value, tenlode_error *err)
{
    const size_t *sizes = value->elements;
    const char *next = (const char *)(sizes + value->count);
    tenlode_text *texts = arena_alloc(&r->tree.step_memory, value->count * sizeof *texts);
    if (!texts)
        return error_memory(err);
    for (uint64_t i = 0; i < value->count; next += sizes[i++] + 1)
        texts[i] = (tenlode_text){next, sizes[i]};
    value->elements = texts;
    return TENLODE_OK;
}

tenlode_status reader_load_attr(reader *r, bp_attr *attr, tenlode_error *err)
{
    const attribute_copy *copy = attr->attribute.copy;
    bp_value *value = &attr->value;
    if (!attribute_exists(attr->attribute))
        return TENLODE_OK;
    if (!copy && !attribute_save(attr->attribute, &r->saved))
        return error_memory(err);
    copy = copy ? copy : (const attribute_copy *)(const void *)r->saved.bytes;
    TRY(bp_value_describe(&r->tree, value, copy->dtype, !copy->is_scalar, &copy->count, err));
    attr->form = (bp_form){copy->dtype, value->rank};
    value->is_char = copy->is_char;
    if (!copy->is_readable)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "this ADIOS2 does not hand out a %s attribute",
                         tenlode_dtype_name(copy->dtype));
    if (!(value->elements = arena_copy(&r->tree.step_memory, copy + 1, copy->size)))
        return error_memory(err);
    if (copy->dtype == TENLODE_STRING)
        TRY(point_at_strings(r, value, err));
    TRY(apply_markers(r, attr, NATIVE_BOOL_OF, err));
    attr->attribute = (native_attribute){0};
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
        TRY(reader_describe_variable(r, attr->variable, attr->stored_name, &attr->value, &is_local,
                                     err));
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
