/* Casts of numbers that are given by their bits. */
#include <math.h>
#include <string.h>

#include "base/bytes.h"
#include "base/cast.h"
#include "base/dtype.h"
#include "support/harness.h"

static const tenlode_bits quad = {.precision = 128,
                                  .sign_position = 127,
                                  .exponent_position = 112,
                                  .exponent_size = 15,
                                  .mantissa_size = 112,
                                  .exponent_bias = 16383,
                                  .normalisation = MANTISSA_TOP_IMPLIED};

/* Near powers of two and halves, where rounding and ranges end. */
static long double random_number(uint64_t *seed)
{
    static const long double special[] = {0, INFINITY, NAN, 65504, 65520, 0.5, 1.5, 2.5};
    const long double sign = next_random(seed) % 2 ? -1 : 1;
    if (next_random(seed) % 8 == 0)
        return sign * special[next_random(seed) % 8];
    const uint64_t digits = next_random(seed) % 2
                                ? next_random(seed) >> next_random(seed) % 64
                                : (UINT64_C(1) << next_random(seed) % 64) - next_random(seed) % 2;
    static const int spreads[] = {1, 1, 4, 60, 320, 2200};
    const int spread = spreads[next_random(seed) % 6];
    return sign *
           ldexpl((long double)digits, (int)(next_random(seed) % (unsigned)spread) - spread / 2);
}

static long double as_number(tenlode_dtype dtype, const void *bytes)
{
    long double number = 0;
    assert_ok(tenlode_cast(dtype, bytes, TENLODE_LONG_DOUBLE, &number, 1, TENLODE_CAST_ROUND,
                           &test_error));
    return number;
}

static void usual_numbers_given_by_bits_are_cast_as_by_their_dtypes(void **state)
{
    (void)state;
    uint64_t seed = 11;
    for (int round = 0; round < 200000; round++) {
        cast_plan plan = {.from = TENLODE_I8 + next_random(&seed) % 13,
                          .to = TENLODE_BOOL + next_random(&seed) % 14,
                          .rule = next_random(&seed) % 4};
        const long double number = random_number(&seed);
        uint8_t source[16], want[16], got[16];
        if (tenlode_cast(TENLODE_LONG_DOUBLE, &number, plan.from, source, 1, TENLODE_CAST_SATURATE,
                         NULL))
            continue;
        const size_t fits = cast_run(&plan, source, want, 1);
        if (round % 2 || plan.to == TENLODE_BOOL)
            plan.odd_from =
                (cast_odd){dtype_bits(plan.from), (uint32_t)tenlode_dtype_size(plan.from)};
        else
            plan.odd_to = (cast_odd){dtype_bits(plan.to), (uint32_t)tenlode_dtype_size(plan.to)};
        if (cast_run(&plan, source, got, 1) != fits)
            fail_msg("%La: %s to %s by rule %d", as_number(plan.from, source),
                     tenlode_dtype_name(plan.from), tenlode_dtype_name(plan.to), plan.rule);
        if (!fits)
            continue;
        if (plan.to == TENLODE_I64 || plan.to == TENLODE_U64)
            assert_memory_equal(want, got, 8); /* not every long double has all their digits */
        const long double a = as_number(plan.to, want), b = as_number(plan.to, got);
        assert_true(isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b));
    }
}

static size_t from_quad(uint64_t high, uint64_t low, tenlode_dtype to, tenlode_cast_rule rule,
                        void *dst)
{
    uint8_t bytes[16];
    store_le(bytes, low, 8);
    store_le(bytes + 8, high, 8);
    const cast_plan plan = {.from = TENLODE_LONG_DOUBLE,
                            .to = to,
                            .rule = rule,
                            .swap_from = HOST_IS_BIG_ENDIAN,
                            .odd_from = {&quad, 16}};
    return cast_run(&plan, bytes, dst, 1);
}

static void floats_of_128_bits_are_rounded_once(void **state)
{
    (void)state;
    const uint64_t one = UINT64_C(0x3fff) << 48, half_a_step = UINT64_C(1) << 59;
    double got = 0;
    uint64_t whole = 0;

    assert_true(from_quad(one, half_a_step, TENLODE_F64, TENLODE_CAST_DEFAULT, &got) && got == 1);
    /* By way of 64 digits, this one would become a tie too. */
    assert_true(from_quad(one, half_a_step + 1, TENLODE_F64, TENLODE_CAST_DEFAULT, &got));
    assert_true(got == 1 + 0x1p-52);
    assert_false(from_quad(one, 1, TENLODE_F64, TENLODE_CAST_EXACT, &got));
    assert_false(from_quad(one, 1, TENLODE_U64, TENLODE_CAST_DEFAULT, &whole));
    assert_true(from_quad(one, 1, TENLODE_U64, TENLODE_CAST_ROUND, &whole) && whole == 1);
    assert_false(from_quad(UINT64_C(0x7ffe) << 48, 0, TENLODE_F64, TENLODE_CAST_ROUND, &got));
    assert_true(from_quad(UINT64_C(0x7fff) << 48, 1, TENLODE_F64, TENLODE_CAST_EXACT, &got) &&
                isnan(got));
}

static void short_integers_keep_their_padding_and_name_a_misfit(void **state)
{
    (void)state;
    const tenlode_bits bits = {.offset = 4, .precision = 12, .is_signed = 1, .padding = 1};
    const cast_plan plan = {.from = TENLODE_I32,
                            .to = TENLODE_I32,
                            .swap_to = !HOST_IS_BIG_ENDIAN,
                            .odd_to = {&bits, 3}};
    const cast_plan back = {.from = TENLODE_I32,
                            .to = TENLODE_I32,
                            .swap_from = !HOST_IS_BIG_ENDIAN,
                            .odd_from = {&bits, 3}};
    const int32_t numbers[] = {-2048, 0x123, 2048};
    uint8_t stored[9];
    int32_t got[2];

    assert_int_equal(cast_run(&plan, numbers, stored, 3), 2);
    assert_memory_equal(stored, "\x00\x80\x0f\x00\x12\x3f", 6);
    assert_fails(cast_explain(&plan, numbers + 2, 2, &test_error), TENLODE_ERR_RANGE,
                 "element 2 (2048) does not fit an integer of 12 bits");
    assert_int_equal(cast_run(&back, stored, got, 2), 2);
    assert_memory_equal(got, numbers, sizeof got);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(usual_numbers_given_by_bits_are_cast_as_by_their_dtypes),
        cmocka_unit_test(floats_of_128_bits_are_rounded_once),
        cmocka_unit_test(short_integers_keep_their_padding_and_name_a_misfit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
