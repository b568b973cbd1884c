#include "base/cast_kernels.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/dtype.h"
#include "base/parallel.h"

/* Adding this to a double below 2^51 rounds it to an integer, which the low bits then hold. */
#define ROUNDER 0x1.8p52
#define ROUNDER_BITS UINT64_C(0x4338000000000000)

#define REINTERPRET(name, from_type, to_type)                                                      \
    static inline to_type name(from_type value)                                                    \
    {                                                                                              \
        to_type result;                                                                            \
        memcpy(&result, &value, sizeof result);                                                    \
        return result;                                                                             \
    }
REINTERPRET(float_of_bits, uint32_t, float)
REINTERPRET(bits_of_float, float, uint32_t)
REINTERPRET(double_of_bits, uint64_t, double)
REINTERPRET(bits_of_double, double, uint64_t)

static inline uint32_t choose(bool condition, uint32_t if_so, uint32_t if_not)
{
    const uint32_t mask = 0U - condition;
    return (if_so & mask) | (if_not & ~mask);
}

static inline float widen_half(uint32_t bits)
{
    const uint32_t magnitude = bits & 0x7fff;
    const uint32_t rebias = choose(magnitude >= 0x7c00, 224U << 23, 112U << 23);
    const uint32_t tiny = bits_of_float((float)(int32_t)magnitude * 0x1p-24F);
    return float_of_bits((bits & 0x8000) << 16 |
                         choose(magnitude < 0x400, tiny, (magnitude << 13) + rebias));
}

static inline uint16_t encode_half(float value)
{
    const uint32_t bits = bits_of_float(value);
    const uint32_t magnitude = bits & 0x7fffffff;
    const uint32_t rebias = choose(magnitude >= 0x7f800000, 224U << 10, 112U << 10);
    const uint32_t tiny = bits_of_float(fabsf(value) + 0.5F) & 0x3ff;
    return (uint16_t)((bits >> 16 & 0x8000) |
                      choose(magnitude < 113U << 23, tiny, (magnitude >> 13) - rebias));
}

static inline float widen_bfloat(uint32_t bits)
{
    return float_of_bits(bits << 16);
}

static inline uint16_t encode_bfloat(float value)
{
    return (uint16_t)(bits_of_float(value) >> 16);
}

float half_to_float(uint16_t bits)
{
    return widen_half(bits);
}

float bfloat_to_float(uint16_t bits)
{
    return widen_bfloat(bits);
}

uint16_t half_of_exact(float value)
{
    return encode_half(value);
}

uint16_t bfloat_of_exact(float value)
{
    return encode_bfloat(value);
}

/* Rounds once to `fraction_bits`, by adding and removing a power of two that pushes the rest out.
 */
static inline double round_to(double value, int64_t fraction_bits, int64_t least_exponent)
{
    const int64_t own = (int64_t)(bits_of_double(value) >> 52 & 0x7ff);
    const int64_t exponent = own > least_exponent + 1023 ? own : least_exponent + 1023;
    const double pusher = double_of_bits((uint64_t)(exponent + 52 - fraction_bits) << 52);
    return copysign((fabs(value) + pusher) - pusher, value);
}

/* A kernel returns non-zero if it met a value that it does not handle. */
typedef uint64_t kernel(const void *restrict src, void *restrict dst, size_t count, double limit);

/* Computes `y` from `x`; `is_odd` may use both, and `limit`. */
#define KERNEL(name, from_type, to_type, result, is_odd)                                           \
    VECTORISED static uint64_t name(const void *restrict src, void *restrict dst, size_t count,    \
                                    double limit)                                                  \
    {                                                                                              \
        uint64_t odd = 0;                                                                          \
        (void)limit;                                                                               \
        for (size_t i = 0; i < count; i++) {                                                       \
            from_type x;                                                                           \
            memcpy(&x, (const char *)src + i * sizeof x, sizeof x);                                \
            const to_type y = (to_type)(result);                                                   \
            odd |= (uint64_t)(is_odd);                                                             \
            memcpy((char *)dst + i * sizeof y, &y, sizeof y);                                      \
        }                                                                                          \
        return odd;                                                                                \
    }

/* Ones unless the condition holds: a form that GCC vectorises for comparisons of doubles. */
#define UNLESS(condition) bits_of_double((condition) ? 0.0 : 1.0)
#define WHEN(condition) bits_of_double((condition) ? 1.0 : 0.0)

KERNEL(from_bool, uint8_t, int64_t, (x + 255) >> 8, 0)
KERNEL(from_i8, int8_t, int64_t, x, 0)
KERNEL(from_i16, int16_t, int64_t, x, 0)
KERNEL(from_i32, int32_t, int64_t, x, 0)
KERNEL(from_u8, uint8_t, int64_t, x, 0)
KERNEL(from_u16, uint16_t, int64_t, x, 0)
KERNEL(from_u32, uint32_t, int64_t, x, 0)
KERNEL(same_if_positive, uint64_t, uint64_t, x, x >> 63)
KERNEL(from_f16, uint16_t, double, widen_half(x), 0)
KERNEL(from_bf16, uint16_t, double, widen_bfloat(x), 0)
KERNEL(from_f32, float, double, x, 0)

KERNEL(integer_to_real, uint64_t, double, double_of_bits(x + ROUNDER_BITS) - ROUNDER,
       (x + (UINT64_C(1) << 51)) >> 52)
KERNEL(real_to_integer, double, uint64_t, bits_of_double(x + ROUNDER) - ROUNDER_BITS,
       UNLESS(fabs(x) < 0x1p51) | UNLESS(fabs(x + ROUNDER - ROUNDER - x) <= limit))

KERNEL(to_bool, uint64_t, uint8_t, x, x >> 1)
KERNEL(to_i8, uint64_t, uint8_t, x, (x + 0x80) >> 8)
KERNEL(to_i16, uint64_t, uint16_t, x, (x + 0x8000) >> 16)
KERNEL(to_i32, uint64_t, uint32_t, x, (x + 0x80000000) >> 32)
KERNEL(to_u8, uint64_t, uint8_t, x, x >> 8)
KERNEL(to_u16, uint64_t, uint16_t, x, x >> 16)
KERNEL(to_u32, uint64_t, uint32_t, x, x >> 32)
KERNEL(to_f16, double, uint16_t, encode_half((float)round_to(x, 10, -14)),
       UNLESS(fabs(x) <= 65504) | UNLESS(fabs(round_to(x, 10, -14) - x) <= limit))
KERNEL(to_bf16, double, uint16_t, encode_bfloat((float)round_to(x, 7, -126)),
       UNLESS(fabs(x) <= 0x1.fep127) | UNLESS(fabs(round_to(x, 7, -126) - x) <= limit))
/* NaN and the infinities pass: measurements are full of them. */
KERNEL(to_f32, double, float, x,
       (WHEN(fabs(x) > FLT_MAX) & WHEN(fabs(x) <= DBL_MAX)) | WHEN(fabs(y - x) > limit))

KERNEL(swap_2, uint16_t, uint16_t, __builtin_bswap16(x), 0)
KERNEL(swap_4, uint32_t, uint32_t, __builtin_bswap32(x), 0)
KERNEL(swap_8, uint64_t, uint64_t, __builtin_bswap64(x), 0)

/* int64 and double need none. */
static const struct {
    kernel *widen;
    kernel *narrow;
} kernels[TENLODE_F64 + 1] = {
    [TENLODE_BOOL] = {from_bool, to_bool}, [TENLODE_I8] = {from_i8, to_i8},
    [TENLODE_I16] = {from_i16, to_i16},    [TENLODE_I32] = {from_i32, to_i32},
    [TENLODE_U8] = {from_u8, to_u8},       [TENLODE_U16] = {from_u16, to_u16},
    [TENLODE_U32] = {from_u32, to_u32},    [TENLODE_U64] = {same_if_positive, same_if_positive},
    [TENLODE_F16] = {from_f16, to_f16},    [TENLODE_BF16] = {from_bf16, to_bf16},
    [TENLODE_F32] = {from_f32, to_f32},
};

bool cast_block(tenlode_dtype from, const void *src, tenlode_dtype to, void *dst, size_t count,
                tenlode_cast_rule rule)
{
    /* The rounding tricks need arithmetic that is done in exactly the declared precision. */
    if (from > TENLODE_F64 || to > TENLODE_F64 || FLT_EVAL_METHOD != 0)
        return false;

    const bool from_real = dtype_is_float(from);
    const bool to_real = dtype_is_float(to);
    const bool may_round =
        rule >= TENLODE_CAST_ROUND || (rule == TENLODE_CAST_DEFAULT && from_real && to_real);
    kernel *stages[3];
    size_t stage_count = 0;
    if (kernels[from].widen)
        stages[stage_count++] = kernels[from].widen;
    if (from_real != to_real)
        stages[stage_count++] = to_real ? integer_to_real : real_to_integer;
    if (kernels[to].narrow)
        stages[stage_count++] = kernels[to].narrow;

    uint64_t between[2][CAST_BLOCK];
    for (size_t i = 0; i < stage_count; i++) {
        void *out = i + 1 == stage_count ? dst : between[i];
        if (stages[i](src, out, count, may_round ? INFINITY : 0))
            return false;
        src = out;
    }
    return stage_count > 0;
}

void swap_bytes(const void *src, void *dst, size_t count, size_t size)
{
    kernel *swap = size == 2 ? swap_2 : size == 4 ? swap_4 : size == 8 ? swap_8 : NULL;
    if (swap) {
        swap(src, dst, count, 0);
        return;
    }
    if (size == 1) {
        memcpy(dst, src, count);
        return;
    }
    for (size_t start = 0; start < count * size; start += size)
        for (size_t i = 0; i < size; i++)
            ((uint8_t *)dst)[start + i] = ((const uint8_t *)src)[start + size - 1 - i];
}
