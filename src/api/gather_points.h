/* Reads single points, in any order and with repeats, by few reads of boxes. */
#ifndef TENLODE_API_GATHER_POINTS_H
#define TENLODE_API_GATHER_POINTS_H

#include "api/value.h"

/*
 * As gather_stored(), but the lists have one length, and their items of one number make a point.
 * In the result, the points take the place of the first axis that has a list.
 */
TENLODE_NODISCARD tenlode_status gather_points(value *v, const tenlode_range *slice,
                                               const tenlode_indices *lists, store_sink *sink,
                                               tenlode_error *err);

#endif
