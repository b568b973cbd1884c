/* From the whole elements that a store delivers to the items that a caller selected. */
#ifndef TENLODE_API_PROJECTION_H
#define TENLODE_API_PROJECTION_H

#include "api/value.h"

/* A caller's slice, checked against a value. */
typedef struct selection {
    bool is_all; /* then `slice` is not set */
    uint64_t count;
    tenlode_range slice[TENLODE_MAX_RANK]; /* on an axis with a list, only its count */
    bool has_lists;                        /* otherwise the rest is not set */
    bool are_points; /* all lists but the first then have a count of 1 in `slice` */
    tenlode_indices lists[TENLODE_MAX_RANK];
} selection;

TENLODE_NODISCARD tenlode_status selection_settle(selection *s, const value *v,
                                                  const tenlode_range *given, uint32_t given_rank,
                                                  tenlode_error *err);

/* Likewise from the options of a read, which may have lists. */
TENLODE_NODISCARD tenlode_status selection_for_reading(selection *s, const value *v,
                                                       const tenlode_read_options *options,
                                                       tenlode_error *err);

/* Fails unless a caller's buffer is for just the selected items. */
TENLODE_NODISCARD tenlode_status selection_check_buffer(const selection *s, const value *v,
                                                        const void *dst, uint64_t count,
                                                        tenlode_error *err);

/* The place in the whole value of selected item number `index`, which is how errors name it. */
uint64_t selection_locate(const selection *s, const value *v, uint64_t index);

/* Delivers the selected whole elements, as stored. The selection is not empty. */
TENLODE_NODISCARD tenlode_status read_selected(value *v, const selection *s, store_sink *elements,
                                               tenlode_error *err);

/* Delivers the selected items, as stored, to a sink whose elements are single items. */
TENLODE_NODISCARD tenlode_status read_items(value *v, const selection *s, store_sink *items,
                                            tenlode_error *err);

/* Makes those items, of `size` bytes each, the content of a buffer. */
TENLODE_NODISCARD tenlode_status read_items_into(value *v, const selection *s, uint32_t size,
                                                 buffer *items, tenlode_error *err);

#endif
