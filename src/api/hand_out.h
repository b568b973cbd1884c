/* The last step of a typed read. No view of the file may be held. */
#ifndef TENLODE_API_HAND_OUT_H
#define TENLODE_API_HAND_OUT_H

#include "api/convert.h"

/*
 * Moves what `count` converted elements lead to onto the end of `result`, which has room for
 * `c->spent` more bytes, and makes each of their references a tenlode_reference.
 */
TENLODE_NODISCARD tenlode_status hand_out(const converter *c, void *elements, uint64_t count,
                                          buffer *result, tenlode_error *err);

#endif
