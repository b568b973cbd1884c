#include "stores/adios2/attribute.h"

#include <stdlib.h>

#include "base/dtype.h"
#include "stores/adios2/cxx_calls.h"
#include "stores/adios2/types.h"

static size_t count_of(const adios2_attribute *attribute)
{
    size_t count = 0;
    adios2_attribute_size(&count, attribute);
    return count;
}

static bool get_numbers(native_attribute a, tenlode_dtype dtype, void *dst, size_t count)
{
    size_t copied = 0;
    if (dtype_is_complex(dtype))
        return cxx_get_complex_attribute(a.adios, a.live, dst, count);
    return adios2_attribute_data(dst, &copied, a.live) == adios2_error_none && copied == count;
}

static bool get_strings(const adios2_attribute *attribute, bool is_scalar, char **strings,
                        size_t *sizes)
{
    return (is_scalar ? adios2_attribute_string_data(attribute, strings ? *strings : NULL, sizes)
                      : adios2_attribute_string_data_array(attribute, strings, sizes)) ==
           adios2_error_none;
}

/* `room` ends with a place for each size. Each string gets a NUL after it. */
static bool save_strings(const adios2_attribute *attribute, attribute_copy *copy, buffer *room)
{
    size_t *sizes = (size_t *)(void *)(room->bytes + sizeof *copy);
    if (!(copy->is_readable = get_strings(attribute, copy->is_scalar, NULL, sizes)))
        return true;
    uint64_t total = 0;
    for (uint64_t i = 0; i < copy->count; i++)
        total += sizes[i] + 1;
    char *next = buffer_extend(room, total);
    char **strings = next ? (char **)calloc(copy->count + 1, sizeof *strings) : NULL;
    if (!strings)
        return false;
    memset(next, 0, total);
    sizes = (size_t *)(void *)(room->bytes + sizeof *copy);
    for (uint64_t i = 0; i < copy->count; next += sizes[i++] + 1)
        strings[i] = next;
    copy->is_readable = get_strings(attribute, copy->is_scalar, strings, sizes);
    free((void *)strings);
    return true;
}

bool attribute_save(native_attribute live, buffer *room)
{
    const adios2_attribute *attribute = live.live;
    adios2_bool is_scalar = adios2_false;
    adios2_attribute_is_value(&is_scalar, attribute);
    attribute_copy copy;
    memset(&copy, 0, sizeof copy);
    copy.dtype = dtype_of_attribute(attribute);
    copy.is_scalar = is_scalar;
    copy.is_char = copy.dtype == TENLODE_I8 && attribute_is_char(attribute);
    copy.count = is_scalar ? 1 : count_of(attribute);
    const bool is_text = copy.dtype == TENLODE_STRING;
    const size_t size = is_text ? sizeof(size_t) : tenlode_dtype_size(copy.dtype);
    if (!buffer_reuse(room, sizeof copy + copy.count * size))
        return false;
    memset(room->bytes, 0, room->size);
    if (is_text && !save_strings(attribute, &copy, room))
        return false;
    if (!is_text)
        copy.is_readable = copy.dtype == TENLODE_OTHER ||
                           get_numbers(live, copy.dtype, room->bytes + sizeof copy, copy.count);
    copy.size = room->size - sizeof copy;
    memcpy(room->bytes, &copy, sizeof copy);
    return true;
}

bool attribute_get(native_attribute a, tenlode_dtype dtype, void *dst, size_t most, size_t *count)
{
    if (!attribute_exists(a) || (a.live ? dtype_of_attribute(a.live) : a.copy->dtype) != dtype)
        return false;
    *count = a.live ? count_of(a.live) : a.copy->count;
    if (*count == 0 || *count > most)
        return false;
    if (a.live)
        return get_numbers(a, dtype, dst, *count);
    memcpy(dst, a.copy + 1, a.copy->size);
    return a.copy->is_readable;
}

uint64_t attribute_number(native_attribute a, tenlode_dtype dtype, uint64_t otherwise)
{
    uint64_t number = 0;
    size_t count;
    return attribute_get(a, dtype, &number, 1, &count) ? number : otherwise;
}
