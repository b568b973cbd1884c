/* Threads that share a file. CI runs this under ThreadSanitizer too. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/harness.h"
#include "tenlode/batch.h"
#include "tenlode/survey.h"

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
    const tenlode_backend last = has_libhdf5() ? TENLODE_BACKEND_LIBHDF5 : TENLODE_BACKEND_DIRECT;
    for (tenlode_backend b = TENLODE_BACKEND_DIRECT; b <= last; b++) {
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

typedef struct listener {
    pthread_t caller;
    int calls;
    int last_call; /* the one that cancels, or 0 */
} listener;

static int32_t hear(void *context, const tenlode_entry *entry)
{
    listener *l = context;
    if (!entry || !pthread_equal(l->caller, pthread_self()))
        abort();
    return ++l->calls == l->last_call;
}

static void a_check_tells_its_caller_of_everything_unless_it_may_sample(void **state)
{
    (void)state;
    const int entries = 2 + 2 + 2 * SMALL_TENSORS;
    tenlode_file *file = NULL;
    write_file();
    assert_ok(tenlode_open(scratch_path("a.h5"), TENLODE_READ, &TENLODE_OPEN_OPTIONS(.threads = 3),
                           &file, &test_error));
    for (uint64_t samples = 0; samples < 2; samples++) {
        listener l = {.caller = pthread_self()};
        const tenlode_check_options options =
            TENLODE_CHECK_OPTIONS(.context = &l, .progress = hear, .samples_progress = samples);
        tenlode_check_counts counts = {0};
        assert_ok(tenlode_check(tenlode_root(file), NULL, &options, &counts, &test_error));
        assert_int_equal(counts.groups + counts.tensors + counts.attributes, entries);
        assert_true(samples ? l.calls < entries / 4 : l.calls == entries);
        l = (listener){.caller = pthread_self(), .last_call = 3};
        assert_fails(tenlode_check(tenlode_root(file), NULL, &options, &counts, &test_error),
                     TENLODE_ERR_CANCELLED, "cancelled");
    }
    tenlode_discard(file);
}

static void a_batch_is_shared_among_threads(void **state)
{
    (void)state;
    enum { PATHS = 5000 };
    static char names[PATHS][8];
    static const char *paths[PATHS];
    static int64_t got[PATHS];
    tenlode_file *file = NULL;
    tenlode_node group;
    write_file();
    assert_ok(tenlode_open(scratch_path("a.h5"), TENLODE_READ, &TENLODE_OPEN_OPTIONS(.threads = 3),
                           &file, &test_error));
    for (int i = 0; i < PATHS; i++) {
        snprintf(names[i], sizeof names[i], "%d", i * 7 % SMALL_TENSORS);
        paths[i] = names[i];
    }
    assert_ok(tenlode_find(tenlode_root(file), LONG_NAME, &group, &test_error));
    assert_ok(
        tenlode_read_stacked(group, paths, PATHS, TENLODE_I64, 0, NULL, got, NULL, &test_error));
    for (int i = 0; i < PATHS; i++)
        assert_int_equal(got[i], i * 7 % SMALL_TENSORS);
    tenlode_discard(file);
}

/* Names of every length around that at which a node stops holding its whole path. */
static void a_walk_gives_each_like_tensor_its_own_path_node_and_values(void **state)
{
    (void)state;
    enum { TENSORS = 400 };
    tenlode_file *file = NULL;
    assert_ok(tenlode_open(scratch_path("b.h5"), TENLODE_REPLACE, NULL, &file, &test_error));
    for (int32_t i = 0; i < TENSORS; i++) {
        char path[200];
        snprintf(path, sizeof path, "%s%03d%.*s", i % 2 ? "g/" : "", i, i * 37 % 105, LONG_NAME);
        assert_ok(tenlode_write(
            tenlode_root(file), path,
            &(tenlode_tensor){.dtype = i % 50 ? TENLODE_I32 : TENLODE_U32, .data = &i},
            &TENLODE_WRITE_OPTIONS(.byte_order = TENLODE_BIG_ENDIAN), &test_error));
    }
    assert_ok(tenlode_close(file, &test_error));
    assert_ok(tenlode_open(scratch_path("b.h5"), TENLODE_READ, NULL, &file, &test_error));
    tenlode_walk *walk = NULL;
    const tenlode_entry *entry = NULL;
    int met = 0;
    assert_ok(tenlode_walk_open(tenlode_root(file), NULL,
                                TENLODE_WALK_RECURSIVE | TENLODE_WALK_VALUES, &walk, &test_error));
    while (tenlode_walk_next(walk, &entry, NULL) == TENLODE_OK && entry) {
        if (entry->info.kind != TENLODE_KIND_TENSOR)
            continue;
        const long number = strtol(entry->name, NULL, 10);
        char path[200];
        int32_t again = -1;
        tenlode_node_path(entry->node, path, sizeof path);
        assert_string_equal(path, entry->path);
        assert_string_equal(strrchr(path, '/') + 1, entry->name);
        assert_int_equal(entry->depth, 1 + number % 2);
        assert_int_equal(entry->info.dtype, number % 50 ? TENLODE_I32 : TENLODE_U32);
        assert_int_equal(*(const int32_t *)entry->values, number);
        assert_ok(tenlode_read(entry->node, NULL, TENLODE_I32, &again, 1, NULL, &test_error));
        assert_int_equal(again, number);
        met++;
    }
    assert_int_equal(met, TENSORS);
    tenlode_walk_close(walk);
    tenlode_discard(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_check_tells_its_caller_of_everything_unless_it_may_sample),
        cmocka_unit_test(a_batch_is_shared_among_threads),
        cmocka_unit_test(a_walk_gives_each_like_tensor_its_own_path_node_and_values),
        cmocka_unit_test(threads_share_a_file_with_either_reader)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
