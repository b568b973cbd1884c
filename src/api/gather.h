/* Reads lists of indices, in any order and with repeats, by few reads of boxes. */
#ifndef TENLODE_API_GATHER_H
#define TENLODE_API_GATHER_H

#include "api/value.h"

/*
 * As value_read_stored(), but an axis whose entry in `lists` has items takes those, which lie
 * within the shape, in place of its range. The selection is not empty.
 */
TENLODE_NODISCARD tenlode_status gather_stored(value *v, const tenlode_range *slice,
                                               const tenlode_indices *lists, store_sink *sink,
                                               tenlode_error *err);

/* Reading this many bytes of the value in vain costs about as much as one more read. */
uint64_t gather_widest_gap(const value *v);

#endif
