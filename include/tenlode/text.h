/* Values as text for people, the same in every locale. The rules of tenlode.h hold here too. */
#ifndef TENLODE_TEXT_H
#define TENLODE_TEXT_H

#include "tenlode/columns.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TENLODE_NUMBER_TEXT_SIZE 64
#define TENLODE_SHAPE_TEXT_SIZE (TENLODE_MAX_RANK * 22 + 3)

/*
 * Writes one element of a dtype of numbers, and a NUL; returns the length. A float gets the fewest
 * digits that read back the same, or is NaN, Infinity or -Infinity. A complex number looks like
 * 1.5-2j, and a bool is true or false. Any other dtype gives "".
 */
TENLODE_API size_t tenlode_number_text(tenlode_dtype dtype, const void *element,
                                       char text[TENLODE_NUMBER_TEXT_SIZE]);

/* Writes a shape of at most TENLODE_MAX_RANK axes, as in "(2, 3)", and returns `text`. */
TENLODE_API const char *tenlode_shape_text(uint32_t rank, const uint64_t *shape,
                                           char text[TENLODE_SHAPE_TEXT_SIZE]);

/*
 * Fills `out` with `count` elements of a type in memory, with commas between them, and a NUL that
 * its size does not count. A string is in quotes, a sequence or an array in brackets, a record in
 * parentheses, and a reference is its target. `source` is the value that they were read from.
 *
 * A `limit` other than 0 makes a preview: after about that many bytes the rest is "...", and what
 * no C type holds is "?" rather than TENLODE_ERR_UNSUPPORTED.
 */
TENLODE_CALL tenlode_elements_text(tenlode_node source, const tenlode_type *type,
                                   const void *elements, uint64_t count, size_t limit,
                                   tenlode_buffer *out, tenlode_error *err);

/*
 * Decodes the character at the start of `size` bytes, and returns its size. If it is not valid
 * UTF-8 that is 0, and *code is the first byte, if there is one.
 */
TENLODE_API size_t tenlode_character(const char *text, size_t size, uint32_t *code);

/* Whether a terminal would act on the character rather than show it. */
TENLODE_API int32_t tenlode_is_control(uint32_t code);

#ifdef __cplusplus
}
#endif
#endif
