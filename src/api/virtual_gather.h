/* Collects the elements of a virtual tensor from its sources. */
#ifndef TENLODE_API_VIRTUAL_GATHER_H
#define TENLODE_API_VIRTUAL_GATHER_H

#include "api/elements.h"
#include "api/virtual_plan.h"

/* Set the first four fields, and leave the rest zero. */
typedef struct virtual_gatherer {
    const place *place;
    value_runner *run;
    const store_value *stored; /* with the plan's shape, and a type in the form for writing */
    const virtual_plan *plan;
    element_reader reader;
    buffer arenas; /* what the gathered handles point to */
    buffer met;    /* the numbers of the pieces that the current slice may meet */
} virtual_gatherer;

/*
 * Overwrites those elements of the dense `dst` that are mapped. `slice` has a range even for a
 * scalar. Without a `dst`, the sources are only checked: their types, and what they have stored.
 */
TENLODE_NODISCARD tenlode_status virtual_gather(virtual_gatherer *g, const tenlode_range *slice,
                                                uint8_t *dst, tenlode_error *err);

/* Ends the handles that were gathered so far. */
void virtual_gatherer_forget(virtual_gatherer *g);
void virtual_gatherer_free(virtual_gatherer *g);

#endif
