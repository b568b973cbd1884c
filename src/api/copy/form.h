/* The type and the storage that a copy gets, with a note of each meaning that changes. */
#ifndef TENLODE_API_COPY_FORM_H
#define TENLODE_API_COPY_FORM_H

#include "api/copy/copier.h"

/* *read is the type that elements are read as; *copy is set as far as its shape. */
TENLODE_NODISCARD tenlode_status form_choose_type(const copier *c, const store_value *source,
                                                  arena *memory, const tenlode_type **read,
                                                  store_value *copy, tenlode_error *err);

/* Call it once the copy is made. */
void form_note_changes(const copier *c, const tenlode_type *source);

/*
 * Sets the layout, chunks, filters and maximum shape of `copy`, whose type, shape and fill are set.
 * *keeps_chunks tells whether the source's can be copied as they are stored. `chunk`, which may be
 * NULL, counts unless the options have one.
 */
TENLODE_NODISCARD tenlode_status form_choose_storage(const copier *c, const store_value *source,
                                                     bool may_keep_chunks, const uint64_t *chunk,
                                                     store_definition *copy, arena *memory,
                                                     bool *keeps_chunks, tenlode_error *err);

/* Whether the options choose the storage of a tensor of that rank. */
bool form_is_chosen(const copier *c, uint32_t rank);

/* Leaves `copy` virtual, with mappings in `memory`, if it can still reach all its sources. */
TENLODE_NODISCARD tenlode_status form_keep_virtual(const copier *c, const store_value *source,
                                                   store_definition *copy, arena *memory,
                                                   tenlode_storage **storage, tenlode_error *err);

#endif
