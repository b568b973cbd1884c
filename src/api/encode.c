#include "api/encode.h"

#include "base/bytes.h"
#include "base/cast.h"
#include "base/checked.h"
#include "base/dtype.h"
#include "base/error.h"

static tenlode_status too_long(uint64_t size, tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_LIMIT,
                     "a string of %" PRIu64 " bytes is past the limit of %" PRIu64, size,
                     TENLODE_MAX_STRING);
}

static tenlode_status choose_string_type(const tenlode_tensor *tensor, uint64_t count,
                                         const tenlode_write_options *options, tenlode_type *type,
                                         tenlode_error *err)
{
    tenlode_padding padding = options->padding;
    uint64_t size = options->string_size;
    if (size && padding == TENLODE_VARIABLE_LENGTH)
        padding = TENLODE_NULL_PADDED;
    if (padding == TENLODE_VARIABLE_LENGTH) {
        size = sizeof(tenlode_text);
    } else if (size == 0) {
        if (!tensor->data && count)
            return error_set(err, TENLODE_ERR_ARGUMENT,
                             "fixed-length strings that are not written yet need a string_size");
        const tenlode_text *texts = tensor->data;
        if (options->fill)
            size = ((const tenlode_text *)options->fill)->size;
        for (uint64_t i = 0; i < count; i++)
            size = max_u64(size, texts[i].size);
        size = max_u64(size + (padding == TENLODE_NULL_TERMINATED), 1);
    }
    if (size > TENLODE_MAX_STRING)
        return too_long(size, err);
    *type = type_of_string(padding, options->charset, (uint32_t)size);
    return TENLODE_OK;
}

static tenlode_status check_pair(tenlode_dtype dtype, tenlode_dtype stored, tenlode_error *err)
{
    if (dtype_is_number(dtype) ? dtype_is_number(stored)
                               : dtype == TENLODE_STRING && stored == TENLODE_STRING)
        return TENLODE_OK;
    return error_set(err, TENLODE_ERR_TYPE, "%s cannot be stored as %s", tenlode_dtype_name(dtype),
                     tenlode_dtype_name(stored));
}

tenlode_status encode_choose_type(const tenlode_tensor *tensor, uint64_t count,
                                  const tenlode_write_options *options, tenlode_type *type,
                                  tenlode_error *err)
{
    if ((unsigned)options->byte_order > TENLODE_BIG_ENDIAN ||
        (unsigned)options->padding > TENLODE_SPACE_PADDED ||
        (unsigned)options->charset > TENLODE_ASCII)
        return error_set(err, TENLODE_ERR_ARGUMENT, "no such byte order, padding or charset");
    const tenlode_dtype stored = options->stored_dtype ? options->stored_dtype : tensor->dtype;
    TRY(check_pair(tensor->dtype, stored, err));
    if (stored == TENLODE_STRING)
        return choose_string_type(tensor, count, options, type, err);
    *type = type_of_number(stored, options->byte_order ? options->byte_order == TENLODE_BIG_ENDIAN
                                                       : HOST_IS_BIG_ENDIAN);
    return TENLODE_OK;
}

/* Trailing spaces are not a loss in a space-padded string: they are how Fortran ends one. */
static tenlode_status check_text(tenlode_text text, uint64_t index, const tenlode_type *type,
                                 tenlode_error *err)
{
    if (text.size == 0)
        return TENLODE_OK;
    if (!text.bytes)
        return error_set(err, TENLODE_ERR_ARGUMENT, "string %" PRIu64 " is NULL", index);
    if (text.size > TENLODE_MAX_STRING)
        return too_long(text.size, err);
    if (type->padding != TENLODE_VARIABLE_LENGTH && text.size > type->item_size)
        return error_set(err, TENLODE_ERR_RANGE,
                         "element %" PRIu64 " (%" PRIu64 " bytes) does not fit a string of %u",
                         index, text.size, type->item_size);
    const bool ends_at_nul =
        type->padding == TENLODE_VARIABLE_LENGTH || type->padding == TENLODE_NULL_TERMINATED;
    if (ends_at_nul ? memchr(text.bytes, 0, (size_t)text.size) != NULL : !text.bytes[text.size - 1])
        return error_set(err, TENLODE_ERR_RANGE,
                         "element %" PRIu64 " has a NUL byte, which this kind of string would lose",
                         index);
    return TENLODE_OK;
}

tenlode_status encode_text(tenlode_text text, uint64_t index, const tenlode_type *type,
                           uint8_t *fixed, tenlode_error *err)
{
    while (type->padding == TENLODE_SPACE_PADDED && text.bytes && text.size > type->item_size &&
           text.bytes[text.size - 1] == ' ')
        text.size--;
    TRY(check_text(text, index, type, err));
    if (!fixed)
        return TENLODE_OK;
    memset(fixed, type->padding == TENLODE_SPACE_PADDED ? ' ' : 0, type->item_size);
    if (text.size)
        memcpy(fixed, text.bytes, (size_t)text.size);
    return TENLODE_OK;
}

static tenlode_status encode_texts(const tenlode_text *texts, uint64_t count,
                                   const tenlode_type *type, uint8_t *fixed, tenlode_error *err)
{
    for (uint64_t i = 0; i < count; i++)
        TRY(encode_text(texts[i], i, type, fixed ? fixed + i * type->item_size : NULL, err));
    return TENLODE_OK;
}

tenlode_status encode_items(tenlode_dtype dtype, const void *data, uint64_t count,
                            const tenlode_type *type, tenlode_cast_rule rule, buffer *scratch,
                            const void **items, tenlode_error *err)
{
    TRY(check_pair(dtype, type->dtype, err));
    if (count && !data)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the tensor's data is NULL");
    const cast_plan plan = {.from = dtype,
                            .to = type->dtype,
                            .rule = rule,
                            .swap_to = type->big_endian != HOST_IS_BIG_ENDIAN,
                            .odd_to = {type->bits, type->item_size}};
    const bool is_text = dtype == TENLODE_STRING;
    *items = data ? data : "";
    if (is_text && type->padding == TENLODE_VARIABLE_LENGTH)
        return encode_texts(data, count, type, NULL, err);
    if (!is_text && cast_is_copy(&plan))
        return TENLODE_OK;

    uint64_t size = 0;
    uint8_t *encoded =
        checked_mul(count, type->item_size, &size) ? buffer_reuse(scratch, size) : NULL;
    if (!encoded)
        return error_memory(err);
    *items = encoded;
    if (is_text)
        return encode_texts(data, count, type, encoded, err);
    const size_t done = cast_run(&plan, data, encoded, (size_t)count);
    if (done < count)
        return cast_explain(&plan, (const uint8_t *)data + done * tenlode_dtype_size(dtype), done,
                            err);
    return TENLODE_OK;
}
