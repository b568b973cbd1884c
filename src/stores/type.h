/* The type model: how one stored element is laid out, whichever store holds it. */
#ifndef TENLODE_STORES_TYPE_H
#define TENLODE_STORES_TYPE_H

#include <stdbool.h>

#include "base/arena.h"
#include "tenlode/tenlode.h"

typedef struct store_type store_type;

typedef struct store_field {
    const char *name;
    uint32_t offset; /* offset + type->size lies within one record */
    const store_type *type;
} store_field;

typedef struct store_label {
    const char *name;
    uint64_t bits; /* the stored integer, zero-extended */
} store_label;

/*
 * An element is `items` items of `dtype`, back to back. Numbers are tenlode_dtype_size() bytes.
 * A variable-length string is a handle: when reading, the store's own, for store_ops.text();
 * when writing, a tenlode_text, which need not be aligned.
 */
struct store_type {
    tenlode_dtype dtype;
    tenlode_flavor flavor;
    uint32_t size;      /* items * item_size, at least 1 */
    uint32_t item_size; /* a record's includes its padding */
    uint32_t items;     /* the product of `shape` */
    uint32_t rank;      /* axes of array types, outermost first, then an opaque type's size */
    const uint64_t *shape;
    bool big_endian;
    bool needs_libhdf5; /* TENLODE_OTHER here, but libhdf5 may be able to widen it */
    tenlode_padding padding;
    tenlode_charset charset;
    uint32_t field_count;
    uint32_t label_count;
    const store_field *fields;
    const store_label *labels; /* of an enum */
    const char *note; /* TENLODE_OTHER: what it is, as in "object reference"; opaque: the tag */
};

/* A number or a bool with no axes of its own. */
store_type type_of_number(tenlode_dtype dtype, bool big_endian);

/* A string of `size` bytes; for TENLODE_VARIABLE_LENGTH, that is the size of its handle. */
store_type type_of_string(tenlode_padding padding, tenlode_charset charset, uint32_t size);

/* Whether it, or a field at any depth, is a variable-length string. */
bool type_has_handles(const store_type *type);

/* The first part of it that is TENLODE_OTHER, or NULL. */
const store_type *type_find_other(const store_type *type);

/* A deep copy that lives in `memory`; NULL when memory runs out. */
const store_type *type_clone(const store_type *type, arena *memory);

/* Whether an enum over `dtype` with these labels is a bool: FALSE = 0, TRUE = 1, in any case. */
bool labels_mean_bool(tenlode_dtype dtype, const store_label *labels, uint32_t count);

/* Turns a record of two packed floats named r/i or real/imag, in any case, into a complex. */
void type_recognise_complex(store_type *record);

#endif
