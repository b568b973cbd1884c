#include <float.h>
#include <math.h>

#include "support/harness.h"

#define CAST(from, source, to, target, rule)                                                       \
    tenlode_cast(from, source, to, target, 1, TENLODE_CAST_##rule, &test_error)

static void integers_keep_their_value_or_fail(void **state)
{
    (void)state;
    int8_t small = 0;
    uint64_t large = 0;
    assert_ok(CAST(TENLODE_I64, &(int64_t){-128}, TENLODE_I8, &small, DEFAULT));
    assert_true(small == -128);
    assert_fails(CAST(TENLODE_I32, &(int32_t){300}, TENLODE_I8, &small, ROUND), TENLODE_ERR_RANGE,
                 "element 0 (300) does not fit int8");
    assert_fails(CAST(TENLODE_I8, &(int8_t){-5}, TENLODE_U64, &large, DEFAULT), TENLODE_ERR_RANGE,
                 "(-5)");
    assert_fails(CAST(TENLODE_U64, &(uint64_t){UINT64_MAX}, TENLODE_I64, &large, DEFAULT),
                 TENLODE_ERR_RANGE, "18446744073709551615");
    assert_fails(CAST(TENLODE_U8, &(uint8_t){2}, TENLODE_BOOL, &small, DEFAULT), TENLODE_ERR_RANGE,
                 "bool");
    assert_ok(CAST(TENLODE_I32, &(int32_t){-300}, TENLODE_I8, &small, SATURATE));
    assert_true(small == -128);
}

static void floats_become_integers_only_when_whole_or_asked(void **state)
{
    (void)state;
    int32_t got = 0;
    int64_t wide = 0;
    assert_fails(CAST(TENLODE_F64, &(double){2.9}, TENLODE_I32, &got, DEFAULT), TENLODE_ERR_RANGE,
                 "(2.9) does not fit int32 without rounding");
    assert_ok(CAST(TENLODE_F64, &(double){2.5}, TENLODE_I32, &got, ROUND));
    assert_int_equal(got, 2);
    assert_fails(CAST(TENLODE_F32, &(float){0x1p31F}, TENLODE_I32, &got, ROUND), TENLODE_ERR_RANGE,
                 "int32");
    assert_fails(CAST(TENLODE_F64, &(double){0x1p63}, TENLODE_I64, &wide, ROUND), TENLODE_ERR_RANGE,
                 "int64");
    assert_ok(CAST(TENLODE_F64, &(double){-0x1p63}, TENLODE_I64, &wide, EXACT));
    assert_true(wide == INT64_MIN);
    assert_fails(CAST(TENLODE_F32, &(float){NAN}, TENLODE_I32, &got, SATURATE), TENLODE_ERR_RANGE,
                 "nan");
    assert_ok(CAST(TENLODE_F32, &(float){INFINITY}, TENLODE_I32, &got, SATURATE));
    assert_int_equal(got, INT32_MAX);
}

static void floats_round_but_never_to_infinity(void **state)
{
    (void)state;
    float got = 0;
    double wide = 0;
    uint16_t half = 0;
    assert_ok(CAST(TENLODE_F64, &(double){0.1}, TENLODE_F32, &got, DEFAULT));
    assert_true(got == 0.1F);
    assert_fails(CAST(TENLODE_F64, &(double){0.1}, TENLODE_F32, &got, EXACT), TENLODE_ERR_RANGE,
                 "(0.1)");
    assert_fails(CAST(TENLODE_F64, &(double){1e300}, TENLODE_F32, &got, ROUND), TENLODE_ERR_RANGE,
                 "1e+300");
    assert_ok(CAST(TENLODE_F64, &(double){1e300}, TENLODE_F32, &got, SATURATE));
    assert_true(got == FLT_MAX);
    assert_ok(CAST(TENLODE_F64, &(double){-INFINITY}, TENLODE_F32, &got, EXACT));
    assert_true(got == -INFINITY);
    assert_ok(CAST(TENLODE_F64, &(double){NAN}, TENLODE_F32, &got, EXACT));
    assert_true(isnan(got));
    assert_fails(CAST(TENLODE_I64, &(int64_t){(INT64_C(1) << 53) + 1}, TENLODE_F64, &wide, DEFAULT),
                 TENLODE_ERR_RANGE, "9007199254740993");
    assert_ok(CAST(TENLODE_F32, &(float){65519}, TENLODE_F16, &half, DEFAULT));
    assert_int_equal(half, 0x7bff);
    assert_fails(CAST(TENLODE_F32, &(float){65520}, TENLODE_F16, &half, DEFAULT), TENLODE_ERR_RANGE,
                 "float16");
    /* By way of float32 this would be a tie, and round down. */
    assert_ok(CAST(TENLODE_F64, &(double){1 + 0x1p-11 + 0x1p-40}, TENLODE_F16, &half, DEFAULT));
    assert_int_equal(half, 0x3c01);
    assert_ok(CAST(TENLODE_F32, &(float){-3.140625F}, TENLODE_BF16, &half, EXACT));
    assert_int_equal(half, 0xc049);
}

static void a_complex_number_is_real_only_without_an_imaginary_part(void **state)
{
    (void)state;
    float got[2] = {9, 9};
    assert_ok(CAST(TENLODE_I8, &(int8_t){3}, TENLODE_C64, got, DEFAULT));
    assert_true(got[0] == 3 && got[1] == 0);
    assert_ok(CAST(TENLODE_C128, ((double[]){1, -2}), TENLODE_C64, got, EXACT));
    assert_true(got[0] == 1 && got[1] == -2);
    assert_fails(CAST(TENLODE_C128, ((double[]){1, 2}), TENLODE_F32, got, SATURATE),
                 TENLODE_ERR_RANGE, "(1+2i)");
    assert_fails(CAST(TENLODE_STRING, got, TENLODE_F32, got, DEFAULT), TENLODE_ERR_TYPE, "string");
    assert_fails(tenlode_cast(TENLODE_I8, got, TENLODE_I8, got, 1, 9, &test_error),
                 TENLODE_ERR_ARGUMENT, "rule");
}

static void every_half_float_has_the_value_that_its_fields_give(void **state)
{
    (void)state;
    for (uint32_t bits = 0; bits < 0x7c00; bits++) {
        const uint16_t half = (uint16_t)(bits | (bits & 1) << 15);
        const int exponent = (int)(bits >> 10);
        const double magnitude =
            ldexp((bits & 0x3ff) + (exponent ? 1024 : 0), (exponent ? exponent : 1) - 25);
        double got = 0;
        uint16_t back = 0;
        assert_ok(CAST(TENLODE_F16, &half, TENLODE_F64, &got, EXACT));
        assert_true(got == (bits & 1 ? -magnitude : magnitude));
        assert_ok(CAST(TENLODE_F64, &got, TENLODE_F16, &back, EXACT));
        assert_int_equal(back, half);
    }
}

/* Values of every size, many of them whole, near a power of two, or halfway between two others. */
static long double random_value(uint64_t *seed)
{
    const uint64_t choice = next_random(seed);
    const long double digits = (long double)(next_random(seed) >> (choice & 63));
    const long double edge = ldexpl(1, (int)(choice >> 8 & 63)) + (int)(choice >> 16 & 3) - 2;
    const int scale = choice >> 20 & 1 ? 0 : (int)(choice >> 24 & 255) - 170;
    return ldexpl(choice >> 21 & 1 ? digits : edge, scale) * (choice >> 22 & 1 ? -1 : 1);
}

/* A long double source is never vectorised, and holds any of the others. */
static void vector_and_scalar_paths_agree(void **state)
{
    (void)state;
    uint64_t seed = 7;
    for (int round = 0; round < 200000; round++) {
        const uint64_t choice = next_random(&seed);
        const tenlode_dtype from = (tenlode_dtype)(TENLODE_BOOL + choice % 13);
        const tenlode_dtype to = (tenlode_dtype)(TENLODE_BOOL + (choice >> 8) % 13);
        const tenlode_cast_rule rule = (tenlode_cast_rule)(choice >> 32 & 3);
        const long double any = random_value(&seed);
        uint64_t source = 0;
        assert_ok(CAST(TENLODE_LONG_DOUBLE, &any, from, &source, SATURATE));
        long double same = 0;
        if (LDBL_MANT_DIG < 64 && (from == TENLODE_I64 || from == TENLODE_U64))
            source &= ~(uint64_t)0x7ff; /* on 32-bit ARM, a long double is a double */
        assert_ok(CAST(from, &source, TENLODE_LONG_DOUBLE, &same, EXACT));

        /* An integer may not round by default, though the float that stands in for it may. */
        const tenlode_cast_rule same_rule =
            rule == TENLODE_CAST_DEFAULT && from < TENLODE_F16 ? TENLODE_CAST_EXACT : rule;
        uint64_t fast = 0;
        uint64_t slow = 0;
        const tenlode_status status = tenlode_cast(from, &source, to, &fast, 1, rule, NULL);
        assert_int_equal(status,
                         tenlode_cast(TENLODE_LONG_DOUBLE, &same, to, &slow, 1, same_rule, NULL));
        if (status == TENLODE_OK && fast != slow)
            fail_msg("%La from %s to %s", same, tenlode_dtype_name(from), tenlode_dtype_name(to));
    }
}

static void the_first_misfit_of_a_long_run_is_named(void **state)
{
    (void)state;
    static int32_t source[3000];
    static int16_t target[3000];
    for (int i = 0; i < 3000; i++)
        source[i] = i == 1777 || i == 2500 ? 40000 : -i;
    assert_fails(tenlode_cast(TENLODE_I32, source, TENLODE_I16, target, 3000, 0, &test_error),
                 TENLODE_ERR_RANGE, "element 1777 (40000)");
    assert_ok(tenlode_cast(TENLODE_I32, source, TENLODE_I16, target, 3000, TENLODE_CAST_SATURATE,
                           &test_error));
    for (int i = 0; i < 3000; i++)
        assert_true(target[i] == (source[i] > 0 ? INT16_MAX : -i));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_keep_their_value_or_fail),
        cmocka_unit_test(floats_become_integers_only_when_whole_or_asked),
        cmocka_unit_test(floats_round_but_never_to_infinity),
        cmocka_unit_test(a_complex_number_is_real_only_without_an_imaginary_part),
        cmocka_unit_test(every_half_float_has_the_value_that_its_fields_give),
        cmocka_unit_test(vector_and_scalar_paths_agree),
        cmocka_unit_test(the_first_misfit_of_a_long_run_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
