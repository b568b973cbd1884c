/*
 * Elements that wait in a scratch file, with all that they point to. They come piece by piece, each
 * piece cut into parcels, and go out in another order: the parcels of a piece one after another,
 * but the pieces side by side.
 */
#ifndef TENLODE_API_BLOCKS_SPOOL_H
#define TENLODE_API_BLOCKS_SPOOL_H

#include "base/buffer.h"
#include "base/scratch_file.h"
#include "tenlode/types.h"

/* What elements in memory look like. */
typedef struct element_form {
    size_t size;
    const tenlode_type *type; /* NULL if they point to nothing */
} element_form;

element_form element_form_of(const tenlode_type *type);

/* All zeros is an empty one. */
typedef struct spool {
    scratch_file file;
    buffer places; /* uint64_t: where the current parcel of each piece lies */
    buffer parcel;
} spool;

/* These two are false if the disk or the memory has no room. */
bool spool_begin_piece(spool *s);
bool spool_add(spool *s, element_form form, const void *elements, uint64_t count);

static inline size_t spool_pieces(const spool *s)
{
    return s->places.size / sizeof(uint64_t);
}

/* Makes `into` the current parcel of a piece: *count elements, then what they point to. */
TENLODE_NODISCARD tenlode_status spool_read(const spool *s, size_t piece, element_form form,
                                            buffer *into, uint64_t *count, tenlode_error *err);

/* Moves a piece on to its next parcel. */
TENLODE_NODISCARD tenlode_status spool_advance(spool *s, size_t piece, tenlode_error *err);

/* Forgets all pieces, and keeps their room. */
void spool_clear(spool *s);

void spool_free(spool *s);

#endif
