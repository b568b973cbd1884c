/* What the HDF5 engine does without libhdf5. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/io.h"
#include "support/harness.h"
#include "tenlode/storage.h"
#include "tenlode/types.h"

#define E (&test_error)
#define MOST_ROWS 160
#define MOST_COLUMNS 9

static tenlode_node open_root(const char *name, tenlode_mode mode, tenlode_backend backend)
{
    tenlode_file *file = NULL;
    assert_ok(tenlode_open(scratch_path(name), mode,
                           &TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC, .backend = backend),
                           &file, E));
    return tenlode_root(file);
}

typedef struct model {
    uint64_t shape[2];
    int32_t values[MOST_ROWS * MOST_COLUMNS];
} model;

static void assert_matches(tenlode_node root, const model *m)
{
    int32_t got[MOST_ROWS * MOST_COLUMNS];
    const uint64_t count = m->shape[0] * m->shape[1];
    assert_ok(tenlode_read(root, "g/t", TENLODE_I32, got, count, NULL, E));
    assert_memory_equal(got, m->values, count * sizeof *got);
}

/* Writes consecutive slabs of random heights, and may stop before the last row. */
static void write_slabs(tenlode_node root, uint64_t seed, model *m)
{
    const uint64_t choice = next_random(&seed);
    const bool appends = choice & 1;
    const int32_t fill = choice & 2 ? -7 : 0;
    const uint64_t rows = 1 + next_random(&seed) % MOST_ROWS;
    const uint64_t columns = 1 + next_random(&seed) % MOST_COLUMNS;
    const uint64_t chunk[] = {1 + next_random(&seed) % 7, 1 + next_random(&seed) % 4};
    *m = (model){.shape = {appends ? 0 : rows, columns}};
    for (uint64_t i = 0; i < rows * columns; i++)
        m->values[i] = fill;
    assert_ok(tenlode_define(root, "g/t", TENLODE_I32, 2, m->shape,
                             &TENLODE_WRITE_OPTIONS(.flags = appends ? TENLODE_WRITE_GROWABLE : 0,
                                                    .chunk = choice & 12 ? chunk : NULL,
                                                    .fill = fill ? &fill : NULL,
                                                    .deflate = choice & 48 ? 0 : 1),
                             E));

    const uint64_t end = choice & 64 ? rows : rows / 2;
    for (uint64_t row = 0, height; row < end; row += height) {
        height = 1 + next_random(&seed) % (end - row < 20 ? end - row : 20);
        int32_t *slab = m->values + row * columns;
        for (uint64_t i = 0; i < height * columns; i++)
            slab[i] = (int32_t)(next_random(&seed) % 1000);
        const tenlode_range range = {row, height, 1};
        const tenlode_write_options options =
            appends ? TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_APPEND)
                    : TENLODE_WRITE_OPTIONS(.slice = &range, .slice_rank = 1);
        assert_ok(tenlode_write(
            root, "g/t", &(tenlode_tensor){TENLODE_I32, 2, (uint64_t[]){height, columns}, slab},
            &options, E));
        m->shape[0] += appends ? height : 0;
        const uint64_t interruption = next_random(&seed) % 8;
        if (interruption == 0)
            assert_matches(root, m);
        else if (interruption < 3)
            assert_ok(tenlode_write_attr_text(root, interruption == 1 ? "g" : "g/t", "note",
                                              "between slabs", NULL, E));
    }
}

static void slabs_and_appends_give_the_same_bytes(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 300; seed++) {
        model m;
        buffer content[2] = {0};
        for (int copy = 0; copy < 2; copy++) {
            const tenlode_node root = open_root("a.h5", TENLODE_REPLACE, TENLODE_BACKEND_DIRECT);
            write_slabs(root, seed, &m);
            assert_ok(tenlode_commit(root.file, E));
            assert_matches(root, &m);
            assert_ok(tenlode_close(root.file, E));
            assert_ok(io_load(scratch_path("a.h5"), UINT32_MAX, &content[copy], E));
        }
        assert_int_equal(content[0].size, content[1].size);
        assert_memory_equal(content[0].bytes, content[1].bytes, content[0].size);
        buffer_free(&content[0]);
        buffer_free(&content[1]);

        const tenlode_node root = open_root("a.h5", TENLODE_READ, TENLODE_BACKEND_LIBHDF5);
        assert_matches(root, &m);
        tenlode_discard(root.file);
    }
}

static void attributes_may_return_to_any_earlier_object(void **state)
{
    (void)state;
    static const char *const paths[] = {"/", "/g", "/g/a", "/g/b"};
    tenlode_node root = open_root("a.h5", TENLODE_REPLACE, TENLODE_BACKEND_DIRECT);
    assert_ok(tenlode_write_text(root, "g/a", "a", NULL, E));
    assert_ok(tenlode_write_text(root, "g/b", "b", NULL, E));
    int32_t want[4][12] = {0};
    uint64_t seed = 3;
    for (int32_t turn = 1; turn < 200; turn++) {
        const uint64_t object = next_random(&seed) % 4;
        const uint64_t attr = next_random(&seed) % 12;
        const char name[] = {(char)('a' + attr), 0};
        if (want[object][attr] && turn % 3 == 0)
            assert_ok(tenlode_remove_attr(root, paths[object], name, E));
        else
            assert_ok(tenlode_write_attr(root, paths[object], name,
                                         &(tenlode_tensor){.dtype = TENLODE_I32, .data = &turn},
                                         NULL, E));
        want[object][attr] = want[object][attr] && turn % 3 == 0 ? 0 : turn;
    }
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < 48; i++) {
            int32_t got = 0;
            const tenlode_status status =
                tenlode_read_attr(root, paths[i / 12], (char[]){(char)('a' + i % 12), 0},
                                  TENLODE_I32, &got, 1, NULL, E);
            assert_int_equal(status, want[i / 12][i % 12] ? TENLODE_OK : TENLODE_ERR_NOT_FOUND);
            assert_int_equal(got, want[i / 12][i % 12]);
        }
        assert_ok(tenlode_close(root.file, E));
        root = open_root("a.h5", TENLODE_READ, TENLODE_BACKEND_LIBHDF5);
    }
    tenlode_discard(root.file);
}

static void put(tenlode_node at, const char *path, int32_t value)
{
    assert_ok(
        tenlode_write(at, path, &(tenlode_tensor){.dtype = TENLODE_I32, .data = &value}, NULL, E));
}

static uint64_t id_of(tenlode_node at, const char *path)
{
    tenlode_object *object = NULL;
    assert_ok(tenlode_describe_object(at, path, &object, E));
    const uint64_t id = object->id;
    tenlode_free(object);
    return id;
}

static void a_node_means_what_is_now_at_its_path(void **state)
{
    (void)state;
    const tenlode_node root = open_root("a.h5", TENLODE_REPLACE, TENLODE_BACKEND_DIRECT);
    put(root, "g/x", 1);
    const tenlode_node group = node_at(root, "g"), x = node_at(root, "g/x");
    put(root, "g/x", 2);
    assert_int_equal(int32_at(x, NULL), 2);
    assert_ok(tenlode_move(root, "g", "h", E));
    put(root, "takes the freed space", 3);
    int32_t value = 0;
    assert_fails(tenlode_read(x, NULL, TENLODE_I32, &value, 1, NULL, E), TENLODE_ERR_NOT_FOUND,
                 "no such object");
    put(group, "x", 4);
    assert_int_equal(int32_at(x, NULL), 4);
    assert_int_equal(int32_at(group, "x"), 4);
    assert_int_equal(int32_at(root, "h/x"), 2);
    tenlode_discard(root.file);
}

static void an_id_outlasts_growth_moves_and_commits(void **state)
{
    (void)state;
    tenlode_node root = open_root("a.h5", TENLODE_REPLACE, TENLODE_BACKEND_DIRECT);
    put(root, "g/x", 1);
    const uint64_t group = id_of(root, "g"), x = id_of(root, "g/x");
    for (int32_t i = 0; i < 100; i++) {
        char name[16];
        snprintf(name, sizeof name, "g/%d", i);
        put(root, name, i);
        assert_ok(tenlode_write_attr_text(root, "g/x", name, name, NULL, E));
        if (i % 30 == 0)
            assert_ok(tenlode_commit(root.file, E));
    }
    assert_ok(tenlode_move(root, "g", "above/h", E));
    assert_ok(tenlode_close(root.file, E));
    root = open_root("a.h5", TENLODE_READ, TENLODE_BACKEND_LIBHDF5);
    assert_int_equal(id_of(root, "above/h"), group);
    assert_int_equal(id_of(root, "above/h/x"), x);
    tenlode_discard(root.file);
}

/* More objects and groups than the writer holds headers for, while it holds that of the attribute.
 */
static void references_lead_to_objects_of_the_same_transaction(void **state)
{
    (void)state;
    enum { COUNT = 40 };
    tenlode_reference references[COUNT] = {0};
    const tenlode_type *type = tenlode_reference_type();
    tenlode_node root = open_root("a.h5", TENLODE_REPLACE, TENLODE_BACKEND_DIRECT);
    for (int32_t i = 0; i < COUNT; i++) {
        char name[16];
        snprintf(name, sizeof name, "g%d/x", i);
        put(root, name, i);
        if (i == COUNT / 2) {
            assert_ok(tenlode_close(root.file, E));
            root = open_root("a.h5", TENLODE_UPDATE, TENLODE_BACKEND_DIRECT);
        }
    }
    for (int32_t i = 0; i < COUNT; i++) {
        char name[16];
        snprintf(name, sizeof name, "g%d/x", i);
        references[i].node = node_at(root, name);
    }
    const tenlode_elements elements = {type, 1, (uint64_t[]){COUNT}, references};
    assert_ok(tenlode_write_attr_typed(root, "g39/x", "all", &elements, NULL, E));
    assert_ok(tenlode_close(root.file, E));

    void *memory = NULL;
    tenlode_node attr;
    root = open_root("a.h5", TENLODE_READ, TENLODE_BACKEND_LIBHDF5);
    assert_ok(tenlode_find_attr(root, "g39/x", "all", &attr, E));
    assert_ok(tenlode_read_typed(attr, NULL, type, references, COUNT, NULL, &memory, E));
    for (int32_t i = 0; i < COUNT; i++)
        assert_int_equal(int32_at(references[i].node, NULL), i);
    tenlode_free(memory);
    tenlode_discard(root.file);
}

static void a_walk_survives_the_removal_of_what_it_has_met(void **state)
{
    (void)state;
    tenlode_node root = open_root("a.h5", TENLODE_REPLACE, TENLODE_BACKEND_DIRECT);
    tenlode_walk *walk = NULL;
    int32_t count = 0;
    for (int32_t i = 0; i < 6000; i++) {
        char name[16];
        snprintf(name, sizeof name, "%05d", i);
        put(root, name, i);
    }
    assert_ok(tenlode_commit(root.file, E));
    assert_ok(tenlode_walk_open(root, NULL, TENLODE_WALK_CHILDREN, &walk, E));
    for (const tenlode_entry *entry = NULL;; count++) {
        assert_ok(tenlode_walk_next(walk, &entry, E));
        if (!entry)
            break;
        assert_int_equal(int32_at(entry->node, NULL), count);
        assert_ok(tenlode_remove(root, entry->path, E));
        if (count % 1000 == 0)
            assert_ok(tenlode_commit(root.file, E));
    }
    assert_int_equal(count, 6000);
    tenlode_walk_close(walk);
    assert_ok(tenlode_close(root.file, E));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slabs_and_appends_give_the_same_bytes),
        cmocka_unit_test(attributes_may_return_to_any_earlier_object),
        cmocka_unit_test(a_node_means_what_is_now_at_its_path),
        cmocka_unit_test(an_id_outlasts_growth_moves_and_commits),
        cmocka_unit_test(references_lead_to_objects_of_the_same_transaction),
        cmocka_unit_test(a_walk_survives_the_removal_of_what_it_has_met),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
