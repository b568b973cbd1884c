/* The pool of threads. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/parallel.h"
#include "support/harness.h"

#define TURNS 200
#define CALLERS 4

typedef struct meeting {
    atomic_uint arrived;
    pid_t threads[2];
} meeting;

/* Two turns that end only if they run at the same time. */
static tenlode_status meet(void *context, uint64_t index, uint32_t worker, tenlode_error *err)
{
    meeting *m = context;
    (void)index, (void)err;
    m->threads[worker] = gettid();
    for (m->arrived++; m->arrived < 2;)
        sched_yield();
    return TENLODE_OK;
}

static pid_t helper_of_a_loop(void)
{
    meeting m = {0};
    return parallel_for(2, 2, meet, &m, NULL) == TENLODE_OK ? m.threads[1] : 0;
}

static void loops_share_their_helper(void **state)
{
    (void)state;
    int changes = 0;
    pid_t last = helper_of_a_loop();
    for (int i = 0; i < 50; i++) {
        const pid_t helper = helper_of_a_loop();
        changes += helper != last;
        last = helper;
    }
    /* A helper ends if this test is held up for a second. */
    assert_true(changes <= 5);
    assert_int_not_equal(last, gettid());
}

static void both_sides_of_a_fork_get_helpers(void **state)
{
    (void)state;
    const pid_t before = helper_of_a_loop();
    assert_true(before);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        exit(helper_of_a_loop() ? 0 : 1); /* which joins the helper, as _exit() would not */
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    /* Idle helpers end before a fork, which Python would otherwise warn of. */
    const pid_t after = helper_of_a_loop();
    assert_true(after && after != before);
}

static tenlode_status add_index(void *sum, uint64_t index, uint32_t worker, tenlode_error *err)
{
    *(atomic_uint_fast64_t *)sum += index;
    return worker < 3 ? TENLODE_OK : error_set(err, TENLODE_ERR_LIMIT, "too many workers");
}

static tenlode_status run_inner_loop(void *sum, uint64_t index, uint32_t worker, tenlode_error *err)
{
    (void)index, (void)worker;
    return parallel_for(TURNS, 3, add_index, sum, err);
}

static void *run_outer_loop(void *sum)
{
    return parallel_for(TURNS, 3, run_inner_loop, sum, NULL) == TENLODE_OK ? sum : NULL;
}

static void nested_loops_of_several_callers_run_each_turn_once(void **state)
{
    (void)state;
    pthread_t callers[CALLERS];
    atomic_uint_fast64_t sums[CALLERS] = {0};
    for (int i = 0; i < CALLERS; i++)
        assert_int_equal(pthread_create(&callers[i], NULL, run_outer_loop, &sums[i]), 0);
    for (int i = 0; i < CALLERS; i++) {
        void *result = NULL;
        pthread_join(callers[i], &result);
        assert_non_null(result);
        assert_int_equal(sums[i], TURNS * (TURNS * (TURNS - 1) / 2));
    }
}

static tenlode_status fail_from_seven(void *context, uint64_t index, uint32_t worker,
                                      tenlode_error *err)
{
    (void)context, (void)worker;
    if (index == 7)
        usleep(2000);
    return index < 7 ? TENLODE_OK : error_set(err, TENLODE_ERR_RANGE, "turn %d", (int)index);
}

static void the_first_failure_is_reported(void **state)
{
    (void)state;
    assert_int_equal(parallel_for(TURNS, 4, fail_from_seven, NULL, &test_error), TENLODE_ERR_RANGE);
    assert_string_equal(test_error.message, "turn 7");
}

typedef struct forking {
    atomic_bool has_helper;
    atomic_bool has_forked;
    pid_t child;
} forking;

/* The caller forks while a helper is in the middle of its turn. */
static tenlode_status fork_beside_helper(void *context, uint64_t index, uint32_t worker,
                                         tenlode_error *err)
{
    forking *f = context;
    (void)index, (void)err;
    if (worker)
        f->has_helper = true;
    while (!(worker ? f->has_forked : f->has_helper))
        usleep(100);
    if (!worker && !f->has_forked) {
        f->child = fork();
        f->has_forked = true;
        if (f->child == 0)
            alarm(10);
    }
    return TENLODE_OK;
}

static void a_child_of_a_turn_hears_that_the_loop_is_incomplete(void **state)
{
    (void)state;
    forking f = {.child = -1};
    const tenlode_status status = parallel_for(2, 2, fork_beside_helper, &f, &test_error);
    if (f.child == 0)
        _exit(status != TENLODE_ERR_UNSUPPORTED || !strstr(test_error.message, "forked"));
    assert_int_equal(status, TENLODE_OK);
    int outcome = -1;
    assert_int_equal(waitpid(f.child, &outcome, 0), f.child);
    assert_int_equal(outcome, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_share_their_helper),
        cmocka_unit_test(both_sides_of_a_fork_get_helpers),
        cmocka_unit_test(nested_loops_of_several_callers_run_each_turn_once),
        cmocka_unit_test(the_first_failure_is_reported),
        cmocka_unit_test(a_child_of_a_turn_hears_that_the_loop_is_incomplete),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
