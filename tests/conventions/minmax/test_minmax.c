#include <float.h>
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/harness.h"
#include "tenlode/minmax.h"

#define OP(number) (&(tenlode_minmax_key){.kind = TENLODE_MINMAX_OP, .index = (number)})
#define INPUT(number) (&(tenlode_minmax_key){.kind = TENLODE_MINMAX_INPUT, .index = (number)})

static tenlode_recorder *open_recorder(const char *name, tenlode_mode mode)
{
    tenlode_recorder *recorder = NULL;
    assert_ok(tenlode_recorder_open(name, mode, NULL, &recorder, &test_error));
    return recorder;
}

static void add_pair(tenlode_recorder *recorder, const tenlode_minmax_key *key, float a, float b)
{
    assert_ok(tenlode_recorder_add(recorder, key, (float[]){a, b}, 2, &test_error));
}

/* Run `number` has ops 0 to count - 1, all from -number to number. */
static tenlode_status add_run(tenlode_recorder *recorder, int number, uint32_t count)
{
    for (uint32_t op = 0; op < count; op++)
        add_pair(recorder, OP(op), (float)number, (float)-number);
    return tenlode_recorder_end_run(recorder, &test_error);
}

/* The file has exactly runs 1 to `count` of add_run(). */
static void assert_runs(const char *name, uint32_t count)
{
    tenlode_minmax *set = NULL;
    tenlode_minmax_info info;
    assert_ok(tenlode_minmax_load(name, NULL, &set, &test_error));
    tenlode_minmax_describe(set, &info);
    assert_int_equal(info.run_count, count);
    const tenlode_minmax_series *series = tenlode_minmax_find(set, OP(0));
    assert_int_equal(series ? series->count : 0, count);
    for (uint32_t run = 0; series && run < count; run++)
        assert_true(series->maxima[run] == (float)(run + 1) &&
                    series->minima[run] == -(float)(run + 1));
    tenlode_minmax_free(set);
}

static const char *fresh_file(void **state)
{
    const char *name = scratch_path(*state);
    remove(name);
    return name;
}

static void extremes_are_found_at_every_length_and_place(void **state)
{
    (void)state;
    const float skipped[] = {NAN, -NAN, -FLT_MAX};
    float values[301];
    uint64_t seed = 1;
    for (size_t count = 1; count < 300; count++) {
        for (size_t place = 0; place < count; place++) {
            float *start = values + count % 2;
            for (size_t i = 0; i < count; i++) {
                const uint64_t random = next_random(&seed);
                start[i] = random % 4 ? (float)(random % 99) : skipped[random / 4 % 3];
            }
            start[count - 1 - place] = 1000;
            start[place] = -1000;
            float min = 0;
            float max = 0;
            assert_true(tenlode_minmax_of(start, count, &min, &max));
            assert_true(min == -1000 && (max == 1000 || 2 * place + 1 == count));
        }
    }
}

static void infinities_count_but_nan_and_masks_do_not(void **state)
{
    (void)state;
    float values[200];
    float min = 0;
    float max = 0;
    for (size_t i = 0; i < 200; i++)
        values[i] = i % 3 ? NAN : -FLT_MAX;
    assert_false(tenlode_minmax_of(values, 200, &min, &max));
    assert_false(tenlode_minmax_of(NULL, 0, &min, &max));
    values[7] = INFINITY;
    assert_true(tenlode_minmax_of(values, 200, &min, &max) && min == INFINITY && max == INFINITY);
    values[9] = -INFINITY;
    assert_true(tenlode_minmax_of(values, 200, &min, &max) && min == -INFINITY && max == INFINITY);
}

static void a_range_comes_from_the_callers_own_values(void **state)
{
    (void)state;
    const tenlode_minmax_series series = {.count = 5,
                                          .minima = (float[]){-1, -3, -2, -8, -0.5F},
                                          .maxima = (float[]){2, 6, 4, 10, 3}};
    float range[2];
    assert_ok(tenlode_minmax_range(&series, NULL, &range[0], &range[1], &test_error));
    assert_memory_equal(range, ((uint32_t[]){0xc0f9999a, 0x411d70a4}), sizeof range);

    const struct {
        tenlode_minmax_rule rule;
        const char *words;
    } bad[] = {{TENLODE_MINMAX_BY_PERCENTILES(-1, 99), "from 0 to 100, not -1"},
               {TENLODE_MINMAX_BY_PERCENTILES(1, NAN), "from 0 to 100"},
               {TENLODE_MINMAX_BY_MOVING_AVERAGE(0, 0.1F), "at least 1 run"},
               {TENLODE_MINMAX_BY_MOVING_AVERAGE(1, 2), "from 0 to 1, not 2"},
               {{.struct_size = sizeof(tenlode_minmax_rule), .mode = 7}, "no mode 7"}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_fails(tenlode_minmax_range(&series, &bad[i].rule, &range[0], &range[1], &test_error),
                     TENLODE_ERR_ARGUMENT, bad[i].words);
    assert_fails(tenlode_minmax_range(NULL, NULL, &range[0], &range[1], &test_error),
                 TENLODE_ERR_NOT_FOUND, "no run has");
}

static void a_key_that_comes_again_widens_its_entry(void **state)
{
    const char *name = fresh_file(state);
    tenlode_recorder *recorder = open_recorder(name, TENLODE_CREATE);
    add_pair(recorder, OP(3), 1, 2);
    add_pair(recorder, INPUT(3), 7, 8);
    add_pair(recorder, OP(3), -4, 0);
    assert_fails(tenlode_recorder_add(recorder, OP(5), (float[]){NAN}, 1, &test_error),
                 TENLODE_ERR_RANGE, "op_5 has no value");
    const tenlode_minmax_key no_such = {.kind = TENLODE_MINMAX_INPUT, .output = 1};
    assert_fails(tenlode_recorder_add(recorder, &no_such, (float[]){1}, 1, &test_error),
                 TENLODE_ERR_ARGUMENT, "a key must name");
    assert_ok(tenlode_recorder_close(recorder, &test_error));

    tenlode_minmax *set = NULL;
    assert_ok(tenlode_minmax_load(name, NULL, &set, &test_error));
    const tenlode_minmax_series *op = tenlode_minmax_at(set, 1);
    assert_ptr_equal(op, tenlode_minmax_find(set, OP(3)));
    assert_true(op->count == 1 && op->minima[0] == -4 && op->maxima[0] == 2);
    assert_null(tenlode_minmax_at(set, 2));
    assert_null(tenlode_minmax_find(set, OP(5)));

    recorder = open_recorder(name, TENLODE_UPDATE);
    add_pair(recorder, OP(3), 1, 2);
    assert_fails(tenlode_recorder_add_runs(recorder, set, &test_error), TENLODE_ERR_ARGUMENT,
                 "has not ended");
    tenlode_recorder_discard(recorder);
    tenlode_minmax_free(set);
}

static void one_tensor_can_be_read_alone(void **state)
{
    const char *name = fresh_file(state);
    tenlode_recorder *recorder = open_recorder(name, TENLODE_CREATE);
    for (int run = 0; run < 12; run++)
        assert_ok(add_run(recorder, run, run % 5 == 1 ? 3 : 2));
    assert_ok(tenlode_recorder_close(recorder, &test_error));

    tenlode_minmax *set = NULL;
    assert_ok(tenlode_minmax_load(name, &TENLODE_MINMAX_OPTIONS(.only = OP(2)), &set, &test_error));
    const tenlode_minmax_series *series = tenlode_minmax_at(set, 0);
    assert_int_equal(series->count, 3);
    assert_memory_equal(series->runs, ((uint32_t[]){1, 6, 11}), 3 * sizeof(uint32_t));
    assert_memory_equal(series->minima, ((float[]){-1, -6, -11}), 3 * sizeof(float));
    assert_null(tenlode_minmax_at(set, 1));
    tenlode_minmax_free(set);

    assert_ok(tenlode_minmax_load(name, &TENLODE_MINMAX_OPTIONS(.only = OP(9)), &set, &test_error));
    assert_null(tenlode_minmax_find(set, OP(9)));
    tenlode_minmax_free(set);
}

static void only_committed_runs_stay(void **state)
{
    const char *name = fresh_file(state);
    tenlode_recorder *recorder = open_recorder(name, TENLODE_UPDATE_OR_CREATE);
    assert_ok(add_run(recorder, 1, 2));
    assert_int_not_equal(access(name, F_OK), 0);
    assert_ok(tenlode_recorder_commit(recorder, &test_error));
    assert_ok(add_run(recorder, 2, 2));
    assert_ok(tenlode_recorder_commit(recorder, &test_error));
    assert_ok(add_run(recorder, 99, 2));

    tenlode_recorder *second = NULL;
    assert_fails(tenlode_recorder_open(name, TENLODE_UPDATE, NULL, &second, &test_error),
                 TENLODE_ERR_BUSY, (const char *)*state);
    tenlode_recorder_discard(recorder);
    assert_runs(name, 2);

    recorder = open_recorder(name, TENLODE_UPDATE_OR_CREATE);
    assert_ok(add_run(recorder, 3, 2));
    assert_ok(tenlode_recorder_close(recorder, &test_error));
    assert_runs(name, 3);
}

static void a_file_without_runs_can_be_read_and_added_to(void **state)
{
    const char *name = fresh_file(state);
    assert_ok(tenlode_recorder_close(open_recorder(name, TENLODE_CREATE), &test_error));
    assert_runs(name, 0);
    tenlode_recorder *recorder = open_recorder(name, TENLODE_UPDATE);
    assert_ok(add_run(recorder, 1, 1));
    assert_ok(tenlode_recorder_close(recorder, &test_error));
    assert_runs(name, 1);
}

static void a_killed_recorder_loses_no_committed_run(void **state)
{
    const char *name = fresh_file(state);
    const bool is_raw = strstr(name, ".bin") != NULL;
    const pid_t child = fork();
    if (child == 0) {
        tenlode_recorder *recorder = open_recorder(name, TENLODE_CREATE);
        assert_ok(add_run(recorder, 1, 2));
        assert_ok(tenlode_recorder_commit(recorder, &test_error));
        assert_ok(add_run(recorder, 99, is_raw ? 20000 : 200)); /* raw: more than is buffered */
        raise(SIGKILL);
    }
    int outcome = 0;
    assert_int_equal(waitpid(child, &outcome, 0), child);
    assert_true(WIFSIGNALED(outcome));
    assert_runs(name, 1);

    tenlode_recorder *recorder = open_recorder(name, TENLODE_UPDATE);
    assert_ok(add_run(recorder, 2, 2));
    assert_ok(tenlode_recorder_close(recorder, &test_error));
    assert_runs(name, 2);
}

static void a_full_disk_fails_every_later_commit(void **state)
{
    const char *name = fresh_file(state);
    tenlode_recorder *recorder = open_recorder(name, TENLODE_CREATE);
    assert_ok(add_run(recorder, 1, 2));
    assert_ok(tenlode_recorder_commit(recorder, &test_error));

    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, before.rlim_max}), 0);
    const tenlode_status status = add_run(recorder, 2, 20000);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_fails(status, TENLODE_ERR_IO, "m.bin: cannot write");
    assert_fails(add_run(recorder, 3, 1), TENLODE_ERR_IO, "cannot write");
    assert_fails(tenlode_recorder_close(recorder, &test_error), TENLODE_ERR_IO, "cannot write");
    assert_runs(name, 1);
}

static void an_open_file_can_be_read(void **state)
{
    const char *name = fresh_file(state);
    tenlode_file *file = NULL;
    const tenlode_tensor pair = {TENLODE_F32, 1, (uint64_t[]){2}, (float[]){-1, 2}};
    assert_ok(tenlode_open(name, TENLODE_CREATE, NULL, &file, &test_error));
    assert_ok(tenlode_write(tenlode_root(file), "value/run_4/model_0/subg_0/input_1", &pair, NULL,
                            &test_error));
    tenlode_minmax *set = NULL;
    assert_ok(tenlode_minmax_read(file, NULL, &set, &test_error));
    tenlode_discard(file);
    assert_true(tenlode_minmax_find(set, INPUT(1))->maxima[0] == 2);
    tenlode_minmax_free(set);
}

static void wrong_calls_are_refused(void **state)
{
    (void)state;
    tenlode_minmax *set = NULL;
    tenlode_recorder *recorder = NULL;
    const char *name = scratch_path("none.bin");
    assert_fails(tenlode_minmax_load(NULL, NULL, &set, &test_error), TENLODE_ERR_ARGUMENT, "needs");
    assert_fails(tenlode_recorder_open(name, TENLODE_READ, NULL, &recorder, &test_error),
                 TENLODE_ERR_ARGUMENT, "a mode that writes");
    assert_fails(tenlode_recorder_open(name, TENLODE_UPDATE, NULL, &recorder, &test_error),
                 TENLODE_ERR_NOT_FOUND, "none.bin");
    assert_ok(tenlode_recorder_close(recorder, &test_error));
}

#define ON(test, file)                                                                             \
    {                                                                                              \
#test ", " file, test, NULL, NULL, (char[])                                                \
        {                                                                                          \
            file                                                                                   \
        }                                                                                          \
    }
#define ON_BOTH_FORMS(test) ON(test, "m.bin"), ON(test, "m.h5")

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(extremes_are_found_at_every_length_and_place),
        cmocka_unit_test(infinities_count_but_nan_and_masks_do_not),
        cmocka_unit_test(a_range_comes_from_the_callers_own_values),
        ON_BOTH_FORMS(a_key_that_comes_again_widens_its_entry),
        ON_BOTH_FORMS(one_tensor_can_be_read_alone),
        ON_BOTH_FORMS(only_committed_runs_stay),
        ON_BOTH_FORMS(a_file_without_runs_can_be_read_and_added_to),
        ON_BOTH_FORMS(a_killed_recorder_loses_no_committed_run),
        ON(a_full_disk_fails_every_later_commit, "m.bin"),
        ON(an_open_file_can_be_read, "m.h5"),
        cmocka_unit_test(wrong_calls_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
