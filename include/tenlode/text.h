/* Values as text for people, the same in every locale. The rules of tenlode.h hold here too. */
#ifndef TENLODE_TEXT_H
#define TENLODE_TEXT_H

#include "tenlode/types.h"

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

#ifdef __cplusplus
}
#endif
#endif
