/* Facts about dtypes. */
#ifndef TENLODE_BASE_DTYPE_H
#define TENLODE_BASE_DTYPE_H

#include <stdbool.h>

#include "tenlode/types.h"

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

/* What is left of a type without its arrays. */
static inline const tenlode_type *type_item(const tenlode_type *type)
{
    while (type->type_class == TENLODE_CLASS_ARRAY)
        type = type->base;
    return type;
}

/* A string of fixed length, less its padding. */
tenlode_text text_without_padding(const tenlode_type *type, const char *bytes);

/* The integer of `size` bytes, or TENLODE_NO_DTYPE. */
tenlode_dtype dtype_of_integer(uint64_t size, bool is_signed);

/* tenlode_bits.normalisation */
enum { MANTISSA_TOP_STORED = 0, MANTISSA_TOP_SET = 1, MANTISSA_TOP_IMPLIED = 2 };

/* Bytes of the widest odd number that is cast. */
#define WIDEST_ODD_NUMBER 32

/* Where the bits of a bool, an integer or a float are. Only a float has an exponent. */
const tenlode_bits *dtype_bits(tenlode_dtype dtype);

/* The integer or float that has just these bits and this size, or TENLODE_NO_DTYPE. */
tenlode_dtype dtype_with_bits(const tenlode_bits *bits, uint32_t size);

/* Whether it is known, and within reach, what an odd number's bits mean. */
bool bits_can_be_cast(const tenlode_bits *bits, uint32_t size);

/* The dtype that holds an odd number; for a float that none holds, the widest. Or TENLODE_OTHER. */
tenlode_dtype dtype_for_odd(const tenlode_bits *bits, uint32_t size);

#endif
