/* NumPy's unicode strings, whose code points take 32 bits each, to and from UTF-8. */
#ifndef TENLODE_STORES_NUMPY_UNICODE_H
#define TENLODE_STORES_NUMPY_UNICODE_H

#include "stores/type.h"

/*
 * Writes up to 4 bytes and returns their number, or 0 if `code` is no character. U+DC80 to U+DCFF
 * give one byte each, as Python's "surrogateescape" has it.
 */
size_t utf8_from_code(uint32_t code, uint8_t *dst);

/*
 * Returns the number of characters in `text`, or SIZE_MAX if it is not UTF-8. Unless `codes` is
 * NULL it receives them, in the host's byte order and at any alignment.
 */
size_t utf8_to_codes(tenlode_text text, uint8_t *codes);

/* Turns every unicode string in `count` elements into NUL-padded UTF-8, in the same place. */
TENLODE_NODISCARD tenlode_status unicode_decode(const tenlode_type *type, uint8_t *elements,
                                                uint64_t count, tenlode_error *err);

#endif
