/*
 * Takes elements in memory apart, as tenlode_read_typed() and the block reader give them: records
 * into their fields, and sequences into their items. The rules of tenlode.h hold here too.
 */
#ifndef TENLODE_COLUMNS_H
#define TENLODE_COLUMNS_H

#include "tenlode/types.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Memory that calls fill again and again, and grow as they need. Start it as zeros, and at the end
 * release `bytes` with tenlode_free(), whether or not a call has failed.
 */
typedef struct tenlode_buffer {
    void *bytes;
    size_t size; /* in use */
    size_t capacity;
} tenlode_buffer;

/* What is left of a type without its arrays. */
TENLODE_API const tenlode_type *tenlode_type_item(const tenlode_type *type);

/* The integer of an enum's label number `index`, sign-extended if the enum is signed. */
TENLODE_API uint64_t tenlode_label_number(const tenlode_type *type, uint32_t index);

/* One part of every element: a field at any depth, or the items of sequences. */
typedef struct tenlode_column {
    const struct tenlode_column
        *outer;               /* records or sequences; NULL: this is the elements themselves */
    const tenlode_type *type; /* in memory */
    uint32_t offset;          /* within a record */
} tenlode_column;

/*
 * Fills `out` with the *item_count items that a column has in `count` elements, end to end. Strings
 * of any kind are tenlode_text, which points into the elements and may lack a NUL.
 */
TENLODE_CALL tenlode_column_gather(const tenlode_column *column, const void *elements,
                                   uint64_t count, tenlode_buffer *out, uint64_t *item_count,
                                   tenlode_error *err);

#ifdef __cplusplus
}
#endif
#endif
