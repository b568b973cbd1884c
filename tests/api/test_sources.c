/* HDF5 files behind callbacks and in memory, user blocks, and nodes across a refresh. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "support/harness.h"
#include "tenlode/survey.h"

#define COUNT 1500000

typedef struct storage {
    buffer content;
    pthread_t caller;
    int syncs;
    uint64_t bytes_read;
    int calls_left; /* one call fails when this reaches 0 */
} storage;

static bool fails(storage *s)
{
    if (!pthread_equal(s->caller, pthread_self()))
        abort();
    return --s->calls_left == 0;
}

static int32_t get_size(void *context, uint64_t *size)
{
    *size = ((storage *)context)->content.size;
    return fails(context) ? ENOENT : 0;
}

static int32_t read_bytes(void *context, uint64_t offset, void *dst, uint64_t size)
{
    const buffer *content = &((storage *)context)->content;
    assert_true(offset + size <= content->size);
    memcpy(dst, content->bytes + offset, size);
    ((storage *)context)->bytes_read += size;
    return fails(context) ? ENOENT : 0;
}

static int32_t write_bytes(void *context, uint64_t offset, const void *src, uint64_t size)
{
    buffer *content = &((storage *)context)->content;
    if (fails(context))
        return ENOSPC;
    if (offset + size > content->size) {
        const uint64_t more = offset + size - content->size;
        memset(buffer_extend(content, more), 0, more);
    }
    memcpy(content->bytes + offset, src, size);
    return 0;
}

static int32_t cut(void *context, uint64_t size)
{
    buffer *content = &((storage *)context)->content;
    if (fails(context))
        return EIO;
    content->size = size < content->size ? size : content->size;
    return 0;
}

static int32_t sync_bytes(void *context)
{
    ((storage *)context)->syncs++;
    return fails(context) ? EIO : 0;
}

static tenlode_status open_in(storage *s, tenlode_mode mode, tenlode_backend backend,
                              tenlode_file **file)
{
    static const char block[512] = "a user block";
    const tenlode_io io = TENLODE_IO(.context = s, .size = get_size, .read = read_bytes,
                                     .write = write_bytes, .truncate = cut, .sync = sync_bytes);
    s->caller = pthread_self();
    return tenlode_open("label", mode,
                        &TENLODE_OPEN_OPTIONS(.io = &io, .backend = backend, .threads = 4,
                                              .update_memory = 1 << 20, .user_block = block,
                                              .user_block_size = sizeof block),
                        file, &test_error);
}

static tenlode_status put(tenlode_file *file, const char *path, uint64_t count, int32_t value)
{
    int32_t *values = malloc(count * sizeof *values);
    for (uint64_t i = 0; i < count; i++)
        values[i] = value;
    const tenlode_status status =
        tenlode_write(tenlode_root(file), path, &(tenlode_tensor){TENLODE_I32, 1, &count, values},
                      NULL, &test_error);
    free(values);
    return status;
}

static void expect(tenlode_node at, const char *path, uint64_t count, int32_t value)
{
    int32_t *values = malloc(count * sizeof *values);
    assert_ok(tenlode_read(at, path, TENLODE_I32, values, count, NULL, &test_error));
    assert_int_equal(values[0], value);
    assert_true(memcmp(values, values + 1, (count - 1) * sizeof *values) == 0);
    free(values);
}

static void round_trip(tenlode_backend backend)
{
    storage s = {0};
    tenlode_file *file = NULL;

    assert_ok(open_in(&s, TENLODE_UPDATE_OR_CREATE, backend, &file));
    assert_ok(put(file, "x", COUNT, 1));
    tenlode_discard(file);
    assert_int_equal(s.content.size, 0);

    for (int32_t value = 1; value <= 2; value++) {
        assert_ok(open_in(&s, TENLODE_UPDATE_OR_CREATE, backend, &file));
        assert_ok(put(file, "x", COUNT, value));
        assert_ok(tenlode_close(file, &test_error));
    }
    assert_int_equal(s.syncs, 1 + 2);
    assert_string_equal((const char *)s.content.bytes, "a user block");
    assert_fails(open_in(&s, TENLODE_CREATE, backend, &file), TENLODE_ERR_EXISTS, "label: already");
    assert_ok(open_in(&s, TENLODE_READ, backend, &file));
    expect(tenlode_root(file), "x", COUNT, 2);
    tenlode_discard(file);

    const tenlode_open_options image =
        TENLODE_OPEN_OPTIONS(.image = s.content.bytes, .size = s.content.size, .backend = backend);
    assert_ok(tenlode_open("image", TENLODE_READ, &image, &file, &test_error));
    buffer_free(&s.content);
    expect(tenlode_root(file), "x", COUNT, 2);
    tenlode_discard(file);
}

static void callbacks_and_images_serve_both_backends(void **state)
{
    (void)state;
    uint32_t version[3];
    round_trip(TENLODE_BACKEND_DIRECT);
    if (tenlode_libhdf5_version(version, NULL) == TENLODE_OK)
        round_trip(TENLODE_BACKEND_LIBHDF5);
}

static void a_callback_that_fails_leaves_the_last_commit(void **state)
{
    (void)state;
    storage s = {0};
    tenlode_file *file = NULL;
    int failures = 0;

    assert_ok(open_in(&s, TENLODE_CREATE, TENLODE_BACKEND_DIRECT, &file));
    assert_ok(put(file, "x", 100, 1));
    assert_ok(tenlode_close(file, &test_error));
    for (tenlode_status status = TENLODE_ERR_IO; status != TENLODE_OK;) {
        s.calls_left = ++failures;
        status = open_in(&s, TENLODE_UPDATE, TENLODE_BACKEND_DIRECT, &file);
        if (status == TENLODE_OK && (status = put(file, "x", 300, 2)) != TENLODE_OK)
            tenlode_discard(file);
        else if (status == TENLODE_OK)
            status = tenlode_close(file, &test_error);
        if (status != TENLODE_OK)
            assert_fails(status, TENLODE_ERR_IO, "callback failed");
        s.calls_left = 0;
        assert_ok(open_in(&s, TENLODE_READ, TENLODE_BACKEND_DIRECT, &file));
        expect(tenlode_root(file), "x", status == TENLODE_OK ? 300 : 100,
               status == TENLODE_OK ? 2 : 1);
        tenlode_discard(file);
    }
    assert_true(failures > 10);
    buffer_free(&s.content);
}

static void bad_options_are_refused(void **state)
{
    (void)state;
    const tenlode_io reading = TENLODE_IO(.size = get_size, .read = read_bytes);
    tenlode_file *file = NULL;

    assert_fails(tenlode_open("x", TENLODE_UPDATE, &TENLODE_OPEN_OPTIONS(.io = &reading), &file,
                              &test_error),
                 TENLODE_ERR_ARGUMENT, "write and truncate");
    assert_fails(tenlode_open(scratch_path("x.h5"), TENLODE_CREATE,
                              &TENLODE_OPEN_OPTIONS(.user_block_size = 768), &file, &test_error),
                 TENLODE_ERR_ARGUMENT, "power of two");
}

static void a_node_means_its_path_after_a_refresh(void **state)
{
    (void)state;
    const char *name = scratch_path("live.h5");
    tenlode_file *writer = NULL, *reader = NULL;
    tenlode_node kept, gone;
    tenlode_info info;

    assert_ok(tenlode_open(name, TENLODE_CREATE,
                           &TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC), &writer,
                           &test_error));
    assert_ok(put(writer, "g/gone", 5, 1));
    assert_ok(put(writer, "g/kept", 5, 2));
    assert_ok(tenlode_commit(writer, &test_error));
    assert_ok(tenlode_open(name, TENLODE_READ,
                           &TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_IGNORE_WRITER), &reader,
                           &test_error));
    assert_ok(tenlode_find(tenlode_root(reader), "g/kept", &kept, &test_error));
    assert_ok(tenlode_find(tenlode_root(reader), "g/gone", &gone, &test_error));

    assert_ok(tenlode_remove(tenlode_root(writer), "g", &test_error));
    assert_ok(put(writer, "other", 5, 3));
    assert_ok(put(writer, "g/kept", 9, 4));
    assert_ok(tenlode_commit(writer, &test_error));
    expect(kept, NULL, 5, 2);
    assert_ok(tenlode_refresh(reader, 0, NULL, &test_error));
    expect(kept, NULL, 9, 4);
    assert_fails(tenlode_describe(gone, NULL, &info, &test_error), TENLODE_ERR_NOT_FOUND,
                 "/g/gone");
    assert_fails(tenlode_refresh(writer, 0, NULL, &test_error), TENLODE_ERR_ARGUMENT,
                 "only a reader");
    tenlode_discard(reader);
    tenlode_discard(writer);
}

static uint64_t calls_to_check(storage *s, uint64_t cache_memory)
{
    const tenlode_io io = TENLODE_IO(.context = s, .size = get_size, .read = read_bytes);
    tenlode_file *file = NULL;
    tenlode_check_counts counts = {0};

    s->calls_left = 0;
    assert_ok(tenlode_open("label", TENLODE_READ,
                           &TENLODE_OPEN_OPTIONS(.io = &io, .cache_memory = cache_memory), &file,
                           &test_error));
    assert_ok(tenlode_check(tenlode_root(file), NULL, NULL, &counts, &test_error));
    assert_int_equal(counts.tensors, 4000);
    assert_int_equal(counts.damaged + counts.unreadable, 0);
    expect(tenlode_root(file), "39/3999", 500, 3999);
    tenlode_discard(file);
    return (uint64_t)-s->calls_left;
}

static void a_pass_over_a_file_reads_long_runs(void **state)
{
    (void)state;
    storage s = {0};
    tenlode_file *file = NULL;

    assert_ok(open_in(&s, TENLODE_CREATE, TENLODE_BACKEND_DIRECT, &file));
    for (int i = 0; i < 4000; i++) {
        char path[32];
        snprintf(path, sizeof path, "%02d/%04d", i / 100, i);
        assert_ok(put(file, path, 500, i));
    }
    assert_ok(tenlode_close(file, &test_error));
    const uint64_t blocks = s.content.size / (16 << 10);
    assert_true(blocks > 400);
    assert_true(calls_to_check(&s, 0) < blocks / 8);
    assert_true(calls_to_check(&s, 1) < blocks / 3);

    /* Reads that hop about a file larger than the cache gain nothing from runs. */
    const tenlode_io io = TENLODE_IO(.context = &s, .size = get_size, .read = read_bytes);
    assert_ok(tenlode_open("label", TENLODE_READ,
                           &TENLODE_OPEN_OPTIONS(.io = &io, .cache_memory = 2 << 20), &file,
                           &test_error));
    s.bytes_read = 0;
    for (int turn = 0; turn < 1000; turn++) {
        const int i = turn * 1537 % 4000;
        char path[32];
        snprintf(path, sizeof path, "%02d/%04d", i / 100, i);
        expect(tenlode_root(file), path, 500, i);
    }
    tenlode_discard(file);
    assert_true(s.bytes_read < 1000 * 4 * (16 << 10));
    buffer_free(&s.content);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pass_over_a_file_reads_long_runs),
        cmocka_unit_test(callbacks_and_images_serve_both_backends),
        cmocka_unit_test(a_callback_that_fails_leaves_the_last_commit),
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(a_node_means_its_path_after_a_refresh),
    };
    unsetenv("TENLODE_NO_SYNC");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
