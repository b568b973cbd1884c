/* What the copy of one value knows of its source and its target. */
#ifndef TENLODE_API_COPY_VALUE_COPIER_H
#define TENLODE_API_COPY_VALUE_COPIER_H

#include "api/copy/references.h"
#include "api/copy/shared_types.h"
#include "api/elements.h"

/* What the copier's source is. It lasts until the next one is described. */
typedef struct original {
    object_key key;
    tenlode_kind kind;
    bool is_shared;
    uint8_t order;
    const char *comment; /* or NULL */
    bool has_references;
    bool has_stored_chunks;
    bool has_fill;
    tenlode_fill_time fill_time;
    store_value value; /* of all but a group */
} original;

typedef struct value_copier {
    copier *copier;
    reference_map references;
    shared_types types;
    original original;
    arena memory;
    const tenlode_type *read_type;
    store_definition definition;
    element_reader reader;
    element_reader fill_reader;
    buffer boxes;
    buffer chunks;
} value_copier;

#endif
