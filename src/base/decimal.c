/*
 * The C library has no call for the shortest digits of a float, and searching for them with
 * printf() and strtod() takes microseconds. This follows R. Giulietti's Schubfach method.
 */
#include "tenlode/text.h"

#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/dtype.h"
#include "base/host.h"

enum {
    LEAST_POWER = -292, /* the powers of ten that scale a double to 17 digits or so */
    MOST_POWER = 324,
    LIMBS = 32,      /* of 32 bits: room for 5^324 and 128 bits more */
    MAX_DIGITS = 20, /* of a uint64_t */
    MAX_FLOAT_DIGITS = 40,
    MAX_WHOLE_DIGITS = 16
};

typedef struct wide {
    uint64_t high;
    uint64_t low;
} wide;

/* The leading 128 bits of each power of ten, rounded up. */
static wide powers[MOST_POWER - LEAST_POWER + 1];
static pthread_once_t powers_once = PTHREAD_ONCE_INIT;

static wide leading_bits(const uint32_t limbs[LIMBS], bool is_exact)
{
    int top = LIMBS - 1;
    while (!limbs[top])
        top--;
    const int shift = __builtin_clz(limbs[top]);
    uint64_t parts[4];
    for (int i = 0; i < 4; i++)
        parts[i] = (((uint64_t)limbs[top - i] << 32 | limbs[top - i - 1]) << shift) >> 32;
    wide bits = {parts[0] << 32 | parts[1], parts[2] << 32 | parts[3]};
    if (!is_exact && ++bits.low == 0)
        bits.high++;
    return bits;
}

/* Powers of ten and of five have the same leading bits; 5^55 is the last that fits in 128. */
static void compute_powers(void)
{
    uint32_t rising[LIMBS] = {[4] = 1};
    for (int power = 0; power <= MOST_POWER; power++) {
        powers[power - LEAST_POWER] = leading_bits(rising, power <= 55);
        uint64_t carry = 0;
        for (int i = 0; i < LIMBS; i++, carry >>= 32) {
            carry += (uint64_t)rising[i] * 5;
            rising[i] = (uint32_t)carry;
        }
    }
    uint32_t falling[LIMBS] = {[LIMBS - 1] = 1};
    for (int power = -1; power >= LEAST_POWER; power--) {
        uint64_t rest = 0;
        for (int i = LIMBS - 1; i >= 0; i--, rest %= 5) {
            rest = rest << 32 | falling[i];
            falling[i] = (uint32_t)(rest / 5);
        }
        powers[power - LEAST_POWER] = leading_bits(falling, false);
    }
}

static wide multiply(uint64_t a, uint64_t b)
{
#ifdef __SIZEOF_INT128__
    const __uint128_t product = (__uint128_t)a * b;
    return (wide){(uint64_t)(product >> 64), (uint64_t)product};
#else
    const uint64_t middle = (a >> 32) * (uint32_t)b + ((a & UINT32_MAX) * (uint32_t)b >> 32);
    const uint64_t other = (a & UINT32_MAX) * (b >> 32) + (uint32_t)middle;
    return (wide){(a >> 32) * (b >> 32) + (middle >> 32) + (other >> 32), a * b};
#endif
}

/* The whole part of power * value / 2^128, made odd if there is a fraction. */
static uint64_t scale(wide power, uint64_t value)
{
    const wide upper = multiply(power.high, value);
    const uint64_t fraction = upper.low + multiply(power.low, value).high;
    return (upper.high + (fraction < upper.low)) | (fraction > 1);
}

/*
 * The shortest digits * 10^*exponent that rounds to significand * 2^power, and the nearest of
 * those. At the start of a binade the float below is only half as far away as the one above.
 */
static uint64_t shortest(uint64_t significand, int power, bool starts_binade, int *exponent)
{
    /* Fixed-point log10(2), log10(4/3) and log2(10). */
    const int k = (power * 1262611 - (starts_binade ? 524031 : 0)) >> 22;
    const int shift = power + ((-k * 1741647) >> 19) + 1;
    const wide ten = powers[-k - LEAST_POWER];
    const uint64_t is_odd = significand & 1;

    /* In quarters of 10^k. */
    const uint64_t value = scale(ten, 4 * significand << shift);
    const uint64_t lower = scale(ten, (4 * significand - 2 + starts_binade) << shift) + is_odd;
    const uint64_t upper = scale(ten, (4 * significand + 2) << shift) - is_odd;

    /* Which of these applies cannot be predicted, so there are no branches. */
    const uint64_t below = value / 4;
    const uint64_t tens = below / 10;
    const bool next_tens_fit = 40 * tens + 40 <= upper;
    const bool saves_a_digit = (tens != 0) & ((lower <= 40 * tens) != next_tens_fit);
    const bool above_is_nearer = value + (below & 1) > 4 * below + 2;
    const bool rounds_up = (4 * below + 4 <= upper) & ((lower > 4 * below) | above_is_nearer);
    const uint64_t choices[] = {below + rounds_up, 10 * (tens + next_tens_fit)};
    *exponent = k;
    return choices[saves_a_digit];
}

/* Writes the digits so that they stop before `end`, and returns the first. */
static char *digits_before(char *end, uint64_t value)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    for (; value >= 100; value /= 100)
        memcpy(end -= 2, pairs + 2 * (value % 100), 2);
    memcpy(end -= 2, pairs + 2 * value, 2);
    return end + (value < 10);
}

/* The functions from here on write at `text`, and return the end. */
static char *write_unsigned(char *text, uint64_t value)
{
    char digits[2 * MAX_DIGITS] = "";
    const char *first = digits_before(digits + MAX_DIGITS, value);
    memcpy(text, first, MAX_DIGITS);
    return text + (digits + MAX_DIGITS - first);
}

static char *write_signed(char *text, int64_t value)
{
    *text = '-';
    return write_unsigned(text + (value < 0), value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

/*
 * Lays out 0.DIGITS * 10^point, with an exponent where Python would use one. Zeros must follow the
 * digits, up to TENLODE_NUMBER_TEXT_SIZE bytes in all: copies of a fixed size are much faster than
 * exact ones.
 */
static char *lay_out(char *text, const char *digits, int count, int point)
{
    count -= digits[count - 1] == '0';
    while (digits[count - 1] == '0')
        count--;
    const bool has_exponent = point > MAX_WHOLE_DIGITS || point < -3;
    const int whole = has_exponent ? 1 : point;
    const int zeros = whole > 0 ? 0 : 1 - whole;
    const int before_point = whole > 0 ? whole : 1;
    const int taken = whole > 0 ? whole : 0;
    memcpy(text, whole > 0 ? digits : "0000000000000000", MAX_WHOLE_DIGITS);
    text[before_point] = '.';
    memcpy(text + taken + zeros + 1, digits + taken, MAX_FLOAT_DIGITS);
    text += count > whole ? count + zeros + 1 : whole;
    if (!has_exponent)
        return text;
    const int magnitude = abs(point - 1);
    text = stpcpy(text, point > 0 ? "e+0" : "e-0") - (magnitude >= 10);
    char exponent[MAX_DIGITS];
    const char *first = digits_before(exponent + MAX_DIGITS, (uint64_t)magnitude);
    return mempcpy(text, first, (size_t)(exponent + MAX_DIGITS - first));
}

/* "-0" would lose its sign in a JSON parser that takes it for an integer. */
static char *write_zero(char *text, bool is_negative)
{
    return stpcpy(text, is_negative ? "-0.0" : "0");
}

static char *write_not_finite(char *text, bool is_nan, bool is_negative)
{
    return stpcpy(text, is_nan ? "NaN" : is_negative ? "-Infinity" : "Infinity");
}

static char *write_binary(char *text, uint64_t bits, int exponent_bits, int fraction_bits)
{
    const uint64_t hidden = UINT64_C(1) << fraction_bits;
    const uint64_t fraction = bits & (hidden - 1);
    const int all_ones = (1 << exponent_bits) - 1;
    const int biased = (int)(bits >> fraction_bits) & all_ones;
    const bool is_negative = bits >> (exponent_bits + fraction_bits);
    if (biased == all_ones)
        return write_not_finite(text, fraction != 0, is_negative);
    if (!biased && !fraction)
        return write_zero(text, is_negative);

    pthread_once(&powers_once, compute_powers);
    int exponent;
    const int power = (biased ? biased : 1) - all_ones / 2 - fraction_bits;
    const uint64_t value =
        shortest(biased ? hidden | fraction : fraction, power, !fraction && biased > 1, &exponent);
    char digits[MAX_DIGITS + TENLODE_NUMBER_TEXT_SIZE];
    memset(digits + MAX_DIGITS, '0', TENLODE_NUMBER_TEXT_SIZE);
    const char *first = digits_before(digits + MAX_DIGITS, value);
    const int count = (int)(digits + MAX_DIGITS - first);
    *text = '-';
    return lay_out(text + is_negative, first, count, count + exponent);
}

static char *write_float(char *text, uint32_t bits)
{
    /* This float's shortest form, 7.038531e-26, gives its neighbour if it is read as a double. */
    if ((bits & INT32_MAX) == 0x15AE43FD)
        return stpcpy(text, bits >> 31 ? "-7.0385307e-26" : "7.0385307e-26");
    return write_binary(text, bits, 8, 23);
}

/* Rare enough to search for. */
static char *write_long_double(char *text, long double value)
{
    WITH_PLAIN_LOCALE;
    WITH_PLAIN_ARITHMETIC;
    if (!isfinite(value))
        return write_not_finite(text, isnan(value), signbit(value));
    if (value == 0)
        return write_zero(text, signbit(value));
    char tried[TENLODE_NUMBER_TEXT_SIZE];
    int count = 0;
    do
        snprintf(tried, sizeof tried, "%.*Le", count++, fabsl(value));
    while (count < LDBL_DECIMAL_DIG && strtold(tried, NULL) != fabsl(value));
    char *mark = strchr(tried, 'e');
    char digits[TENLODE_NUMBER_TEXT_SIZE];
    memset(digits, '0', sizeof digits);
    memcpy(digits, mark - count, (size_t)count);
    digits[0] = tried[0];
    *text = '-';
    return lay_out(text + (value < 0), digits, count, (int)strtol(mark + 1, NULL, 10) + 1);
}

#define LOAD(type) (*(type *)memcpy(&(type){0}, element, sizeof(type)))

static char *write_real(char *text, tenlode_dtype dtype, const void *element)
{
    switch (dtype) {
    case TENLODE_BOOL:
        return stpcpy(text, LOAD(uint8_t) ? "true" : "false");
    case TENLODE_I8:
        return write_signed(text, LOAD(int8_t));
    case TENLODE_I16:
        return write_signed(text, LOAD(int16_t));
    case TENLODE_I32:
        return write_signed(text, LOAD(int32_t));
    case TENLODE_I64:
        return write_signed(text, LOAD(int64_t));
    case TENLODE_U8:
        return write_unsigned(text, LOAD(uint8_t));
    case TENLODE_U16:
        return write_unsigned(text, LOAD(uint16_t));
    case TENLODE_U32:
        return write_unsigned(text, LOAD(uint32_t));
    case TENLODE_U64:
        return write_unsigned(text, LOAD(uint64_t));
    case TENLODE_F16:
        return write_binary(text, LOAD(uint16_t), 5, 10);
    case TENLODE_BF16:
        return write_binary(text, LOAD(uint16_t), 8, 7);
    case TENLODE_F32:
        return write_float(text, LOAD(uint32_t));
    case TENLODE_F64:
        return write_binary(text, LOAD(uint64_t), 11, 52);
    case TENLODE_LONG_DOUBLE:
        return write_long_double(text, LOAD(long double));
    default:
        return text;
    }
}

__attribute__((noinline)) static char *write_complex(char *text, tenlode_dtype part,
                                                     const char *element)
{
    char imaginary[TENLODE_NUMBER_TEXT_SIZE];
    char *end = write_real(text, part, element);
    *write_real(imaginary, part, element + tenlode_dtype_size(part)) = 0;
    *end = '+';
    end = stpcpy(end + (imaginary[0] != '-'), imaginary);
    *end = 'j';
    return end + 1;
}

size_t tenlode_number_text(tenlode_dtype dtype, const void *element,
                           char text[TENLODE_NUMBER_TEXT_SIZE])
{
    char *end = dtype_is_complex(dtype) ? write_complex(text, dtype_part(dtype), element)
                                        : write_real(text, dtype, element);
    *end = 0;
    return (size_t)(end - text);
}
