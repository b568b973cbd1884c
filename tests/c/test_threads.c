/* Threads that share a file. CI runs this under ThreadSanitizer too. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/harness.h"

#define THREADS 6
#define SMALL_TENSORS 300
#define LARGE_COUNT 700000
#define LONG_NAME                                                                                  \
    "a_name_so_long_that_nodes_have_to_keep_the_start_of_their_path_in_a_table_of_the_file_which_" \
    "threads_share"

static void write_file(void)
{
    tenlode_file *file = NULL;
    assert_ok(tenlode_open(scratch_path("a.h5"), TENLODE_REPLACE,
                           &TENLODE_OPEN_OPTIONS(.threads = 3), &file, &test_error));
    const tenlode_node root = tenlode_root(file);
    static int32_t large[LARGE_COUNT];
    for (int32_t i = 0; i < LARGE_COUNT; i++)
        large[i] = i;
    const tenlode_tensor tensor = {TENLODE_I32, 1, (uint64_t[]){LARGE_COUNT}, large};
    assert_ok(
        tenlode_write(root, "packed", &tensor, &TENLODE_WRITE_OPTIONS(.deflate = 1), &test_error));
    assert_ok(tenlode_write(root, "swapped", &tensor,
                            &TENLODE_WRITE_OPTIONS(.byte_order = TENLODE_BIG_ENDIAN), &test_error));
    for (int32_t i = 0; i < SMALL_TENSORS; i++) {
        char path[200];
        snprintf(path, sizeof path, LONG_NAME "/%d", i);
        assert_ok(tenlode_write(root, path, &(tenlode_tensor){.dtype = TENLODE_I32, .data = &i},
                                NULL, &test_error));
        assert_ok(tenlode_write_attr_text(root, path, "name", path + sizeof LONG_NAME, NULL,
                                          &test_error));
    }
    assert_ok(tenlode_close(file, &test_error));
}

static int count_right_small_tensors(tenlode_node root)
{
    tenlode_walk *walk = NULL;
    const tenlode_entry *entry = NULL;
    int right = 0;
    if (tenlode_walk_open(root, LONG_NAME, TENLODE_WALK_CHILDREN, &walk, NULL) != TENLODE_OK)
        return 0;
    while (tenlode_walk_next(walk, &entry, NULL) == TENLODE_OK && entry) {
        int64_t number = -1;
        char *name = NULL;
        right +=
            tenlode_read(root, entry->path, TENLODE_I64, &number, 1, NULL, NULL) == TENLODE_OK &&
            tenlode_read_attr_text(entry->node, NULL, "name", &name, NULL) == TENLODE_OK &&
            strtol(name, NULL, 10) == number;
        tenlode_free(name);
    }
    tenlode_walk_close(walk);
    return right;
}

static int is_large_tensor_right(tenlode_node root, const char *path)
{
    float *got = malloc(LARGE_COUNT * sizeof *got);
    int is_right =
        got && tenlode_read(root, path, TENLODE_F32, got, LARGE_COUNT, NULL, NULL) == TENLODE_OK;
    for (int i = 0; is_right && i < LARGE_COUNT; i++)
        is_right = got[i] == (float)i;
    free(got);
    return is_right;
}

/* cmocka's assertions belong to the main thread, so this returns the file only if all was right. */
static void *read_everything(void *file)
{
    const tenlode_node root = tenlode_root(file);
    return count_right_small_tensors(root) == SMALL_TENSORS &&
                   is_large_tensor_right(root, "packed") && is_large_tensor_right(root, "swapped")
               ? file
               : NULL;
}

static void threads_share_a_file_with_either_reader(void **state)
{
    (void)state;
    write_file();
    for (tenlode_backend b = TENLODE_BACKEND_DIRECT; b <= TENLODE_BACKEND_LIBHDF5; b++) {
        tenlode_file *file = NULL;
        assert_ok(tenlode_open(scratch_path("a.h5"), TENLODE_READ,
                               &TENLODE_OPEN_OPTIONS(.threads = 2, .backend = b), &file,
                               &test_error));
        pthread_t threads[THREADS];
        void *results[THREADS];
        for (int i = 0; i < THREADS; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, read_everything, file), 0);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], &results[i]);
        for (int i = 0; i < THREADS; i++)
            assert_non_null(results[i]);
        tenlode_discard(file);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_share_a_file_with_either_reader)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
