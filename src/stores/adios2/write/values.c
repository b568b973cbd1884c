#include "stores/adios2/write/values.h"

#include "base/bytes.h"
#include "base/column.h"
#include "base/dtype.h"
#include "stores/adios2/types.h"

/* BP4, and the marshalling of streams, count the bytes of a string in 16 bits. */
#define LONGEST_BP4_STRING 65535

bp_form form_of_tensor(tenlode_dtype dtype, uint32_t rank)
{
    if (dtype == TENLODE_STRING && rank)
        return (bp_form){TENLODE_U8, rank + 1};
    return (bp_form){dtype == TENLODE_BOOL ? TENLODE_U8 : dtype, rank};
}

bp_form form_of_attr(const writer *w, tenlode_dtype dtype, uint32_t rank)
{
    if (dtype == TENLODE_STRING && !writer_uses_variables(w))
        return (bp_form){dtype, rank != 0};
    return form_of_tensor(dtype, rank != 0);
}

tenlode_status value_of_stored(const store_value *value, uint64_t *shape, bp_value *out,
                               tenlode_error *err)
{
    const tenlode_type *type = value->type;
    if (value->is_null)
        return unsupported(err, "ADIOS2 has no null dataspace");
    if (adios_type_of(type->dtype) == adios2_type_unknown)
        return unsupported(err, "ADIOS2 has no type for %s", tenlode_dtype_name(type->dtype));
    const uint32_t rank = value->rank + type->rank;
    if (rank + (type->dtype == TENLODE_STRING) > TENLODE_MAX_RANK)
        return unsupported(err, "too many axes for ADIOS2");
    for (uint32_t axis = 0; axis < rank; axis++)
        shape[axis] = axis < value->rank ? value->shape[axis] : type->shape[axis - value->rank];
    *out = (bp_value){.dtype = type->dtype,
                      .rank = rank,
                      .shape = shape,
                      .count = value->count * type->items,
                      .is_char = value->is_char && type->dtype == TENLODE_I8};
    return TENLODE_OK;
}

tenlode_status value_plain_items(writer *w, const tenlode_type *type, const void *stored,
                                 uint64_t count, const void **items, tenlode_error *err)
{
    const char *from = *items = stored;
    const size_t size = tenlode_dtype_size(type->dtype);
    const bool is_string = type->dtype == TENLODE_STRING;
    if (!is_string && type->big_endian == HOST_IS_BIG_ENDIAN)
        return TENLODE_OK;
    char *to = buffer_reuse(&w->scratch, count * size);
    if (!(*items = to))
        return error_memory(err);
    for (uint64_t i = 0; is_string && i < count; i++) {
        const tenlode_text text = text_of_item(type, from + i * type->item_size);
        if (text.size && memchr(text.bytes, 0, text.size))
            return unsupported(err, "ADIOS2 cannot hold a string with a NUL in it");
        memcpy(to + i * size, &text, size);
    }
    const size_t last = tenlode_dtype_size(dtype_part(type->dtype)) - 1;
    for (uint64_t i = 0; !is_string && i < count * size; i++)
        to[i] = from[i ^ last];
    return TENLODE_OK;
}

tenlode_status value_check_strings(const writer *w, bp_form form, const tenlode_text *texts,
                                   uint64_t count, tenlode_error *err)
{
    if (form.dtype != TENLODE_STRING || w->options.format == TENLODE_FORMAT_BP5)
        return TENLODE_OK;
    for (uint64_t i = 0; i < count; i++) {
        if (texts[i].size > LONGEST_BP4_STRING)
            return unsupported(err, "only BP5 holds a string of more than %d bytes",
                               LONGEST_BP4_STRING);
    }
    return TENLODE_OK;
}

tenlode_status form_check(bp_form was, bp_form now, bool rank_is_free, tenlode_error *err)
{
    if (was.dtype == TENLODE_NO_DTYPE)
        return TENLODE_OK;
    if (was.dtype != now.dtype)
        return unsupported(err, "ADIOS2 holds it as %s, and cannot change that to %s",
                           tenlode_dtype_name(was.dtype), tenlode_dtype_name(now.dtype));
    if (was.rank != now.rank && !rank_is_free)
        return unsupported(
            err, "ADIOS2 holds it with rank %" PRIu32 ", and cannot change that to %" PRIu32,
            was.rank, now.rank);
    return TENLODE_OK;
}
