#include "base/cast_odd.h"

#include <string.h>

#include "base/bytes.h"
#include "base/checked.h"
#include "base/dtype.h"

#define WORDS (WIDEST_ODD_NUMBER / 8)
#define ALL_BITS (64 * WORDS)

/* An unsigned integer with room for any number's bits, its lowest word first. */
typedef struct wide {
    uint64_t words[WORDS];
} wide;

/* Unless it is infinite or NaN: digits * 2^exponent, with nothing lost. */
typedef struct exact {
    bool is_negative;
    bool is_infinite;
    bool is_nan;
    wide digits;
    int64_t exponent;
} exact;

typedef struct format {
    const tenlode_bits *bits;
    uint32_t size;
    bool is_big;
} format;

/* The 64 bits from `position`, which may lie outside on either side. */
static uint64_t word_at(const wide *w, int64_t position)
{
    if (position <= -64 || position >= ALL_BITS)
        return 0;
    if (position < 0)
        return w->words[0] << -position;
    const size_t index = (size_t)position / 64, shift = (size_t)position % 64;
    const uint64_t above = shift && index + 1 < WORDS ? w->words[index + 1] << (64 - shift) : 0;
    return w->words[index] >> shift | above;
}

/* The `size` bits from `position`. A negative position shifts them up. */
static wide part_of(const wide *w, int64_t position, int64_t size)
{
    wide part = {{0}};
    for (int64_t i = 0; i < WORDS && 64 * i < size; i++) {
        const int64_t left = size - 64 * i;
        part.words[i] =
            word_at(w, position + 64 * i) & (left < 64 ? ~(UINT64_MAX << left) : UINT64_MAX);
    }
    return part;
}

/* Ones from bit `start` up to `end`. */
static wide ones(int64_t start, int64_t end)
{
    wide all;
    memset(&all, 0xff, sizeof all);
    return part_of(&all, -start, end);
}

static void place(wide *w, wide part, int64_t position)
{
    part = part_of(&part, -position, ALL_BITS);
    for (size_t i = 0; i < WORDS; i++)
        w->words[i] |= part.words[i];
}

static void clear(wide *w, wide mask)
{
    for (size_t i = 0; i < WORDS; i++)
        w->words[i] &= ~mask.words[i];
}

static int64_t length_of(wide w)
{
    for (int64_t i = WORDS; i-- > 0;)
        if (w.words[i])
            return 64 * i + 64 - __builtin_clzll(w.words[i]);
    return 0;
}

static void increment(wide *w)
{
    for (size_t i = 0; i < WORDS; i++)
        if (++w->words[i])
            return;
}

/* The two's complement, in `size` bits. */
static wide negated(wide w, int64_t size)
{
    for (size_t i = 0; i < WORDS; i++)
        w.words[i] = ~w.words[i];
    increment(&w);
    return part_of(&w, 0, size);
}

/* Where the byte of that significance is. A VAX has its pairs of bytes in the big-endian order. */
static uint32_t byte_place(const format *f, uint32_t byte)
{
    return f->bits->is_vax_order ? (f->size - 1 - byte) ^ 1 : f->is_big ? f->size - 1 - byte : byte;
}

static wide load_bits(const format *f, const uint8_t *src)
{
    wide w = {{0}};
    for (uint32_t byte = 0; byte < f->size; byte++)
        w.words[byte / 8] |= (uint64_t)src[byte_place(f, byte)] << 8 * (byte % 8);
    return w;
}

static void store_bits(const format *f, wide w, uint8_t *dst)
{
    const tenlode_bits *bits = f->bits;
    const uint32_t end = bits->offset + bits->precision;

    if (bits->padding & 1)
        place(&w, ones(0, bits->offset), 0);
    if (bits->padding & 2)
        place(&w, ones(end, ALL_BITS), 0);
    if (bits->padding & 4) {
        wide between = ones(bits->offset, end);
        clear(&between, ones(bits->sign_position, bits->sign_position + 1));
        clear(&between,
              ones(bits->exponent_position, bits->exponent_position + bits->exponent_size));
        clear(&between,
              ones(bits->mantissa_position, bits->mantissa_position + bits->mantissa_size));
        place(&w, between, 0);
    }
    for (uint32_t byte = 0; byte < f->size; byte++)
        dst[byte_place(f, byte)] = (uint8_t)(w.words[byte / 8] >> 8 * (byte % 8));
}

static exact decode_integer(const tenlode_bits *bits, wide w)
{
    exact n = {.digits = part_of(&w, bits->offset, bits->precision)};
    n.is_negative = bits->is_signed && length_of(n.digits) == bits->precision;
    if (n.is_negative)
        n.digits = negated(n.digits, bits->precision);
    return n;
}

/* The bits of a mantissa that follow its leading one. */
static int64_t fraction_size(const tenlode_bits *bits)
{
    return (int64_t)bits->mantissa_size - (bits->normalisation != MANTISSA_TOP_IMPLIED);
}

static int64_t top_exponent(const tenlode_bits *bits)
{
    return (INT64_C(1) << min_u64(bits->exponent_size, 31)) - 1;
}

static exact decode_float(const tenlode_bits *bits, wide w)
{
    const int64_t fraction = fraction_size(bits);
    const int64_t biased =
        (int64_t)part_of(&w, bits->exponent_position, bits->exponent_size).words[0];
    exact n = {.is_negative = word_at(&w, bits->sign_position) & 1,
               .digits = part_of(&w, bits->mantissa_position, bits->mantissa_size),
               .exponent = (biased ? biased : 1) - bits->exponent_bias - fraction};

    /* A VAX has no infinity and nothing below its least normal number. Its -0 is no number. */
    if (bits->is_vax_order && biased == 0)
        return (exact){.is_nan = n.is_negative};
    if (!bits->is_vax_order && biased == top_exponent(bits)) {
        n.is_nan = length_of(part_of(&n.digits, 0, fraction)) > 0;
        n.is_infinite = !n.is_nan;
    } else if (biased && bits->normalisation == MANTISSA_TOP_IMPLIED) {
        place(&n.digits, ones(0, 1), fraction);
    }
    return n;
}

/* The nearest multiple of 2^unit, ties to even, which must have room. */
static wide rounded_to(const exact *n, int64_t unit, bool *is_exact)
{
    const int64_t cut = unit - n->exponent;
    wide kept = part_of(&n->digits, cut, ALL_BITS);
    const bool has_half = cut > 0 && word_at(&n->digits, cut - 1) & 1;
    const bool has_more = length_of(part_of(&n->digits, 0, cut - 1)) > 0;

    *is_exact = !has_half && !has_more;
    if (has_half && (has_more || kept.words[0] & 1))
        increment(&kept);
    return kept;
}

static bool encode_integer(const tenlode_bits *bits, const exact *n, tenlode_cast_rule rule,
                           wide *out)
{
    const int64_t room = (int64_t)bits->precision - bits->is_signed;
    const int64_t length = length_of(n->digits);
    bool is_exact = true;
    bool fits = !n->is_infinite && (length == 0 || length + n->exponent <= ALL_BITS);
    wide magnitude = fits ? rounded_to(n, 0, &is_exact) : ones(0, ALL_BITS);

    if (n->is_nan || (!is_exact && rule < TENLODE_CAST_ROUND))
        return false;
    const bool is_negative = n->is_negative && length_of(magnitude) > 0;
    const wide limit = !is_negative      ? ones(0, room)
                       : bits->is_signed ? ones(room, room + 1)
                                         : ones(0, 0);
    fits &= is_negative ? bits->is_signed && (length_of(magnitude) <= room ||
                                              memcmp(&magnitude, &limit, sizeof limit) == 0)
                        : length_of(magnitude) <= room;
    if (!fits)
        magnitude = limit;
    place(out, is_negative ? negated(magnitude, bits->precision) : magnitude, bits->offset);
    return fits || rule == TENLODE_CAST_SATURATE;
}

static void place_float(const tenlode_bits *bits, bool is_negative, int64_t biased, wide digits,
                        wide *out)
{
    place(out, ones(0, is_negative), bits->sign_position);
    place(out, (wide){{(uint64_t)biased}}, bits->exponent_position);
    place(out, part_of(&digits, 0, bits->mantissa_size), bits->mantissa_position);
}

static bool encode_float(const tenlode_bits *bits, const exact *n, bool may_round,
                         bool may_saturate, wide *out)
{
    const int64_t fraction = fraction_size(bits), length = length_of(n->digits);
    const int64_t most = top_exponent(bits) - !bits->is_vax_order;

    if (n->is_nan || n->is_infinite) {
        place_float(bits, n->is_negative, top_exponent(bits),
                    ones(fraction - n->is_nan, fraction + 1), out);
        return !bits->is_vax_order && (fraction > 0 || n->is_infinite);
    }
    int64_t biased = length ? length - 1 + n->exponent + bits->exponent_bias : 1;
    biased = biased < 1 ? 1 : biased;
    bool is_exact = true;
    wide digits = rounded_to(n, biased - bits->exponent_bias - fraction, &is_exact);
    if (length_of(digits) > fraction + 1) {
        digits = part_of(&digits, 1, ALL_BITS);
        biased++;
    } else if (length_of(digits) <= fraction) {
        biased = 0;
    }
    if (biased > most) {
        place_float(bits, n->is_negative, most, ones(0, fraction + 1), out);
        return may_saturate;
    }
    if (bits->is_vax_order && biased == 0)
        return length == 0 || may_round;
    place_float(bits, n->is_negative, biased, digits, out);
    return is_exact || may_round;
}

static format format_of(tenlode_dtype dtype, cast_odd odd, bool is_swapped)
{
    return (format){odd.bits ? odd.bits : dtype_bits(dtype),
                    odd.bits ? odd.size : (uint32_t)tenlode_dtype_size(dtype),
                    is_swapped != HOST_IS_BIG_ENDIAN};
}

size_t cast_odd_run(const cast_plan *plan, const uint8_t *src, uint8_t *dst, size_t count)
{
    const format from = format_of(plan->from, plan->odd_from, plan->swap_from);
    const format to = format_of(plan->to, plan->odd_to, plan->swap_to);
    const bool is_from_float = from.bits->exponent_size > 0;
    const bool may_round =
        plan->rule >= TENLODE_CAST_ROUND || (is_from_float && plan->rule == TENLODE_CAST_DEFAULT);

    for (size_t i = 0; i < count; i++, src += from.size, dst += to.size) {
        wide in = load_bits(&from, src), out = {{0}};
        if (plan->from == TENLODE_BOOL)
            in.words[0] = in.words[0] != 0;
        const exact n = is_from_float ? decode_float(from.bits, in) : decode_integer(from.bits, in);
        if (!(to.bits->exponent_size
                  ? encode_float(to.bits, &n, may_round, plan->rule == TENLODE_CAST_SATURATE, &out)
                  : encode_integer(to.bits, &n, plan->rule, &out)))
            return i;
        store_bits(&to, out, dst);
    }
    return count;
}
