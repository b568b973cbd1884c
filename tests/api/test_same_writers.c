/* A caller sees the same from the engine and from libhdf5. */
#include "base/buffer.h"
#include "base/checked.h"
#include "support/harness.h"

#define E (&test_error)
#define NOTE(...) assert_true(buffer_printf(log, __VA_ARGS__))
#define MOST_VALUES 256

static const char *const paths[] = {"a", "b", "a/b", "b/a", "a/b/c", "/", "./b//", "..", "/a/"};

static const char *any_path(uint64_t *seed)
{
    return paths[next_random(seed) % COUNT_OF(paths)];
}

static void note_value(buffer *log, tenlode_node node, const tenlode_info *info)
{
    NOTE(" %s rank %u null %u count %u grows %u filters %u order %u:",
         tenlode_dtype_name(info->dtype), info->rank, info->is_null, (unsigned)info->count,
         info->is_growable, info->filters, info->byte_order);
    if (info->dtype == TENLODE_STRING) {
        tenlode_texts *texts = NULL;
        assert_ok(tenlode_read_texts(node, NULL, NULL, &texts, E));
        for (uint64_t i = 0; i < texts->count; i++)
            NOTE(" '%s'", texts->items[i].bytes);
        tenlode_free(texts);
    } else if (info->dtype) {
        double values[MOST_VALUES];
        assert_true(info->count <= MOST_VALUES);
        assert_ok(tenlode_read(node, NULL, TENLODE_F64, values, info->count, NULL, E));
        for (uint64_t i = 0; i < info->count; i++)
            NOTE(" %g", values[i]);
    }
}

static void note_all(buffer *log, tenlode_node at, uint32_t flags)
{
    tenlode_walk *walk = NULL;
    assert_ok(tenlode_walk_open(at, NULL, flags, &walk, E));
    for (const tenlode_entry *entry = NULL;;) {
        assert_ok(tenlode_walk_next(walk, &entry, E));
        if (!entry)
            break;
        NOTE("\n%s %s > %s", entry->path, entry->name, entry->target ? entry->target : "");
        note_value(log, entry->node, &entry->info);
        if (entry->info.attr_count)
            note_all(log, entry->node, TENLODE_WALK_ATTRS);
    }
    tenlode_walk_close(walk);
}

static tenlode_status write_any(tenlode_node root, const char *path, uint64_t kind, uint64_t *seed)
{
    static const tenlode_text texts[] = {{"one", 3}, {"", 0}, {"three", 5}, {"4", 1}};
    static const int16_t numbers[] = {1, 0, 1, 300};
    static const uint32_t flags[] = {0,
                                     TENLODE_WRITE_NEW,
                                     TENLODE_WRITE_GROWABLE,
                                     TENLODE_WRITE_APPEND,
                                     TENLODE_WRITE_IN_PLACE,
                                     TENLODE_WRITE_NULL,
                                     TENLODE_WRITE_FLETCHER32,
                                     0};
    const uint64_t choice = next_random(seed);
    const bool is_text = choice % 4 == 0;
    const uint64_t shape[] = {next_random(seed) % 3, (choice >> 2) % 8 ? 2 : 0};
    const tenlode_range rows = {next_random(seed) % 2, shape[0], 1};
    const void *data = is_text ? (const void *)texts : numbers;
    const tenlode_tensor tensor = {is_text ? TENLODE_STRING : TENLODE_I16,
                                   (uint32_t)(next_random(seed) % 3), shape, data};
    tenlode_write_options options = TENLODE_WRITE_OPTIONS(
            .flags = flags[(choice >> 5) % COUNT_OF(flags)], .fill = choice & 256 ? data : NULL,
            .byte_order = choice & 512 ? TENLODE_BIG_ENDIAN : TENLODE_HOST_ORDER,
            .stored_dtype = !is_text && (choice >> 10) % 4 == 0 ? TENLODE_BOOL : TENLODE_NO_DTYPE,
            .string_size = choice & 4096 ? 5 : 0, .layout = (tenlode_layout)((choice >> 13) % 4));
    if (kind == 0)
        return tenlode_define(root, path, tensor.dtype, tensor.rank, shape, &options, E);
    if (kind == 1)
        return tenlode_write_attr(root, path, choice & 32768 ? "p" : "q", &tensor, &options, E);
    if (kind == 2)
        options = TENLODE_WRITE_OPTIONS(.slice = &rows, .slice_rank = 1);
    return tenlode_write(root, path, &tensor, &options, E);
}

static tenlode_status change_any(tenlode_node root, const char *path, uint64_t kind, uint64_t *seed)
{
    switch (kind) {
    case 0:
        return tenlode_make_group(root, path, NULL, E);
    case 1:
        return tenlode_link(root, path, any_path(seed), E);
    case 2:
        return tenlode_remove_attr(root, path, "p", E);
    case 3:
        return next_random(seed) % 2 ? tenlode_remove(root, path, E) : tenlode_commit(root.file, E);
    default:
        return write_any(root, path, kind % 4, seed);
    }
}

static void run_script(uint64_t seed, tenlode_backend backend, buffer *log)
{
    const uint32_t everything = TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE;
    tenlode_file *file = NULL;
    assert_ok(tenlode_open(scratch_path("a.h5"), TENLODE_REPLACE,
                           &TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC, .backend = backend),
                           &file, E));
    for (int turn = 0; turn < 16; turn++) {
        const char *path = any_path(&seed);
        const uint64_t kind = next_random(&seed) % 16;
        NOTE("\nchange %u of %s: %s", (unsigned)kind, path,
             tenlode_status_name(change_any(tenlode_root(file), path, kind, &seed)));
        if (turn % 6 == 3)
            note_all(log, tenlode_root(file), everything);
    }
    assert_ok(tenlode_close(file, E));
    assert_ok(tenlode_open(scratch_path("a.h5"), TENLODE_READ,
                           &TENLODE_OPEN_OPTIONS(.backend = TENLODE_BACKEND_LIBHDF5), &file, E));
    note_all(log, tenlode_root(file), everything);
    tenlode_discard(file);
}

static void random_changes_give_the_same_statuses_and_content(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 400; seed++) {
        buffer logs[2] = {0};
        run_script(seed, TENLODE_BACKEND_DIRECT, &logs[0]);
        run_script(seed, TENLODE_BACKEND_LIBHDF5, &logs[1]);
        assert_string_equal((char *)logs[0].bytes, (char *)logs[1].bytes);
        buffer_free(&logs[0]);
        buffer_free(&logs[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_changes_give_the_same_statuses_and_content),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
