/*
 * Copying one tensor, attribute or committed type. The source is read under its view and the
 * target is written after that, so that both may be one file.
 */
#ifndef TENLODE_API_COPY_VALUE_H
#define TENLODE_API_COPY_VALUE_H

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

void value_copier_init(value_copier *vc, copier *c);
void value_copier_free(value_copier *vc);

TENLODE_NODISCARD tenlode_status describe_original(value_copier *vc, tenlode_error *err);

/* The rest copy what was described last. A tensor with references is only defined by the first. */
TENLODE_NODISCARD tenlode_status copy_tensor(value_copier *vc, uint8_t order, tenlode_error *err);
TENLODE_NODISCARD tenlode_status copy_tensor_references(value_copier *vc, tenlode_error *err);
TENLODE_NODISCARD tenlode_status copy_attr(value_copier *vc, const char *name, tenlode_error *err);
TENLODE_NODISCARD tenlode_status copy_committed_type(value_copier *vc, tenlode_error *err);

#endif
