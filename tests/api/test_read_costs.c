/* Points, fields and sweeps give the right values, and fetch little more of the file than once. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/harness.h"
#include "tenlode/types.h"

#define E (&test_error)
#define SHAPE(...) ((const uint64_t[]){__VA_ARGS__})

enum { ROWS = 1024, COLUMNS = 256, COUNT = ROWS * COLUMNS, POINTS = 20000 };

/* Each element is its own flat index. */
static int32_t values[COUNT];

static struct {
    uint8_t bytes[2 * sizeof values];
    uint64_t size;
    uint64_t fetched;
    uint64_t fetches;
    uint64_t written;
} disk;

static int32_t disk_size(void *context, uint64_t *size)
{
    (void)context;
    *size = disk.size;
    return 0;
}

static int32_t disk_read(void *context, uint64_t offset, void *dst, uint64_t size)
{
    (void)context;
    assert_true(offset + size <= disk.size);
    memcpy(dst, disk.bytes + offset, size);
    disk.fetched += size;
    disk.fetches++;
    return 0;
}

static int32_t disk_write(void *context, uint64_t offset, const void *src, uint64_t size)
{
    (void)context;
    assert_true(offset + size <= sizeof disk.bytes);
    memcpy(disk.bytes + offset, src, size);
    disk.size = offset + size > disk.size ? offset + size : disk.size;
    disk.written += size;
    return 0;
}

static int32_t disk_truncate(void *context, uint64_t size)
{
    (void)context;
    assert_true(size <= sizeof disk.bytes);
    memset(disk.bytes + size, 0, sizeof disk.bytes - size);
    disk.size = size;
    return 0;
}

static tenlode_node open_disk(tenlode_mode mode, uint64_t cache_memory)
{
    static const tenlode_io io = {sizeof io, .size = disk_size, .read = disk_read,
                                  .write = disk_write, .truncate = disk_truncate};
    tenlode_file *file = NULL;

    assert_ok(tenlode_open(
        "disk", mode, &TENLODE_OPEN_OPTIONS(.io = &io, .cache_memory = cache_memory), &file, E));
    disk.fetched = disk.fetches = disk.written = 0;
    return tenlode_root(file);
}

typedef enum layout { CONTIGUOUS, CHUNKED, DEFLATED, LAYOUTS } layout;

static tenlode_node define_matrix(layout how, uint64_t cache_memory)
{
    const tenlode_node root = open_disk(TENLODE_REPLACE, cache_memory);

    assert_ok(tenlode_define(
        root, "x", TENLODE_I32, 2, SHAPE(ROWS, COLUMNS),
        &TENLODE_WRITE_OPTIONS(.chunk = how ? SHAPE(128, 256) : NULL, .deflate = how == DEFLATED),
        E));
    return root;
}

static void write_matrix(layout how)
{
    const tenlode_node root = define_matrix(how, 0);

    assert_ok(tenlode_write(root, "x",
                            &(tenlode_tensor){TENLODE_I32, 2, SHAPE(ROWS, COLUMNS), values},
                            &TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_IN_PLACE), E));
    assert_ok(tenlode_close(root.file, E));
}

static tenlode_status read_points(tenlode_node root, const tenlode_indices *lists,
                                  tenlode_dtype dtype, void *dst, uint64_t flags)
{
    return tenlode_read(root, "x", dtype, dst, lists ? lists[0].count : 1,
                        &TENLODE_READ_OPTIONS(.indices = lists, .slice_rank = 2, .flags = flags),
                        E);
}

static void points_in_any_order_share_their_reads(void **state)
{
    static uint64_t rows[POINTS], columns[POINTS];
    static int32_t got[POINTS];
    uint64_t seed = 1;

    (void)state;
    for (size_t i = 0; i < POINTS; i++) {
        rows[i] = next_random(&seed) % ROWS;
        columns[i] = next_random(&seed) % COLUMNS;
    }
    for (layout how = CONTIGUOUS; how < LAYOUTS; how++) {
        write_matrix(how);
        const tenlode_node root = open_disk(TENLODE_READ, 1);
        assert_ok(read_points(root, (tenlode_indices[]){{rows, POINTS}, {columns, POINTS}},
                              TENLODE_I32, got, TENLODE_READ_POINTS));
        for (size_t i = 0; i < POINTS; i++)
            assert_int_equal(got[i], rows[i] * COLUMNS + columns[i]);
        assert_true(disk.fetches < 30 && disk.fetched < disk.size + (64 << 10));
        tenlode_discard(root.file);
    }
}

static void wrong_points_are_named(void **state)
{
    const tenlode_indices lists[] = {{SHAPE(0, 3, 0), 3}, {SHAPE(5, 1, 2), 3}};
    const tenlode_indices uneven[] = {lists[0], {SHAPE(1), 1}};
    const tenlode_indices outside[] = {lists[0], {SHAPE(0, COLUMNS, 0), 3}};
    int8_t got[3];

    (void)state;
    write_matrix(DEFLATED);
    const tenlode_node root = open_disk(TENLODE_READ, 0);
    assert_fails(read_points(root, lists, TENLODE_I8, got, TENLODE_READ_POINTS), TENLODE_ERR_RANGE,
                 "element 769 (769)");
    assert_fails(read_points(root, uneven, TENLODE_I8, got, TENLODE_READ_POINTS), TENLODE_ERR_SHAPE,
                 "3 indices on axis 0, but 1 on axis 1");
    assert_fails(read_points(root, outside, TENLODE_I8, got, TENLODE_READ_POINTS),
                 TENLODE_ERR_SHAPE, "index 256 is past the end of axis 1");
    assert_fails(read_points(root, NULL, TENLODE_I8, got, TENLODE_READ_POINTS),
                 TENLODE_ERR_ARGUMENT, "indices is NULL");
    assert_fails(read_points(root, lists, TENLODE_I8, got, 1 << 20), TENLODE_ERR_UNSUPPORTED,
                 "a flag");
    assert_ok(read_points(root, (tenlode_indices[]){{SHAPE(0), 0}, {SHAPE(0), 0}}, TENLODE_I8, NULL,
                          TENLODE_READ_POINTS));
    tenlode_discard(root.file);
}

static void columns_pass_over_a_tensor_that_outgrows_the_cache_a_few_times(void **state)
{
    int32_t column[ROWS];

    (void)state;
    for (layout how = CONTIGUOUS; how < LAYOUTS; how++) {
        tenlode_node root = define_matrix(how, sizeof values / 4);
        for (uint64_t j = 0; j < COLUMNS; j++) {
            const tenlode_range slice[] = {{0, ROWS, 1}, {j, 1, 1}};
            for (size_t i = 0; i < ROWS; i++)
                column[i] = values[i * COLUMNS + j];
            assert_ok(tenlode_write(root, "x",
                                    &(tenlode_tensor){TENLODE_I32, 2, SHAPE(ROWS, 1), column},
                                    &TENLODE_WRITE_OPTIONS(.slice = slice, .slice_rank = 2), E));
        }
        assert_ok(tenlode_close(root.file, E));
        assert_true(disk.written < 3 * disk.size);

        root = open_disk(TENLODE_READ, sizeof values / 4);
        for (uint64_t j = 0; j < COLUMNS; j++) {
            const tenlode_range slice[] = {{0, ROWS, 1}, {j, 1, 1}};
            assert_ok(tenlode_read(root, "x", TENLODE_I32, column, ROWS,
                                   &TENLODE_READ_OPTIONS(.slice = slice, .slice_rank = 2), E));
            for (size_t i = 0; i < ROWS; i++)
                assert_int_equal(column[i], values[i * COLUMNS + j]);
        }
        /* Contiguous elements are left to the system's own cache. */
        assert_true(how == CONTIGUOUS || disk.fetched < 20 * disk.size);
        tenlode_discard(root.file);
    }
}

static char names[COLUMNS][8];

/* The matrix again, with a field for each column; and a few records whose values are one more, as
 * "y". */
static void write_records(bool is_deflated)
{
    const tenlode_node root = open_disk(TENLODE_REPLACE, 0);
    tenlode_type *number = NULL, *record = NULL;
    tenlode_field fields[COLUMNS];

    assert_ok(tenlode_type_make(&TENLODE_TYPE_SPEC(.dtype = TENLODE_I32), &number, E));
    for (uint32_t j = 0; j < COLUMNS; j++) {
        (void)snprintf(names[j], sizeof names[j], "f%u", j);
        fields[j] = (tenlode_field){names[j], j * 4, number};
    }
    assert_ok(tenlode_type_make(&TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_RECORD,
                                                   .size = COLUMNS * 4, .fields = fields,
                                                   .count = COLUMNS),
                                &record, E));
    assert_ok(tenlode_write_typed(root, "x", &(tenlode_elements){record, 1, SHAPE(ROWS), values},
                                  &TENLODE_WRITE_OPTIONS(.deflate = is_deflated), E));
    assert_ok(tenlode_write_typed(root, "y", &(tenlode_elements){record, 1, SHAPE(9), values + 1},
                                  NULL, E));
    assert_ok(tenlode_close(root.file, E));
    tenlode_free(record);
    tenlode_free(number);
}

static void check_field(tenlode_node root, const char *path, uint64_t j, tenlode_range rows)
{
    double got[ROWS];

    assert_ok(
        tenlode_read(root, path, TENLODE_F64, got, rows.count,
                     &TENLODE_READ_OPTIONS(.field = names[j], .slice = &rows, .slice_rank = 1), E));
    for (uint64_t i = 0; i < rows.count; i++)
        assert_int_equal(got[i], (rows.start + i * rows.step) * COLUMNS + j + (*path == 'y'));
}

static void fields_in_any_order_share_their_reads(void **state)
{
    static const uint64_t steps[] = {1, COLUMNS - 1, 101};

    (void)state;
    for (int is_deflated = 0; is_deflated < 2; is_deflated++) {
        write_records(is_deflated);
        for (size_t order = 0; order < sizeof steps / sizeof *steps; order++) {
            const tenlode_node root = open_disk(TENLODE_READ, 0);
            for (uint64_t j = 0; j < COLUMNS; j++)
                check_field(root, "x", j * steps[order] % COLUMNS, (tenlode_range){0, ROWS, 1});
            assert_true(disk.fetched < 6 * disk.size);
            tenlode_discard(root.file);
        }
    }
}

static void fields_that_were_read_ahead_keep_to_their_tensor_and_slice(void **state)
{
    static const uint64_t budgets[] = {1, 300, 0};
    uint64_t seed = 2;

    (void)state;
    write_records(false);
    for (size_t i = 0; i < sizeof budgets / sizeof *budgets; i++) {
        const tenlode_node root = open_disk(TENLODE_READ, budgets[i]);
        for (uint64_t round = 0, j = 0; round < 200; round++) {
            const char *path = next_random(&seed) % 2 ? "x" : "y";
            const tenlode_range rows = {next_random(&seed) % 2, 4, 1 + next_random(&seed) % 2};
            for (uint64_t left = next_random(&seed) % 30; left > 0; left--)
                check_field(root, path, (j += next_random(&seed) % 3) % COLUMNS, rows);
        }
        tenlode_discard(root.file);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(points_in_any_order_share_their_reads),
        cmocka_unit_test(wrong_points_are_named),
        cmocka_unit_test(columns_pass_over_a_tensor_that_outgrows_the_cache_a_few_times),
        cmocka_unit_test(fields_in_any_order_share_their_reads),
        cmocka_unit_test(fields_that_were_read_ahead_keep_to_their_tensor_and_slice),
    };
    for (int32_t i = 0; i < COUNT; i++)
        values[i] = i;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
