#include "stores/adios2/read/strings.h"

#include "stores/adios2/read/describe.h"

tenlode_status reader_get_string(reader *r, adios2_variable *variable, bp_value *value,
                                 tenlode_error *err)
{
    size_t size = 0;
    if (adios2_get_string(r->engine.handle, variable, NULL, &size) != adios2_error_none)
        return reader_failed(r, err);
    tenlode_text *text = arena_alloc(&r->tree.step_memory, sizeof *text + size + 1);
    if (!text)
        return error_memory(err);
    if (adios2_get_string(r->engine.handle, variable, (char *)(text + 1), &size) !=
        adios2_error_none)
        return reader_failed(r, err);
    *text = (tenlode_text){(const char *)(text + 1), size};
    value->elements = text;
    return TENLODE_OK;
}

tenlode_status reader_split_rows(reader *r, bp_value *value, const char *rows, uint64_t width,
                                 tenlode_error *err)
{
    if (value->count > TENLODE_MAX_TEXTS / sizeof(tenlode_text))
        return error_set(err, TENLODE_ERR_LIMIT, "%" PRIu64 " strings", value->count);
    tenlode_text *texts = arena_alloc(&r->tree.step_memory, value->count * sizeof *texts);
    if (!texts)
        return error_memory(err);
    for (uint64_t i = 0; i < value->count; i++)
        texts[i] = (tenlode_text){rows + i * width, strnlen(rows + i * width, width)};
    value->elements = texts;
    return TENLODE_OK;
}
