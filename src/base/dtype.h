/* Facts about dtypes. */
#ifndef TENLODE_BASE_DTYPE_H
#define TENLODE_BASE_DTYPE_H

#include <stdbool.h>

#include "tenlode/tenlode.h"

/* Bool counts as a number. */
static inline bool dtype_is_number(tenlode_dtype dtype)
{
    return dtype >= TENLODE_BOOL && dtype <= TENLODE_C128;
}

static inline bool dtype_is_signed(tenlode_dtype dtype)
{
    return dtype >= TENLODE_I8 && dtype <= TENLODE_I64;
}

static inline bool dtype_is_unsigned(tenlode_dtype dtype)
{
    return dtype >= TENLODE_U8 && dtype <= TENLODE_U64;
}

static inline bool dtype_is_integer(tenlode_dtype dtype)
{
    return dtype_is_signed(dtype) || dtype_is_unsigned(dtype);
}

static inline bool dtype_is_float(tenlode_dtype dtype)
{
    return dtype >= TENLODE_F16 && dtype <= TENLODE_LONG_DOUBLE;
}

static inline bool dtype_is_complex(tenlode_dtype dtype)
{
    return dtype == TENLODE_C64 || dtype == TENLODE_C128;
}

/* The dtype of a complex number's parts; any other dtype itself. */
static inline tenlode_dtype dtype_part(tenlode_dtype dtype)
{
    return dtype == TENLODE_C64 ? TENLODE_F32 : dtype == TENLODE_C128 ? TENLODE_F64 : dtype;
}

/* The integer of `size` bytes, or TENLODE_NO_DTYPE. */
tenlode_dtype dtype_of_integer(uint64_t size, bool is_signed);

#endif
