/* A program's floating-point settings and locale neither trouble the library nor are changed. */
#include <fenv.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "support/harness.h"
#include "tenlode/calib.h"
#include "tenlode/diff.h"
#include "tenlode/minmax.h"
#include "tenlode/survey.h"
#include "tenlode/text.h"

#define TRAPS (FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW)
#define COUNT 64

static const double awkward[COUNT] = {1,     0,       INFINITY, -INFINITY,    NAN,
                                      1e300, DBL_MAX, -DBL_MAX, DBL_TRUE_MIN, __builtin_nans("")};
static const float awkward_floats[COUNT] = {0, NAN, FLT_MAX, -FLT_MAX, __builtin_nansf(""), 1};
static const uint64_t shape[] = {COUNT};

/* Most ARM processors have no traps. There, and without them here, the flags tell. */
static int with_traps(void **state)
{
    (void)state;
    (void)feclearexcept(FE_ALL_EXCEPT);
    (void)feenableexcept(TRAPS);
    return fesetround(FE_UPWARD);
}

static int with_flags_down(void **state)
{
    (void)state;
    return feclearexcept(FE_ALL_EXCEPT);
}

static int expect_no_flag(void **state)
{
    (void)state;
    const int raised = fetestexcept(TRAPS);
    return fesetenv(FE_DFL_ENV) || raised ? -1 : 0;
}

static void casts_keep_their_results(void **state)
{
    (void)state;
    const int traps = fegetexcept();
    const int rounding = fegetround();
    long double out[COUNT];
    for (tenlode_dtype to = TENLODE_BOOL; to <= TENLODE_C128; to++)
        for (tenlode_cast_rule rule = 0; rule <= TENLODE_CAST_SATURATE; rule++) {
            const tenlode_status status =
                tenlode_cast(TENLODE_F64, awkward, to, out, COUNT / 2, rule, &test_error);
            assert_true(status == TENLODE_OK || status == TENLODE_ERR_RANGE);
        }
    int32_t whole[2];
    assert_ok(tenlode_cast(TENLODE_F64, (double[]){2.25, 2.5}, TENLODE_I32, whole, 2,
                           TENLODE_CAST_ROUND, &test_error));
    assert_true(whole[0] == 2 && whole[1] == 2);
    char text[TENLODE_NUMBER_TEXT_SIZE];
    for (size_t i = 0; i < COUNT; i++)
        assert_true(tenlode_number_text(TENLODE_F64, &awkward[i], text) > 0);
    assert_int_equal(fegetexcept(), traps);
    assert_int_equal(fegetround(), rounding);
}

static void write_and_survey(const char *name, tenlode_backend backend)
{
    const tenlode_open_options options =
        TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC, .backend = backend, .timeout = DBL_MAX);
    const tenlode_tensor a = {TENLODE_F64, 1, shape, awkward};
    const tenlode_tensor b = {TENLODE_F32, 1, shape, awkward_floats};
    tenlode_file *file;
    const tenlode_status opened = tenlode_open(name, TENLODE_REPLACE, &options, &file, &test_error);
    if (opened == TENLODE_ERR_UNSUPPORTED && strstr(test_error.message, "built without it"))
        return;
    assert_ok(opened);
    assert_ok(tenlode_write(tenlode_root(file), "a", &a, NULL, &test_error));
    assert_ok(tenlode_write(tenlode_root(file), "b", &b, NULL, &test_error));
    assert_ok(tenlode_close(file, &test_error));

    assert_ok(tenlode_open(name, TENLODE_READ, &options, &file, &test_error));
    const tenlode_node root = tenlode_root(file);
    double back[COUNT];
    assert_ok(tenlode_read(root, "a", TENLODE_F64, back, COUNT, NULL, &test_error));
    assert_memory_equal(back, awkward, sizeof back);
    assert_ok(tenlode_read(root, "b", TENLODE_F64, back, COUNT, NULL, &test_error));
    tenlode_stats stats;
    assert_ok(tenlode_measure(root, "a", &stats, &test_error));
    assert_true(stats.nan == 2 && stats.inf == 2);
    tenlode_diff_summary summary;
    assert_ok(tenlode_diff(root, "a", root, "b", NULL, &summary, &test_error));
    tenlode_discard(file);
}

static void every_store_takes_awkward_numbers(void **state)
{
    (void)state;
    write_and_survey(scratch_path("direct.h5"), TENLODE_BACKEND_DIRECT);
    write_and_survey(scratch_path("libhdf5.h5"), TENLODE_BACKEND_LIBHDF5);
    write_and_survey(scratch_path("a.npz"), TENLODE_BACKEND_AUTO);
    write_and_survey(scratch_path("a.bp4"), TENLODE_BACKEND_AUTO);
    write_and_survey(scratch_path("a.bp5"), TENLODE_BACKEND_AUTO);
}

static void count_finding(void *count, const tenlode_calib_problem *finding)
{
    (void)finding;
    ++*(int *)count;
}

static void a_calibration_set_is_checked(void **state)
{
    (void)state;
    const tenlode_open_options open = TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC);
    const tenlode_calib_options options = TENLODE_CALIB_OPTIONS(.open = &open);
    const tenlode_tensor input = {TENLODE_F32, 1, shape, awkward_floats};
    tenlode_calib *set;
    int findings = 0;
    assert_ok(
        tenlode_calib_open(scratch_path("set.h5"), TENLODE_REPLACE, &options, &set, &test_error));
    assert_ok(tenlode_calib_append(set, &input, 1, NULL, &test_error));
    assert_ok(tenlode_calib_check(set, NULL, count_finding, &findings, &test_error));
    assert_true(findings > 0);
    tenlode_calib_discard(set);
}

/* Release the result with tenlode_free(). */
static char *plot_of(const float *values, uint64_t count)
{
    const char *name = scratch_path("runs.bin");
    const tenlode_open_options open = TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC);
    tenlode_recorder *recorder;
    assert_ok(tenlode_recorder_open(name, TENLODE_REPLACE, &open, &recorder, &test_error));
    assert_ok(tenlode_recorder_add(recorder, &(tenlode_minmax_key){0}, values, count, &test_error));
    assert_ok(tenlode_recorder_close(recorder, &test_error));
    tenlode_minmax *set;
    char *svg;
    assert_ok(tenlode_minmax_load(name, NULL, &set, &test_error));
    assert_ok(tenlode_minmax_plot(set, NULL, "title", &svg, &test_error));
    tenlode_minmax_free(set);
    return svg;
}

static void ranges_are_recorded_and_drawn(void **state)
{
    (void)state;
    tenlode_free(plot_of(awkward_floats, COUNT));
    tenlode_free(plot_of(awkward_floats, 1));
}

/* A locale of glibc's with a decimal comma, so that none has to be installed. */
static void use_decimal_comma(void)
{
    static const struct {
        uint32_t magic, count, places[6];
        char point[2], separator[1], grouping[1];
        uint32_t wide_point, wide_separator;
        char codeset[8];
    } numeric = {0x20031114, 6, {32, 34, 35, 36, 40, 44}, ",", "", "", ',', 0, "UTF-8"};
    assert_int_equal(mkdir(scratch_path("comma"), 0700), 0);
    FILE *file = fopen(scratch_path("comma/LC_NUMERIC"), "wbe");
    assert_non_null(file);
    assert_int_equal(fwrite(&numeric, sizeof numeric, 1, file), 1);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(setenv("LOCPATH", scratch_path(""), 1), 0);
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
}

static void numbers_have_a_point_under_any_locale(void **state)
{
    (void)state;
    const float values[] = {-0.37F, 8.91F};
    char *usual = plot_of(values, 2);
    use_decimal_comma();
    char *svg = plot_of(values, 2);
    assert_string_equal(svg, usual);
    tenlode_free(svg);
    tenlode_free(usual);

    int8_t small;
    assert_fails(tenlode_cast(TENLODE_F64, &(double){8.91}, TENLODE_I8, &small, 1,
                              TENLODE_CAST_DEFAULT, &test_error),
                 TENLODE_ERR_RANGE, "(8.91)");
    char text[TENLODE_NUMBER_TEXT_SIZE];
    const size_t size = tenlode_number_text(TENLODE_LONG_DOUBLE, &(long double){8.91L}, text);
    assert_int_equal(size, 4);
    assert_memory_equal(text, "8.91", 4);
    snprintf(text, sizeof text, "%g", 8.91);
    assert_string_equal(text, "8,91");
    setlocale(LC_NUMERIC, "C");
}

#define BOTH_WAYS(test)                                                                            \
    cmocka_unit_test_setup_teardown(test, with_traps, expect_no_flag),                             \
        cmocka_unit_test_setup_teardown(test, with_flags_down, expect_no_flag)

int main(void)
{
    const struct CMUnitTest tests[] = {
        BOTH_WAYS(casts_keep_their_results),
        BOTH_WAYS(every_store_takes_awkward_numbers),
        BOTH_WAYS(a_calibration_set_is_checked),
        BOTH_WAYS(ranges_are_recorded_and_drawn),
        cmocka_unit_test(numbers_have_a_point_under_any_locale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
