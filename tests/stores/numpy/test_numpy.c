/* What only the API can ask of the NumPy store and of archives. NumPy judges the rest. */
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/harness.h"
#include "tenlode/archive.h"

enum { ROWS = 40, COLUMNS = 1500 };

static tenlode_node open_root(const char *name, tenlode_mode mode)
{
    tenlode_file *file = NULL;
    assert_ok(tenlode_open(scratch_path(name), mode,
                           &TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC), &file,
                           &test_error));
    return tenlode_root(file);
}

static tenlode_status write_number(tenlode_node root, const char *path, int32_t number,
                                   uint32_t flags)
{
    return tenlode_write(root, path, &(tenlode_tensor){TENLODE_I32, 0, NULL, &number},
                         &TENLODE_WRITE_OPTIONS(.flags = flags), &test_error);
}

static void assert_holds(tenlode_node root, const char *path, const int32_t *want, size_t count)
{
    static int32_t got[ROWS * COLUMNS];
    assert_ok(tenlode_read(root, path, TENLODE_I32, got, count, NULL, &test_error));
    assert_memory_equal(got, want, count * sizeof *want);
}

static tenlode_range random_range(uint64_t extent, uint64_t *seed)
{
    const uint64_t start = next_random(seed) % extent;
    const uint64_t step = 1 + next_random(seed) % 4;
    return (tenlode_range){start, 1 + next_random(seed) % ((extent - start + step - 1) / step),
                           step};
}

static void slices_go_over_the_fill_value_in_any_order(void **state)
{
    static int32_t model[ROWS][COLUMNS];
    static int32_t values[ROWS * COLUMNS];
    const int32_t fill = -7;
    uint64_t seed = 1;
    tenlode_node root = open_root(*state, TENLODE_REPLACE);

    assert_ok(tenlode_define(
        root, "data", TENLODE_I32, 2, (uint64_t[]){ROWS, COLUMNS},
        &TENLODE_WRITE_OPTIONS(.fill = &fill, .byte_order = TENLODE_BIG_ENDIAN), &test_error));
    for (int i = 0; i < ROWS * COLUMNS; i++)
        model[i / COLUMNS][i % COLUMNS] = fill;
    for (int round = 0; round < 40; round++) {
        tenlode_range slice[] = {random_range(ROWS, &seed), random_range(COLUMNS, &seed)};
        if (round % 5 == 0)
            slice[1].count = 1;
        int32_t *next = values;
        for (uint64_t i = 0; i < slice[0].count; i++)
            for (uint64_t j = 0; j < slice[1].count; j++)
                model[slice[0].start + i * slice[0].step][slice[1].start + j * slice[1].step] =
                    *next++ = (int32_t)next_random(&seed);
        const uint64_t shape[] = {slice[0].count, slice[1].count};
        assert_ok(tenlode_write(root, "data", &(tenlode_tensor){TENLODE_I32, 2, shape, values},
                                &TENLODE_WRITE_OPTIONS(.slice = slice, .slice_rank = 2),
                                &test_error));
    }
    assert_holds(root, "data", model[0], (size_t)ROWS * COLUMNS);
    assert_ok(tenlode_close(root.file, &test_error));
    root = open_root(*state, TENLODE_READ);
    assert_holds(root, "data", model[0], (size_t)ROWS * COLUMNS);
    tenlode_discard(root.file);
}

static void rows_can_be_appended(void **state)
{
    const bool is_archive = strstr(*state, ".npz") != NULL;
    int32_t want[120];
    tenlode_node root = open_root(*state, TENLODE_REPLACE);

    for (int32_t i = 0; i < 120; i++) {
        assert_ok(write_number(root, "data", want[i] = i * i, TENLODE_WRITE_APPEND));
        if (is_archive)
            assert_ok(write_number(root, "other", want[i], TENLODE_WRITE_APPEND));
    }
    assert_ok(tenlode_close(root.file, &test_error));
    root = open_root(*state, TENLODE_READ);
    assert_holds(root, "data", want, 120);
    assert_holds(root, is_archive ? "other" : "data", want, 120);
    tenlode_discard(root.file);
}

static void strings_outlive_the_callers_memory(void **state)
{
    char word[] = "longest";
    const tenlode_range second = {1, 1, 1};
    tenlode_texts *texts = NULL;
    tenlode_node root = open_root(*state, TENLODE_REPLACE);

    assert_ok(write_number(root, "data", 1, 0));
    assert_ok(tenlode_define(root, "data", TENLODE_STRING, 1, (uint64_t[]){2},
                             &TENLODE_WRITE_OPTIONS(.fill = &(tenlode_text){word, 4}),
                             &test_error));
    assert_ok(tenlode_write(
        root, "data", &(tenlode_tensor){TENLODE_STRING, 1, &second.count, &(tenlode_text){word, 7}},
        &TENLODE_WRITE_OPTIONS(.slice = &second, .slice_rank = 1), &test_error));
    memset(word, 'x', 7);
    for (int pass = 0; pass < 2; pass++) {
        assert_ok(tenlode_read_texts(root, "data", NULL, &texts, &test_error));
        assert_string_equal(texts->items[0].bytes, "long");
        assert_string_equal(texts->items[1].bytes, "longest");
        tenlode_free(texts);
        assert_ok(tenlode_close(root.file, &test_error));
        if (pass == 0)
            root = open_root(*state, TENLODE_READ);
    }
}

static void names_behave_as_in_any_store(void **state)
{
    tenlode_info info;
    tenlode_node root = open_root("names.npz", TENLODE_REPLACE);

    (void)state;
    assert_ok(write_number(root, "a/b/c", 1, 0));
    assert_ok(write_number(root, "d", 2, 0));
    assert_fails(write_number(root, "d", 3, TENLODE_WRITE_NEW), TENLODE_ERR_EXISTS, "/d");
    assert_fails(write_number(root, "a", 3, 0), TENLODE_ERR_TYPE, "group");
    assert_fails(write_number(root, "d/e", 3, 0), TENLODE_ERR_TYPE, "tensor");
    assert_ok(tenlode_remove(root, "a", &test_error));
    assert_fails(tenlode_describe(root, "a/b", &info, &test_error), TENLODE_ERR_NOT_FOUND, "/a");
    assert_ok(write_number(root, "a", 4, 0));
    assert_ok(write_number(root, "d", 5, 0));
    assert_ok(tenlode_commit(root.file, &test_error));
    assert_fails(write_number(root, "f", 6, 0), TENLODE_ERR_UNSUPPORTED, "first commit");
    assert_ok(tenlode_close(root.file, &test_error));

    root = open_root("names.npz", TENLODE_READ);
    assert_holds(root, "a", &(int32_t){4}, 1);
    assert_holds(root, "d", &(int32_t){5}, 1);
    tenlode_discard(root.file);
}

static void a_npy_file_needs_its_tensor(void **state)
{
    tenlode_format format;

    (void)state;
    assert_fails(tenlode_close(open_root("none.npy", TENLODE_CREATE).file, &test_error),
                 TENLODE_ERR_UNSUPPORTED, "none was written");
    assert_int_equal(tenlode_detect(scratch_path("none.npy"), &format, NULL),
                     TENLODE_ERR_NOT_FOUND);
}

static void members_of_an_archive_are_read_and_opened(void **state)
{
    const char *name = scratch_path("members.zip");
    tenlode_file *file = NULL;
    char *bytes = NULL;
    uint64_t size = 0;

    (void)state;
    assert_ok(tenlode_open(name, TENLODE_CREATE,
                           &TENLODE_OPEN_OPTIONS(.format = TENLODE_FORMAT_NPZ), &file,
                           &test_error));
    assert_ok(write_number(tenlode_root(file), "a/b", 9, 0));
    assert_ok(tenlode_close(file, &test_error));

    assert_ok(tenlode_archive_read(name, "a/b.npy", 132, &bytes, &size, &test_error));
    assert_int_equal(size, 132);
    assert_memory_equal(bytes, "\x93NUMPY", 6);
    assert_int_equal(bytes[size], 0);
    tenlode_free(bytes);
    assert_fails(tenlode_archive_read(name, "a/b.npy", 131, &bytes, &size, &test_error),
                 TENLODE_ERR_LIMIT, "members.zip: a/b.npy: has 132 bytes");
    assert_null(bytes);
    assert_fails(tenlode_archive_open(name, "a", NULL, &file, &test_error), TENLODE_ERR_NOT_FOUND,
                 "no such member");
    assert_ok(tenlode_archive_open(name, "a/b.npy", NULL, &file, &test_error));
    assert_holds(tenlode_root(file), "data", &(int32_t){9}, 1);
    tenlode_discard(file);
}

enum { LONG_COUNT = 100000 };

/* Going back unpacks a deflated member. Each of its elements is the letter of its name. */
static bool reads_backwards(tenlode_node root, const char *name)
{
    bool is_right = true;
    for (uint64_t place = 2; place-- > 0;) {
        const tenlode_range range = {place * (LONG_COUNT - 1), 1, 1};
        int32_t got = 0;
        is_right &= tenlode_read(root, name, TENLODE_I32, &got, 1,
                                 &TENLODE_READ_OPTIONS(.slice = &range, .slice_rank = 1),
                                 NULL) == TENLODE_OK &&
                    got == name[0];
    }
    return is_right;
}

static void both_sides_of_a_fork_read_members_backwards(void **state)
{
    (void)state;
    tenlode_node root = open_root("fork.npz", TENLODE_REPLACE);
    for (int32_t letter = 'a'; letter <= 'c'; letter++)
        assert_ok(tenlode_define(
            root, (char[]){(char)letter, 0}, TENLODE_I32, 1, (uint64_t[]){LONG_COUNT},
            &TENLODE_WRITE_OPTIONS(.fill = &letter, .deflate = 1), &test_error));
    assert_ok(tenlode_close(root.file, &test_error));
    root = open_root("fork.npz", TENLODE_READ);
    assert_true(reads_backwards(root, "a"));

    int turn[2], status = -1;
    assert_int_equal(pipe(turn), 0);
    const pid_t child = fork();
    if (child == 0) {
        close(turn[1]);
        _exit(read(turn[0], &status, 1) != 0 || !reads_backwards(root, "b"));
    }
    close(turn[0]);
    assert_true(reads_backwards(root, "c"));
    close(turn[1]);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(reads_backwards(root, "c"));
    tenlode_discard(root.file);
}

#define in_both_formats(test)                                                                      \
    cmocka_unit_test_prestate(test, "a.npy"), cmocka_unit_test_prestate(test, "a.npz")

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_both_formats(slices_go_over_the_fill_value_in_any_order),
        in_both_formats(rows_can_be_appended),
        in_both_formats(strings_outlive_the_callers_memory),
        cmocka_unit_test(names_behave_as_in_any_store),
        cmocka_unit_test(a_npy_file_needs_its_tensor),
        cmocka_unit_test(members_of_an_archive_are_read_and_opened),
        cmocka_unit_test(both_sides_of_a_fork_read_members_backwards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
