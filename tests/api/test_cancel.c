/* The `cancel` callback of the open options, saying yes at each of its calls in turn. */
#include <stdbool.h>
#include <unistd.h>

#include "support/harness.h"

#define CHUNKS 8

static int32_t count_down(void *calls_left)
{
    return --*(int *)calls_left <= 0;
}

static tenlode_status write_chunks(const char *name, tenlode_mode mode, tenlode_backend backend,
                                   int calls)
{
    static const int32_t values[CHUNKS * 16384] = {1};
    const tenlode_tensor tensor = {TENLODE_I32, 1, (uint64_t[]){CHUNKS * 16384}, values};
    const tenlode_open_options options =
        TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC, .backend = backend, .threads = 1,
                             .cancel = count_down, .cancel_context = &calls);
    tenlode_file *file;
    assert_ok(tenlode_open(name, mode, &options, &file, &test_error));
    const tenlode_status written = tenlode_write(
        tenlode_root(file), mode == TENLODE_CREATE ? "first" : "second", &tensor,
        &TENLODE_WRITE_OPTIONS(.chunk = (uint64_t[]){16384}, .deflate = 1), &test_error);
    const tenlode_status closed = tenlode_close(file, &test_error);
    assert_true(written == TENLODE_OK || written == closed);
    return closed;
}

static bool has_second(const char *name)
{
    tenlode_file *file;
    tenlode_node node;
    assert_ok(tenlode_open(name, TENLODE_READ, NULL, &file, &test_error));
    assert_ok(tenlode_verify(tenlode_root(file), "first", &test_error));
    const bool is_there = tenlode_find(tenlode_root(file), "second", &node, NULL) == TENLODE_OK;
    tenlode_discard(file);
    return is_there;
}

static void expect_the_last_commit(const char *name, tenlode_backend backend)
{
    int calls = 1;
    for (; write_chunks(name, TENLODE_CREATE, backend, calls) == TENLODE_ERR_CANCELLED; calls++)
        assert_int_equal(access(name, F_OK), -1);
    assert_true(calls > CHUNKS);
    for (calls = 1; write_chunks(name, TENLODE_UPDATE, backend, calls) == TENLODE_ERR_CANCELLED;
         calls++)
        assert_false(has_second(name));
    assert_true(calls > CHUNKS && has_second(name));
}

static void our_writer_asks_between_chunks(void **state)
{
    (void)state;
    expect_the_last_commit(scratch_path("direct.h5"), TENLODE_BACKEND_DIRECT);
}

static void so_does_libhdf5(void **state)
{
    (void)state;
    expect_the_last_commit(scratch_path("libhdf5.h5"), TENLODE_BACKEND_LIBHDF5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_writer_asks_between_chunks),
        cmocka_unit_test(so_does_libhdf5),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
