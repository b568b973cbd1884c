/* The type in the header of a .npy file, in the spellings that numpy.load takes. */
#ifndef TENLODE_STORES_NUMPY_DESCR_H
#define TENLODE_STORES_NUMPY_DESCR_H

#include "base/error.h"
#include "stores/numpy/literal.h"
#include "stores/type.h"

#define npy_damaged(err, ...)                                                                      \
    error_set(err, TENLODE_ERR_CORRUPT, "damaged NumPy header: " __VA_ARGS__)

/* The type lives in `memory`. Its note names the titles and fields of no size that it lacks. */
TENLODE_NODISCARD tenlode_status descr_parse(const literal *descr, arena *memory,
                                             const tenlode_type **type, bool *has_unicode,
                                             tenlode_error *err);

TENLODE_NODISCARD tenlode_status descr_parse_shape(const literal *tuple, uint64_t *shape,
                                                   uint32_t *rank, tenlode_error *err);

#endif
