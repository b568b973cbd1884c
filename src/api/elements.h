/* Whole stored elements of a value, in the form in which a store takes them for writing. */
#ifndef TENLODE_API_ELEMENTS_H
#define TENLODE_API_ELEMENTS_H

#include "api/convert.h"

/* All zeros is ready for elements_begin(), which may be called for one value after another. */
typedef struct element_reader {
    /*
     * Called, while the value's view is held, on each reference that leads somewhere. Unless that
     * is in another file, it leads nowhere in the copy until it is given a `path`.
     */
    reference_mapper *map_reference;
    void *context;

    value *value;
    const tenlode_type *type; /* of the elements that come out */
    buffer stored;
    buffer resolved;
    arena types; /* lasts until the next value */
    converter converter;
} element_reader;

/* The elements will have the stored type, in the form for writing, with nothing changed. */
TENLODE_NODISCARD tenlode_status elements_begin(element_reader *r, value *v, tenlode_error *err);

/* They will have `type`, which is in that form and outlasts the reading, by the default casts. */
TENLODE_NODISCARD tenlode_status elements_begin_as(element_reader *r, value *v,
                                                   const tenlode_type *type, tenlode_error *err);

/*
 * These two lend their result until the next call of either. *elements is NULL if their strings,
 * sequences and references take more than `text_room` bytes.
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
