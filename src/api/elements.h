/* Whole stored elements of a value, in the form in which a store takes them for writing. */
#ifndef TENLODE_API_ELEMENTS_H
#define TENLODE_API_ELEMENTS_H

#include "api/value.h"

/* All zeros is ready for elements_begin(), which may be called for one value after another. */
typedef struct element_reader {
    value *value;
    const tenlode_type *type; /* the stored one, with a tenlode_text for each handle */
    buffer stored;
    buffer resolved;
    arena types;
    arena strings;
} element_reader;

TENLODE_NODISCARD tenlode_status elements_begin(element_reader *r, value *v, tenlode_error *err);

/* Reads `count` elements and their strings, and keeps none of them. */
TENLODE_NODISCARD tenlode_status elements_verify(element_reader *r, const tenlode_range *slice,
                                                 uint64_t count, tenlode_error *err);

/*
 * These two lend their result until the next call of either. *elements is NULL if their strings
 * take more than `text_room` bytes.
 */
TENLODE_NODISCARD tenlode_status elements_read(element_reader *r, const tenlode_range *slice,
                                               uint64_t count, uint64_t text_room,
                                               const void **elements, tenlode_error *err);
TENLODE_NODISCARD tenlode_status elements_fill(element_reader *r, const void **element,
                                               tenlode_error *err);

/* How many elements one read of a stream should take. */
uint64_t elements_per_block(const element_reader *r);

void elements_free(element_reader *r);

#endif
