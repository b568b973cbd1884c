/* Turns the references of a value into ones that lead to the copies of their objects. */
#ifndef TENLODE_API_COPY_REFERENCES_H
#define TENLODE_API_COPY_REFERENCES_H

#include "api/copy/copier.h"
#include "base/scale_batch.h"

/* All zeros but for `copier` is a new one. */
typedef struct reference_map {
    copier *copier;
    buffer misses; /* pointers to the references that lead to nothing that was copied */
    bool has_noted_dangling;
    bool has_offered_outside;
    bool must_attach_scales;
    scale_batch scales;
} reference_map;

/* Before each value. */
static inline void references_begin(reference_map *m)
{
    m->has_noted_dangling = m->has_offered_outside = false;
}

/* For element_reader.map_reference. It does not touch the source, whose view is taken.
 * A reference into another file stays as it is, like an external link. */
TENLODE_NODISCARD tenlode_status references_map(void *context, store_reference *reference,
                                                tenlode_error *err);

/*
 * Settles the rest, once the view is free. `attr` names the attribute that was read, or is NULL.
 * If that binds scales to objects that were not copied, it is not to be written.
 */
TENLODE_NODISCARD tenlode_status references_settle(reference_map *m, const char *attr,
                                                   arena *memory, bool *is_written,
                                                   tenlode_error *err);

/* If `must_attach_scales`, call it last for each object that had references, and apply `scales`. */
TENLODE_NODISCARD tenlode_status references_gather_scales(reference_map *m, tenlode_error *err);

#endif
