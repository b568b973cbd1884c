/* What the command line does not reach of tenlode_diff(). */
#include <math.h>
#include <stdio.h>

#include "support/harness.h"
#include "tenlode/diff.h"

typedef struct trees {
    tenlode_file *files[2];
    tenlode_node a;
    tenlode_node b;
} trees;

enum { COUNT = 100000 };

static int make_trees(void **state)
{
    static trees t;
    static float values[COUNT];
    for (int side = 0; side < 2; side++) {
        const char *name = scratch_path(side ? "b.h5" : "a.h5");
        values[7] = (float)side;
        tenlode_file *file;
        assert_ok(tenlode_open(name, TENLODE_REPLACE, NULL, &file, &test_error));
        const tenlode_tensor tensor = {TENLODE_F32, 1, (uint64_t[]){COUNT}, values};
        assert_ok(tenlode_write(tenlode_root(file), "value/0/0", &tensor, NULL, &test_error));
        assert_ok(
            tenlode_write_text(tenlode_root(file), "word", side ? "b" : "a", NULL, &test_error));
        assert_ok(tenlode_close(file, &test_error));
        assert_ok(tenlode_open(name, TENLODE_READ, NULL, &t.files[side], &test_error));
    }
    t.a = tenlode_root(t.files[0]);
    t.b = tenlode_root(t.files[1]);
    *state = &t;
    return 0;
}

static int close_trees(void **state)
{
    const trees *t = *state;
    tenlode_discard(t->files[0]);
    tenlode_discard(t->files[1]);
    return 0;
}

static void differences_are_counted_without_callbacks(void **state)
{
    const trees *t = *state;
    tenlode_diff_summary summary;
    assert_ok(tenlode_diff(t->a, NULL, t->b, NULL, NULL, &summary, NULL));
    assert_int_equal(summary.objects, 5);
    assert_int_equal(summary.differences, 2);
    assert_int_equal(summary.not_compared, 0);

    const tenlode_diff_options limited = TENLODE_DIFF_OPTIONS(.limited = 1U << TENLODE_METRIC_MAE,
                                                              .limits[TENLODE_METRIC_MAE] = 1e-4);
    assert_ok(tenlode_diff(t->a, "value", t->b, "value", &limited, &summary, NULL));
    assert_int_equal(summary.differences, 0);
}

static int32_t stop_at_difference(void *context, const tenlode_difference *difference)
{
    *(uint64_t *)context = difference->index[0];
    return 1;
}

static int32_t stop_at_metrics(void *context, const tenlode_metrics *metrics)
{
    *(uint64_t *)context = metrics->count;
    return 1;
}

static int32_t stop_at_progress(void *context, uint64_t objects, uint64_t bytes)
{
    *(uint64_t *)context = bytes ? objects : 0;
    return 1;
}

static void each_callback_can_cancel(void **state)
{
    const trees *t = *state;
    uint64_t seen;
    const tenlode_diff_options options[] = {
        TENLODE_DIFF_OPTIONS(.context = &seen, .difference = stop_at_difference),
        TENLODE_DIFF_OPTIONS(.context = &seen, .metrics = stop_at_metrics),
        TENLODE_DIFF_OPTIONS(.context = &seen, .progress = stop_at_progress)};
    const uint64_t wanted[] = {7, COUNT, 4};
    for (int i = 0; i < 3; i++) {
        tenlode_diff_summary summary;
        assert_fails(tenlode_diff(t->a, NULL, t->b, NULL, &options[i], &summary, &test_error),
                     TENLODE_ERR_CANCELLED, "cancelled");
        assert_int_equal(seen, wanted[i]);
    }
}

static void bad_arguments_are_refused(void **state)
{
    const trees *t = *state;
    tenlode_diff_summary summary;
    assert_fails(tenlode_diff(t->a, NULL, t->b, NULL, NULL, NULL, &test_error),
                 TENLODE_ERR_ARGUMENT, "summary");
    assert_fails(tenlode_diff(t->a, NULL, t->b, NULL, &TENLODE_DIFF_OPTIONS(.rtol = NAN), &summary,
                              &test_error),
                 TENLODE_ERR_ARGUMENT, "tolerance");
    assert_fails(tenlode_diff(t->a, NULL, t->b, NULL, &TENLODE_DIFF_OPTIONS(.limited = 1U << 15),
                              &summary, &test_error),
                 TENLODE_ERR_ARGUMENT, "unknown metric");
    assert_fails(tenlode_diff(t->a, NULL, t->b, "nothing", NULL, &summary, &test_error),
                 TENLODE_ERR_NOT_FOUND, "b.h5: /nothing");
    assert_null(tenlode_metric_name((tenlode_metric)(TENLODE_METRIC_COSINE + 1)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(differences_are_counted_without_callbacks),
        cmocka_unit_test(each_callback_can_cancel),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, make_trees, close_trees);
}
