/* From the whole elements that a store delivers to the items that a caller selected. */
#ifndef TENLODE_API_PROJECTION_H
#define TENLODE_API_PROJECTION_H

#include "api/value.h"

/* A caller's slice, checked against a value. */
typedef struct selection {
    bool is_all; /* then `slice` is not set */
    uint64_t count;
    tenlode_range slice[TENLODE_MAX_RANK];
} selection;

TENLODE_NODISCARD tenlode_status selection_settle(selection *s, const value *v,
                                                  const tenlode_range *given, uint32_t given_rank,
                                                  tenlode_error *err);

/* Delivers the selected items, as stored, to a sink whose elements are single items. */
TENLODE_NODISCARD tenlode_status read_items(value *v, const selection *s, store_sink *items,
                                            tenlode_error *err);

#endif
