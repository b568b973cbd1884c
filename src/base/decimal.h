/* Numbers as decimal text, whatever the locale. */
#ifndef TENLODE_BASE_DECIMAL_H
#define TENLODE_BASE_DECIMAL_H

#include "tenlode/tenlode.h"

#define DECIMAL_SIZE 64

/*
 * Writes one element of any dtype of numbers, and a NUL; returns the length. A float gets the
 * fewest digits that read back the same, or is NaN, Infinity or -Infinity. A complex number looks
 * like 1.5-2j, and a bool is true or false.
 */
size_t decimal_write(char text[DECIMAL_SIZE], tenlode_dtype dtype, const void *element);

#endif
