/*
 * Committed types that stay shared. One that a value needs before its own turn is made under a
 * spare name, and moved when that turn comes. If it never does, the type loses the name again.
 */
#ifndef TENLODE_API_COPY_SHARED_TYPES_H
#define TENLODE_API_COPY_SHARED_TYPES_H

#include "api/copy/copier.h"

/* All zeros but for the first two is a new one. */
typedef struct shared_types {
    copier *copier;
    const char *spare_group; /* of the target; it exists, and is not being walked */
    buffer spares;           /* an object key for each type that got a spare name */
    map is_spare;            /* from those keys to whether it still has that name */
    uint64_t names_tried;
} shared_types;

/* The path in the target of the current source's committed type `id`. */
TENLODE_NODISCARD tenlode_status shared_types_find(shared_types *s, uint64_t id,
                                                   const tenlode_type *type, const char **path,
                                                   tenlode_error *err);

/* If that type has a spare name, it moves to the copier's path. */
TENLODE_NODISCARD tenlode_status shared_types_name(shared_types *s, object_key key, bool *has_moved,
                                                   tenlode_error *err);

TENLODE_NODISCARD tenlode_status shared_types_finish(shared_types *s, tenlode_error *err);
void shared_types_free(shared_types *s);

#endif
