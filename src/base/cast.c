#include "base/cast.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "base/cast_odd.h"
#include "base/checked.h"
#include "base/dtype.h"
#include "base/error.h"
#include "base/host.h"

#define WIDEST_NUMBER 16

/* Any real number that a dtype holds. Not every long double has room for a 64-bit integer. */
typedef struct number {
    bool is_integer;
    bool is_negative;
    uint64_t magnitude;
    long double real;
} number;

typedef union element {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
    long double wide;
} element;

static number of_unsigned(uint64_t value)
{
    return (number){.is_integer = true, .magnitude = value, .real = (long double)value};
}

static number of_signed(int64_t value)
{
    return (number){true, value < 0, value < 0 ? 0 - (uint64_t)value : (uint64_t)value,
                    (long double)value};
}

static number load(tenlode_dtype dtype, const void *src)
{
    element e = {.wide = 0};
    memcpy(&e, src, tenlode_dtype_size(dtype));
    switch (dtype) {
    case TENLODE_BOOL:
        return of_unsigned(e.u8 != 0);
    case TENLODE_I8:
        return of_signed(e.i8);
    case TENLODE_I16:
        return of_signed(e.i16);
    case TENLODE_I32:
        return of_signed(e.i32);
    case TENLODE_I64:
        return of_signed(e.i64);
    case TENLODE_U8:
        return of_unsigned(e.u8);
    case TENLODE_U16:
        return of_unsigned(e.u16);
    case TENLODE_U32:
        return of_unsigned(e.u32);
    case TENLODE_U64:
        return of_unsigned(e.u64);
    case TENLODE_F16:
        return (number){.real = half_to_float(e.u16)};
    case TENLODE_BF16:
        return (number){.real = bfloat_to_float(e.u16)};
    case TENLODE_F32:
        return (number){.real = e.f32};
    case TENLODE_F64:
        return (number){.real = e.f64};
    default:
        return (number){.real = e.wide};
    }
}

static bool store_integer(number n, tenlode_dtype dtype, tenlode_cast_rule rule, element *out)
{
    bool is_vast = false;
    if (!n.is_integer) {
        const long double rounded = rintl(n.real);
        if (isnan(n.real) || (rounded != n.real && rule < TENLODE_CAST_ROUND))
            return false;
        is_vast = fabsl(rounded) >= 0x1p64L;
        n.is_negative = rounded < 0;
        n.magnitude = is_vast ? UINT64_MAX : (uint64_t)fabsl(rounded);
    }

    const size_t size = tenlode_dtype_size(dtype);
    uint64_t most = dtype == TENLODE_BOOL ? 1 : UINT64_MAX >> (64 - 8 * size);
    if (dtype_is_signed(dtype))
        most = most / 2 + n.is_negative;
    else if (n.is_negative)
        most = 0;
    if ((is_vast || n.magnitude > most) && rule != TENLODE_CAST_SATURATE)
        return false;

    const uint64_t magnitude = min_u64(n.magnitude, most);
    const uint64_t bits = n.is_negative ? 0 - magnitude : magnitude;
    if (size == 1)
        out->u8 = (uint8_t)bits;
    else if (size == 2)
        out->u16 = (uint16_t)bits;
    else if (size == 4)
        out->u32 = (uint32_t)bits;
    else
        out->u64 = bits;
    return true;
}

/* As in <float.h>. */
static const struct float_form {
    int digits;
    int min_exponent;
    long double largest;
} float_forms[] = {
    [TENLODE_F16] = {11, -13, 65504},
    [TENLODE_BF16] = {8, FLT_MIN_EXP, 0x1.fep127L},
    [TENLODE_F32] = {FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX},
    [TENLODE_F64] = {DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX},
    [TENLODE_LONG_DOUBLE] = {LDBL_MANT_DIG, LDBL_MIN_EXP, LDBL_MAX},
};

static bool survives(number n, long double rounded, tenlode_cast_rule rule)
{
    if (rule >= TENLODE_CAST_ROUND)
        return true;
    if (n.is_integer)
        return fabsl(rounded) < 0x1p64L && (uint64_t)fabsl(rounded) == n.magnitude;
    return rule == TENLODE_CAST_DEFAULT || rounded == n.real;
}

static bool store_float(number n, tenlode_dtype dtype, tenlode_cast_rule rule, element *out)
{
    const struct float_form *form = &float_forms[dtype];
    long double value = n.real;
    if (isfinite(value)) {
        int exponent = 0;
        (void)frexpl(value, &exponent);
        const int last_bit =
            (exponent > form->min_exponent ? exponent : form->min_exponent) - form->digits;
        value = ldexpl(rintl(ldexpl(value, -last_bit)), last_bit);
        if (fabsl(value) > form->largest) {
            if (rule != TENLODE_CAST_SATURATE)
                return false;
            value = copysignl(form->largest, value);
        }
        if (!survives(n, value, rule))
            return false;
    }
    if (dtype == TENLODE_F16)
        out->u16 = half_of_exact((float)value);
    else if (dtype == TENLODE_BF16)
        out->u16 = bfloat_of_exact((float)value);
    else if (dtype == TENLODE_F32)
        out->f32 = (float)value;
    else if (dtype == TENLODE_F64)
        out->f64 = (double)value;
    else
        out->wide = value;
    return true;
}

/* An x87 long double has padding, which must not carry stack contents into a file. */
static size_t used_bytes(tenlode_dtype dtype)
{
    return dtype == TENLODE_LONG_DOUBLE && LDBL_MANT_DIG == 64 ? 10 : tenlode_dtype_size(dtype);
}

/* One element in host order, where at most one of the two dtypes is complex. */
static bool cast_one(const cast_plan *plan, const uint8_t *src, uint8_t *dst)
{
    const tenlode_dtype from = dtype_part(plan->from);
    const tenlode_dtype to = dtype_part(plan->to);
    if (from != plan->from && load(from, src + tenlode_dtype_size(from)).real != 0)
        return false;

    element result = {.wide = 0};
    const number n = load(from, src);
    if (!(dtype_is_float(to) ? store_float : store_integer)(n, to, plan->rule, &result))
        return false;
    memset(dst, 0, tenlode_dtype_size(plan->to));
    memcpy(dst, &result, used_bytes(to));
    return true;
}

static void swap_elements(tenlode_dtype dtype, const void *src, void *dst, size_t count)
{
    swap_bytes(src, dst, dtype_is_complex(dtype) ? 2 * count : count,
               tenlode_dtype_size(dtype_part(dtype)));
}

static size_t cast_one_by_one(const cast_plan *plan, const uint8_t *src, uint8_t *dst, size_t count)
{
    WITH_PLAIN_ARITHMETIC;
    const size_t from_size = tenlode_dtype_size(plan->from);
    const size_t to_size = tenlode_dtype_size(plan->to);
    size_t done = 0;
    while (done < count && cast_one(plan, src + done * from_size, dst + done * to_size))
        done++;
    return done;
}

static size_t cast_blocks(const cast_plan *plan, const uint8_t *src, uint8_t *dst, size_t count)
{
    const size_t from_size = tenlode_dtype_size(plan->from);
    const size_t to_size = tenlode_dtype_size(plan->to);
    uint8_t swapped[2][CAST_BLOCK * WIDEST_NUMBER];

    for (size_t done = 0; done < count; done += CAST_BLOCK) {
        const size_t size = (size_t)min_u64(count - done, CAST_BLOCK);
        const uint8_t *in = src + done * from_size;
        uint8_t *out = plan->swap_to ? swapped[1] : dst + done * to_size;
        if (plan->swap_from) {
            swap_elements(plan->from, in, swapped[0], size);
            in = swapped[0];
        }
        const size_t fitted = cast_block(plan->from, in, plan->to, out, size, plan->rule)
                                  ? size
                                  : cast_one_by_one(plan, in, out, size);
        if (fitted < size)
            return done + fitted;
        if (plan->swap_to)
            swap_elements(plan->to, out, dst + done * to_size, size);
    }
    return count;
}

static size_t cast_in_blocks(const cast_plan *plan, const uint8_t *src, uint8_t *dst, size_t count)
{
    if (!dtype_is_float(plan->from) && !dtype_is_float(plan->to))
        return cast_blocks(plan, src, dst, count);
    WITH_PLAIN_DOUBLES;
    return cast_blocks(plan, src, dst, count);
}

/* One side is odd, and the other complex. */
static size_t cast_odd_by_real_part(const cast_plan *plan, const uint8_t *src, uint8_t *dst,
                                    size_t count)
{
    const size_t from_size =
        plan->odd_from.bits ? plan->odd_from.size : tenlode_dtype_size(plan->from);
    const size_t to_size = plan->odd_to.bits ? plan->odd_to.size : tenlode_dtype_size(plan->to);
    const cast_plan check = {.from = plan->from, .to = TENLODE_F64, .swap_from = plan->swap_from};
    cast_plan real = *plan;

    real.from = dtype_part(plan->from);
    real.to = dtype_part(plan->to);
    for (size_t i = 0; i < count; i++, src += from_size, dst += to_size) {
        double ignored = 0;
        memset(dst, 0, to_size);
        if ((plan->odd_to.bits && !cast_in_blocks(&check, src, (uint8_t *)&ignored, 1)) ||
            !cast_odd_run(&real, src, dst, 1))
            return i;
    }
    return count;
}

static size_t cast_ordinary(const cast_plan *plan, const void *src, void *dst, size_t count)
{
    if (plan->from == plan->to && plan->to != TENLODE_BOOL) {
        if (plan->swap_from == plan->swap_to)
            memcpy(dst, src, count * tenlode_dtype_size(plan->to));
        else
            swap_elements(plan->to, src, dst, count);
        return count;
    }
    if (dtype_is_complex(plan->from) && dtype_is_complex(plan->to)) {
        cast_plan parts = *plan;
        parts.from = dtype_part(plan->from);
        parts.to = dtype_part(plan->to);
        return cast_in_blocks(&parts, src, dst, 2 * count) / 2;
    }
    return cast_in_blocks(plan, src, dst, count);
}

/* What the n-bit filter leaves is common enough for a fast way: by the integers of 64 bits. */
static size_t cast_short_integers(const cast_plan *plan, const uint8_t *src, uint8_t *dst,
                                  size_t count)
{
    const tenlode_bits *bits = plan->odd_from.bits;
    const uint32_t width = plan->odd_from.size;
    const bool is_big = plan->swap_from != HOST_IS_BIG_ENDIAN;
    const cast_plan rest = {.from = bits->is_signed ? TENLODE_I64 : TENLODE_U64,
                            .to = plan->to,
                            .rule = plan->rule,
                            .swap_to = plan->swap_to};
    const uint64_t mask = UINT64_MAX >> (64 - bits->precision);
    const uint64_t sign = bits->is_signed ? mask / 2 + 1 : 0;
    uint64_t numbers[CAST_BLOCK];

    for (size_t done = 0; done < count; done += CAST_BLOCK) {
        const size_t size = (size_t)min_u64(count - done, CAST_BLOCK);
        for (size_t i = 0; i < size; i++, src += width) {
            uint64_t word = 0;
            for (uint32_t byte = 0; byte < width; byte++)
                word = word << 8 | src[is_big ? byte : width - 1 - byte];
            numbers[i] = ((word >> bits->offset & mask) ^ sign) - sign;
        }
        const size_t fitted =
            cast_ordinary(&rest, numbers, dst + done * tenlode_dtype_size(plan->to), size);
        if (fitted < size)
            return done + fitted;
    }
    return count;
}

size_t cast_run(const cast_plan *plan, const void *src, void *dst, size_t count)
{
    const cast_odd *odd = &plan->odd_from;
    if (count == 0)
        return 0;
    if (!odd->bits && !plan->odd_to.bits)
        return cast_ordinary(plan, src, dst, count);
    if (dtype_is_complex(plan->from) || dtype_is_complex(plan->to))
        return cast_odd_by_real_part(plan, src, dst, count);
    if (!plan->odd_to.bits && !odd->bits->exponent_size && odd->size <= 8)
        return cast_short_integers(plan, src, dst, count);
    return cast_odd_run(plan, src, dst, count);
}

/* Writes the number with few digits, but enough to tell it from its neighbours. */
static void number_text(tenlode_dtype dtype, const void *src, char text[48])
{
    const number n = load(dtype, src);
    if (n.is_integer) {
        (void)snprintf(text, 48, "%s%" PRIu64, n.is_negative ? "-" : "", n.magnitude);
        return;
    }
    for (int digits = 6; digits <= LDBL_DECIMAL_DIG; digits++) {
        (void)snprintf(text, 48, "%.*Lg", digits, n.real);
        element again = {.wide = 0};
        const number parsed = {.real = strtold(text, NULL)};
        if (store_float(parsed, dtype, TENLODE_CAST_ROUND, &again) &&
            load(dtype, &again).real == n.real)
            return;
    }
}

tenlode_status cast_explain(const cast_plan *plan, const void *source, uint64_t index,
                            tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    WITH_PLAIN_LOCALE;
    /* An odd number is shown as the nearest one of its dtype. */
    const tenlode_dtype shown = plan->from == TENLODE_OTHER ? TENLODE_LONG_DOUBLE : plan->from;
    uint8_t scratch[WIDEST_ODD_NUMBER] = {0};
    const cast_plan to_host = {.from = plan->from,
                               .to = shown,
                               .rule = TENLODE_CAST_SATURATE,
                               .swap_from = plan->swap_from,
                               .odd_from = plan->odd_from};
    (void)cast_run(&to_host, source, scratch, 1);

    const tenlode_dtype part = dtype_part(shown);
    char real[48];
    char imaginary[48] = "";
    number_text(part, scratch, real);
    if (part != shown)
        number_text(part, scratch + tenlode_dtype_size(part), imaginary);

    char odd_name[48];
    const tenlode_bits *odd = plan->odd_to.bits;
    if (odd)
        (void)snprintf(odd_name, sizeof odd_name, "%s of %" PRIu32 " bits",
                       odd->exponent_size ? "a float"
                       : odd->is_signed   ? "an integer"
                                          : "an unsigned integer",
                       odd->precision);
    cast_plan rounding = *plan;
    rounding.rule = TENLODE_CAST_ROUND;
    const bool would_round = cast_run(&rounding, source, scratch, 1) == 1;
    return error_set(err, TENLODE_ERR_RANGE, "element %" PRIu64 " (%s%s%s%s) does not fit %s%s",
                     index, real, imaginary[0] && imaginary[0] != '-' ? "+" : "", imaginary,
                     imaginary[0] ? "i" : "", odd ? odd_name : tenlode_dtype_name(plan->to),
                     would_round ? " without rounding" : "");
}

tenlode_status cast_check_rule(tenlode_cast_rule rule, tenlode_error *err)
{
    if ((unsigned)rule > TENLODE_CAST_SATURATE)
        return error_set(err, TENLODE_ERR_ARGUMENT, "%u is not a cast rule", (unsigned)rule);
    return TENLODE_OK;
}

tenlode_status tenlode_cast(tenlode_dtype from, const void *src, tenlode_dtype to, void *dst,
                            uint64_t count, tenlode_cast_rule rule, tenlode_error *err)
{
    TRY(cast_check_rule(rule, err));
    if (!dtype_is_number(from) || !dtype_is_number(to))
        return error_set(err, TENLODE_ERR_TYPE, "cannot cast %s to %s", tenlode_dtype_name(from),
                         tenlode_dtype_name(to));
    if (count && (!src || !dst))
        return error_set(err, TENLODE_ERR_ARGUMENT, "a buffer is NULL");

    const cast_plan plan = {.from = from, .to = to, .rule = rule};
    const size_t done = cast_run(&plan, src, dst, (size_t)count);
    if (done < count)
        return cast_explain(&plan, (const uint8_t *)src + done * tenlode_dtype_size(from), done,
                            err);
    return TENLODE_OK;
}
