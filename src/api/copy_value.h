/* Copying one tensor, attribute or committed type to another file. */
#ifndef TENLODE_API_COPY_VALUE_H
#define TENLODE_API_COPY_VALUE_H

#include "api/change.h"
#include "api/elements.h"

typedef struct copier {
    tenlode_file *target;
    tenlode_copy_options options;
    buffer path;     /* of the object in the target */
    bool is_partial; /* a value has been begun in the target, so it cannot be left out */
    uint64_t objects;
    uint64_t bytes;
    element_reader reader;
    buffer boxes;
    map shared; /* from the ids of objects with several links to their paths in the target */
    arena shared_paths;
} copier;

/* A value_action on a copier: the value goes to its `path`. */
value_action copy_value;

/* Applies a change at the copier's path. An error names the target. */
TENLODE_NODISCARD tenlode_status copy_change(copier *c, change *what, tenlode_error *err);

TENLODE_NODISCARD tenlode_status copy_report_progress(const copier *c, tenlode_error *err);

#endif
