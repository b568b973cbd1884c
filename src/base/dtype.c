#include "base/dtype.h"

#include <float.h>
#include <string.h>

#include "base/checked.h"
#include "base/host.h"

_Static_assert(sizeof(tenlode_dtype) == 4, "the ABI has 32-bit enums: drop -fshort-enums");

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {
    [TENLODE_NO_DTYPE] = {"none", 0},
    [TENLODE_BOOL] = {"bool", 1},
    [TENLODE_I8] = {"int8", 1},
    [TENLODE_I16] = {"int16", 2},
    [TENLODE_I32] = {"int32", 4},
    [TENLODE_I64] = {"int64", 8},
    [TENLODE_U8] = {"uint8", 1},
    [TENLODE_U16] = {"uint16", 2},
    [TENLODE_U32] = {"uint32", 4},
    [TENLODE_U64] = {"uint64", 8},
    [TENLODE_F16] = {"float16", 2},
    [TENLODE_BF16] = {"bfloat16", 2},
    [TENLODE_F32] = {"float32", 4},
    [TENLODE_F64] = {"float64", 8},
    [TENLODE_LONG_DOUBLE] = {"longdouble", sizeof(long double)},
    [TENLODE_C64] = {"complex64", 8},
    [TENLODE_C128] = {"complex128", 16},
    [TENLODE_STRING] = {"string", sizeof(tenlode_text)},
    [TENLODE_RECORD] = {"record", 0},
    [TENLODE_OTHER] = {"other", 0},
};

const char *tenlode_dtype_name(tenlode_dtype dtype)
{
    return (unsigned)dtype < COUNT_OF(dtypes) ? dtypes[dtype].name : "unknown";
}

size_t tenlode_dtype_size(tenlode_dtype dtype)
{
    return (unsigned)dtype < COUNT_OF(dtypes) ? dtypes[dtype].size : 0;
}

tenlode_dtype tenlode_dtype_named(const char *name)
{
    for (unsigned dtype = TENLODE_BOOL; name && dtype < COUNT_OF(dtypes); dtype++)
        if (ascii_equal(name, dtypes[dtype].name))
            return (tenlode_dtype)dtype;
    return TENLODE_NO_DTYPE;
}

tenlode_dtype dtype_of_integer(uint64_t size, bool is_signed)
{
    for (unsigned i = 0; i < 4; i++)
        if (size == 1U << i)
            return (tenlode_dtype)((is_signed ? TENLODE_I8 : TENLODE_U8) + i);
    return TENLODE_NO_DTYPE;
}

#define FLOAT_BITS(exponent, mantissa, top)                                                        \
    {                                                                                              \
        .precision = 1 + (exponent) + (mantissa), .sign_position = (exponent) + (mantissa),        \
        .exponent_position = (mantissa), .exponent_size = (exponent), .mantissa_size = (mantissa), \
        .exponent_bias = (1 << ((exponent)-1)) - 1, .normalisation = (top)                         \
    }

const tenlode_bits *dtype_bits(tenlode_dtype dtype)
{
    static const tenlode_bits bits[] = {
        [TENLODE_BOOL] = {.precision = 1},
        [TENLODE_I8] = {.precision = 8, .is_signed = 1},
        [TENLODE_I16] = {.precision = 16, .is_signed = 1},
        [TENLODE_I32] = {.precision = 32, .is_signed = 1},
        [TENLODE_I64] = {.precision = 64, .is_signed = 1},
        [TENLODE_U8] = {.precision = 8},
        [TENLODE_U16] = {.precision = 16},
        [TENLODE_U32] = {.precision = 32},
        [TENLODE_U64] = {.precision = 64},
        [TENLODE_F16] = FLOAT_BITS(5, 10, MANTISSA_TOP_IMPLIED),
        [TENLODE_BF16] = FLOAT_BITS(8, 7, MANTISSA_TOP_IMPLIED),
        [TENLODE_F32] = FLOAT_BITS(8, 23, MANTISSA_TOP_IMPLIED),
        [TENLODE_F64] = FLOAT_BITS(11, 52, MANTISSA_TOP_IMPLIED),
#if LDBL_MANT_DIG == 64
        [TENLODE_LONG_DOUBLE] = FLOAT_BITS(15, 64, MANTISSA_TOP_STORED),
#elif LDBL_MANT_DIG == 113
        [TENLODE_LONG_DOUBLE] = FLOAT_BITS(15, 112, MANTISSA_TOP_IMPLIED),
#elif LDBL_MANT_DIG == 53
        [TENLODE_LONG_DOUBLE] = FLOAT_BITS(11, 52, MANTISSA_TOP_IMPLIED),
#else
#error "HDF5 cannot describe this long double"
#endif
    };
    return &bits[dtype];
}

tenlode_dtype dtype_with_bits(const tenlode_bits *bits, uint32_t size)
{
    for (tenlode_dtype dtype = TENLODE_I8; dtype <= TENLODE_LONG_DOUBLE; dtype++)
        if (dtypes[dtype].size == size && memcmp(dtype_bits(dtype), bits, sizeof *bits) == 0)
            return dtype;
    return TENLODE_NO_DTYPE;
}

bool bits_can_be_cast(const tenlode_bits *bits, uint32_t size)
{
    /* E4M3 and narrower floats come in kinds that differ in what their top exponent means. */
    const bool is_doubtful = bits->exponent_size && bits->precision <= 8 && bits->exponent_size < 5;
    return size <= WIDEST_ODD_NUMBER && bits->exponent_size <= 31 &&
           bits->mantissa_size < 8 * WIDEST_ODD_NUMBER - 1 && !is_doubtful;
}

/* Whether every number of one format of floats is one of the other. */
static bool holds(const tenlode_bits *wide, const tenlode_bits *narrow)
{
    int64_t digits[2], most[2], least[2];
    for (int i = 0; i < 2; i++) {
        const tenlode_bits *bits = i ? wide : narrow;
        digits[i] = bits->mantissa_size + (bits->normalisation == MANTISSA_TOP_IMPLIED);
        most[i] =
            (INT64_C(1) << bits->exponent_size) - 2 + bits->is_vax_order - bits->exponent_bias;
        least[i] = -(int64_t)bits->exponent_bias - digits[i];
    }
    return digits[0] <= digits[1] && most[0] <= most[1] && least[0] >= least[1];
}

tenlode_dtype dtype_for_odd(const tenlode_bits *bits, uint32_t size)
{
    if (!bits_can_be_cast(bits, size) || (!bits->exponent_size && bits->precision > 64))
        return TENLODE_OTHER;
    if (!bits->exponent_size)
        return dtype_of_integer(size > 4 ? 8 : size > 2 ? 4 : size, bits->is_signed);
    return holds(dtype_bits(TENLODE_F32), bits)   ? TENLODE_F32
           : holds(dtype_bits(TENLODE_F64), bits) ? TENLODE_F64
                                                  : TENLODE_LONG_DOUBLE;
}

tenlode_text text_without_padding(const tenlode_type *type, const char *bytes)
{
    size_t size = type->item_size;

    if (type->padding == TENLODE_NULL_TERMINATED)
        return (tenlode_text){bytes, strnlen(bytes, size)};
    while (type->padding == TENLODE_SPACE_PADDED && size > 0 && bytes[size - 1] == ' ')
        size--;
    while (size > 0 && bytes[size - 1] == 0)
        size--;
    return (tenlode_text){bytes, size};
}
