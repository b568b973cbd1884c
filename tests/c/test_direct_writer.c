/* What the direct writer does without libhdf5, and what makes it hand over. */
#include <stdlib.h>
#include <string.h>

#include "base/io.h"
#include "support/harness.h"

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

static void slabs_and_appends_need_no_hand_over_and_give_the_same_bytes(void **state)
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

static void a_write_out_of_order_hands_over_with_all_that_came_before(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 60; seed++) {
        model m;
        tenlode_node root = open_root("a.h5", TENLODE_REPLACE, TENLODE_BACKEND_AUTO);
        write_slabs(root, seed, &m);
        const char *reason = NULL;
        assert_int_equal(tenlode_hand_overs(root.file, 0, &reason), 0);
        if (m.shape[0] > 4) {
            const tenlode_range corners[] = {{0, 2, m.shape[0] - 1}, {0, 1, 1}};
            m.values[0] = m.values[(m.shape[0] - 1) * m.shape[1]] = 5555;
            assert_ok(tenlode_write(
                root, "g/t",
                &(tenlode_tensor){TENLODE_I32, 1, (uint64_t[]){2}, (int32_t[]){5555, 5555}},
                &TENLODE_WRITE_OPTIONS(.slice = corners, .slice_rank = 2), E));
            assert_int_equal(tenlode_hand_overs(root.file, 0, &reason), 1);
            assert_non_null(strstr(reason, "consecutive slabs"));
        }
        assert_ok(tenlode_close(root.file, E));
        root = open_root("a.h5", TENLODE_READ, TENLODE_BACKEND_DIRECT);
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

static void alone_it_refuses_what_it_cannot_do_and_stays_usable(void **state)
{
    (void)state;
    static const uint8_t large[70000];
    const tenlode_node root = open_root("a.h5", TENLODE_REPLACE, TENLODE_BACKEND_DIRECT);
    assert_ok(tenlode_write_text(root, "x", "kept", NULL, E));
    assert_fails(tenlode_write_text(root, "x", "new", NULL, E), TENLODE_ERR_UNSUPPORTED, "replace");
    assert_fails(tenlode_remove(root, "x", E), TENLODE_ERR_UNSUPPORTED, "remove");
    assert_fails(tenlode_write_attr(root, "x", "large",
                                    &(tenlode_tensor){TENLODE_U8, 1, (uint64_t[]){70000}, large},
                                    NULL, E),
                 TENLODE_ERR_UNSUPPORTED, "64 KB");
    assert_ok(tenlode_commit(root.file, E));
    assert_fails(tenlode_make_group(root, "g", NULL, E), TENLODE_ERR_UNSUPPORTED, "first commit");
    char *text = NULL;
    assert_ok(tenlode_read_text(root, "x", &text, E));
    assert_string_equal(text, "kept");
    tenlode_free(text);
    assert_ok(tenlode_close(root.file, E));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slabs_and_appends_need_no_hand_over_and_give_the_same_bytes),
        cmocka_unit_test(a_write_out_of_order_hands_over_with_all_that_came_before),
        cmocka_unit_test(attributes_may_return_to_any_earlier_object),
        cmocka_unit_test(alone_it_refuses_what_it_cannot_do_and_stays_usable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
