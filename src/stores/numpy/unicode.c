#include "stores/numpy/unicode.h"

#include <string.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/utf8.h"
#include "stores/numpy/header.h"

size_t utf8_from_code(uint32_t code, uint8_t *dst)
{
    if (code < 0x80 || (code >= 0xDC80 && code <= 0xDCFF)) {
        dst[0] = (uint8_t)code;
        return 1;
    }
    if (code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        return 0;
    const size_t size = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = size; --i > 0; code >>= 6)
        dst[i] = (uint8_t)(0x80 | (code & 0x3F));
    dst[0] = (uint8_t)(0xFF00U >> size | code);
    return size;
}

size_t utf8_to_codes(tenlode_text text, uint8_t *codes)
{
    size_t count = 0;

    for (size_t at = 0; at < text.size; count++) {
        uint32_t code = 0;
        const size_t size = utf8_decode(text.bytes + at, (size_t)text.size - at, &code);
        if (size == 0)
            return SIZE_MAX;
        if (codes)
            memcpy(codes + 4 * count, &code, 4);
        at += size;
    }
    return count;
}

static tenlode_status decode_string(const tenlode_type *type, uint8_t *string, tenlode_error *err)
{
    size_t used = 0;

    for (size_t at = 0; at < type->item_size; at += 4) {
        const uint32_t stored = (uint32_t)load_le(string + at, 4);
        const uint32_t code = type->big_endian ? __builtin_bswap32(stored) : stored;
        const size_t size = utf8_from_code(code, string + used);
        if (size == 0)
            return error_set(err, TENLODE_ERR_CORRUPT,
                             "a string holds U+%04" PRIX32 ", which is not a character", code);
        used += size;
    }
    memset(string + used, 0, type->item_size - used);
    return TENLODE_OK;
}

tenlode_status unicode_decode(const tenlode_type *type, uint8_t *elements, uint64_t count,
                              tenlode_error *err)
{
    if (!npy_is_unicode(type) && type->field_count == 0)
        return TENLODE_OK;
    for (uint64_t i = 0; i < count * type->items; i++) {
        uint8_t *item = elements + i * type->item_size;
        if (npy_is_unicode(type))
            TRY(decode_string(type, item, err));
        for (uint32_t f = 0; f < type->field_count; f++)
            TRY(unicode_decode(type->fields[f].type, item + type->fields[f].offset, 1, err));
    }
    return TENLODE_OK;
}
