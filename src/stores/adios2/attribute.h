/* An ADIOS2 attribute as some step has it: the engine's own, or a copy from an earlier step. */
#ifndef TENLODE_STORES_ADIOS2_ATTRIBUTE_H
#define TENLODE_STORES_ADIOS2_ATTRIBUTE_H

#include <adios2_c.h>
#include <stdbool.h>

#include "base/buffer.h"
#include "tenlode/tenlode.h"

/* Its bytes follow it: the numbers, or else the size of each string and then their text. */
typedef struct attribute_copy {
    tenlode_dtype dtype;
    bool is_scalar;
    bool is_readable;
    bool is_char;
    uint64_t count;
    uint64_t size;
    uint64_t unused; /* so that any number after it is aligned */
} attribute_copy;

/* All zeros is none. */
typedef struct native_attribute {
    const adios2_attribute *live;
    adios2_adios *adios; /* that holds a live one */
    const attribute_copy *copy;
} native_attribute;

static inline bool attribute_exists(native_attribute a)
{
    return a.live || a.copy;
}

/* Makes `room` an attribute_copy with its bytes, and no stray ones. False if memory runs out. */
bool attribute_save(native_attribute live, buffer *room);

/* Whether it exists and has from one to `most` numbers of that type. Gives their *count. */
bool attribute_get(native_attribute a, tenlode_dtype dtype, void *dst, size_t most, size_t *count);

/* The one unsigned number of an attribute of that type, or `otherwise`. */
uint64_t attribute_number(native_attribute a, tenlode_dtype dtype, uint64_t otherwise);

#endif
