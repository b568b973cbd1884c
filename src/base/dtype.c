#include "base/dtype.h"

#include <strings.h>

#include "base/checked.h"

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
        if (strcasecmp(name, dtypes[dtype].name) == 0)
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
