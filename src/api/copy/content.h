/* Moves the elements of the value that was described last, once its definition is chosen. */
#ifndef TENLODE_API_COPY_CONTENT_H
#define TENLODE_API_COPY_CONTENT_H

#include "api/copy/value_copier.h"

/* Gives the definition the source's fill value. */
TENLODE_NODISCARD tenlode_status content_read_fill(value_copier *vc, tenlode_error *err);

/* Makes the tensor in the target. `elements` is all of them, or NULL. */
TENLODE_NODISCARD tenlode_status content_define(value_copier *vc, const void *elements,
                                                tenlode_error *err);

/* These two copy what has storage: decoded, or chunk by chunk as it is. If any has, they define. */
TENLODE_NODISCARD tenlode_status content_copy_elements(value_copier *vc, tenlode_error *err);
TENLODE_NODISCARD tenlode_status content_copy_chunks(value_copier *vc, tenlode_error *err);

/* Lends all elements of an attribute. */
TENLODE_NODISCARD tenlode_status content_read_attr(value_copier *vc, const void **elements,
                                                   tenlode_error *err);

#endif
