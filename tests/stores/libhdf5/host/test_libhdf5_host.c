/* tenlode inside a program that uses libhdf5 itself, and from several threads. */
#include <hdf5.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/harness.h"

#define THROUGH_LIBHDF5                                                                            \
    &TENLODE_OPEN_OPTIONS(.backend = TENLODE_BACKEND_LIBHDF5, .flags = TENLODE_OPEN_NO_SYNC)

static herr_t count_error(hid_t stack, void *count)
{
    (void)stack;
    ++*(int *)count;
    return 0;
}

static void the_programs_error_handler_and_ids_are_left_alone(void **state)
{
    (void)state;
    static int errors;
    assert_true(H5Eset_auto2(H5E_DEFAULT, count_error, &errors) >= 0);
    const hid_t own = H5Fcreate(scratch_path("own.h5"), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);

    tenlode_file *file;
    assert_ok(
        tenlode_open(scratch_path("ours.h5"), TENLODE_CREATE, THROUGH_LIBHDF5, &file, &test_error));
    assert_ok(tenlode_write_text(tenlode_root(file), "g/x", "text", NULL, &test_error));
    assert_fails(tenlode_write_attr_text(tenlode_root(file), "nowhere", "a", "", NULL, &test_error),
                 TENLODE_ERR_NOT_FOUND, "/nowhere");
    assert_ok(tenlode_close(file, &test_error));

    assert_int_equal(errors, 0);
    assert_int_equal(H5Eget_num(H5E_DEFAULT), 0);
    assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 1);
    assert_true(H5Gopen2(own, "nowhere", H5P_DEFAULT) < 0);
    assert_int_equal(errors, 1);
    assert_true(H5Fclose(own) >= 0);
}

static void write_round(tenlode_file *file, int64_t round)
{
    const tenlode_tensor value = {TENLODE_I64, 0, NULL, &round};
    assert_ok(tenlode_write_attr(tenlode_root(file), "g", "round", &value, NULL, &test_error));
}

/* At its exit, libhdf5 flushes the child's copy of the caches. */
static void a_closed_writer_leaves_no_lock_in_a_forked_child(void **state)
{
    (void)state;
    const char *name = scratch_path("unlocked.h5");
    const tenlode_mode modes[] = {TENLODE_CREATE, TENLODE_UPDATE, TENLODE_REPLACE};

    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        tenlode_file *file = NULL;
        int ends[2];
        char unused;
        assert_int_equal(tenlode_open(name, modes[i], NULL, &file, NULL), TENLODE_OK);
        assert_int_equal(pipe(ends), 0);
        const pid_t child = fork();
        close(ends[child == 0]);
        if (child == 0)
            _exit((int)read(ends[0], &unused, 1));
        if (modes[i] == TENLODE_REPLACE)
            tenlode_discard(file);
        else
            assert_int_equal(tenlode_close(file, NULL), TENLODE_OK);
        const tenlode_status status = tenlode_open(name, TENLODE_UPDATE, NULL, &file, NULL);
        tenlode_discard(file);
        close(ends[1]);
        assert_int_equal(waitpid(child, NULL, 0), child);
        assert_int_equal(status, TENLODE_OK);
    }
}

static void a_forked_child_does_not_write_to_the_file(void **state)
{
    (void)state;
    const char *name = scratch_path("forked.h5");
    tenlode_file *file;
    assert_ok(tenlode_open(name, TENLODE_CREATE, THROUGH_LIBHDF5, &file, &test_error));
    assert_ok(tenlode_write_text(tenlode_root(file), "g/x", "text", NULL, &test_error));
    write_round(file, 1);

    int gate[2];
    assert_int_equal(pipe(gate), 0);
    fflush(NULL);
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        char byte;
        close(gate[1]);
        exit(read(gate[0], &byte, 1) != 0);
    }
    write_round(file, 2);
    assert_ok(tenlode_close(file, &test_error));
    close(gate[0]);
    close(gate[1]);
    assert_int_equal(waitpid(child, NULL, 0), child);

    int64_t round = 0;
    assert_ok(tenlode_open(name, TENLODE_READ, NULL, &file, &test_error));
    assert_ok(tenlode_read_attr(tenlode_root(file), "g", "round", TENLODE_I64, &round, 1, NULL,
                                &test_error));
    assert_int_equal(round, 2);
    assert_ok(tenlode_close(file, &test_error));
}

enum { THREADS = 4, ROUNDS = 30 };

/* Gives NULL if all went well. */
static void *update_own_file(void *name)
{
    for (int64_t round = 0; round < ROUNDS; round++) {
        tenlode_file *file;
        int64_t got = -1;
        if (tenlode_open(name, TENLODE_UPDATE_OR_CREATE, THROUGH_LIBHDF5, &file, NULL))
            return name;
        const tenlode_node root = tenlode_root(file);
        const int failed =
            (round && tenlode_read(root, "round", TENLODE_I64, &got, 1, NULL, NULL)) ||
            tenlode_write(root, "round", &(tenlode_tensor){TENLODE_I64, 0, NULL, &round}, NULL,
                          NULL);
        if (tenlode_close(file, NULL) || failed || got != round - 1)
            return name;
    }
    return NULL;
}

static void threads_update_their_own_files_at_once(void **state)
{
    (void)state;
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        char name[32];
        snprintf(name, sizeof name, "thread%d.h5", i);
        assert_int_equal(
            pthread_create(&threads[i], NULL, update_own_file, (void *)scratch_path(name)), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        assert_null(failed);
    }
}

/* After H5close(), libhdf5 hands out the same ids again. */
static void the_program_may_close_libhdf5_under_an_open_file(void **state)
{
    (void)state;
    const char *name = scratch_path("cut_off.h5");
    tenlode_file *file;
    assert_true(H5close() >= 0);
    assert_ok(tenlode_open(name, TENLODE_CREATE, THROUGH_LIBHDF5, &file, &test_error));
    assert_ok(tenlode_write_text(tenlode_root(file), "kept", "text", NULL, &test_error));
    assert_ok(tenlode_commit(file, &test_error));
    assert_ok(tenlode_write_text(tenlode_root(file), "lost", "text", NULL, &test_error));

    assert_true(H5close() >= 0);
    const hid_t own = H5Fcreate(scratch_path("again.h5"), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
    hid_t lists[32];
    for (int i = 0; i < 32; i++)
        lists[i] = H5Pcreate(H5P_DATASET_ACCESS);
    assert_fails(tenlode_write_attr_text(tenlode_root(file), "/", "note", "", NULL, &test_error),
                 TENLODE_ERR_IO, "H5close");
    assert_fails(tenlode_close(file, &test_error), TENLODE_ERR_IO, "H5close");
    assert_int_equal(H5Aexists(own, "note"), 0);
    for (int i = 0; i < 32; i++)
        assert_true(H5Pclose(lists[i]) >= 0);
    assert_true(H5Fclose(own) >= 0);

    tenlode_node node;
    assert_ok(tenlode_open(name, TENLODE_READ, THROUGH_LIBHDF5, &file, &test_error));
    assert_ok(tenlode_find(tenlode_root(file), "kept", &node, &test_error));
    assert_fails(tenlode_find(tenlode_root(file), "lost", &node, &test_error),
                 TENLODE_ERR_NOT_FOUND, "/lost");
    tenlode_discard(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_programs_error_handler_and_ids_are_left_alone),
        cmocka_unit_test(a_closed_writer_leaves_no_lock_in_a_forked_child),
        cmocka_unit_test(a_forked_child_does_not_write_to_the_file),
        cmocka_unit_test(threads_update_their_own_files_at_once),
        cmocka_unit_test(the_program_may_close_libhdf5_under_an_open_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
