/*
 * slices JOB NAME [PARAMETERS]: ranks write, or read and check, uneven and empty slices. The values
 * depend on the step alone, so any number of ranks can read what any other number wrote.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "expect.h"

enum { COLUMNS = 3, MOST_ROWS = 40, STEPS = 3 };

static int size;
static const char *parameters;

static tenlode_status open_together(const char *name, tenlode_mode mode, tenlode_file **file)
{
    tenlode_open_options options = TENLODE_OPEN_OPTIONS(.parameters = parameters);
    tenlode_use_mpi(&options, MPI_COMM_WORLD);
    return tenlode_open(name, mode, &options, file, &err);
}

static bool has_steps(tenlode_file *file)
{
    tenlode_file_info info;
    tenlode_describe_file(file, &info);
    return info.capabilities & TENLODE_HAS_STEPS;
}

static uint64_t rows_in(int step)
{
    return 23 + 5 * (uint64_t)step;
}

static int32_t element(int step, uint64_t index)
{
    return 1000 * step + (int32_t)index;
}

/* Shares that grow with the rank. With company, one rank has none: which, depends on `turn`. */
static tenlode_range share(uint64_t rows, int turn)
{
    uint64_t before = 0;
    uint64_t mine = 0;
    uint64_t total = 0;
    for (int other = 0; other < size; other++) {
        const uint64_t weight = size > 1 && other == turn % size ? 0 : 1 + 2 * (uint64_t)other;
        before += other < rank ? weight : 0;
        mine += other == rank ? weight : 0;
        total += weight;
    }
    expect(total > 0);
    const uint64_t start = rows * before / total;
    return (tenlode_range){start, rows * (before + mine) / total - start, 1};
}

static void write_step(tenlode_node root, int step)
{
    const tenlode_range rows = share(rows_in(step), step);
    int32_t values[MOST_ROWS * COLUMNS];
    for (uint64_t i = 0; i < rows.count * COLUMNS; i++)
        values[i] = element(step, rows.start * COLUMNS + i);
    const tenlode_tensor part = {TENLODE_I32, 2, (uint64_t[]){rows.count, COLUMNS},
                                 rows.count ? values : NULL};
    expect_ok(tenlode_define(root, "fields/x", TENLODE_F64, 2, (uint64_t[]){rows_in(step), COLUMNS},
                             NULL, &err));
    expect_ok(tenlode_write(root, "fields/x", &part,
                            &TENLODE_WRITE_OPTIONS(.slice = &rows, .slice_rank = 1), &err));

    /* The last rank alone writes the middle of one tensor, and all of another. */
    const uint64_t count = rank == size - 1 ? 2 : 0;
    const tenlode_tensor pair = {TENLODE_I32, 1, &count, (int32_t[]){7, 8}};
    expect_ok(tenlode_define(root, "middle", TENLODE_I32, 1, (uint64_t[]){4},
                             &TENLODE_WRITE_OPTIONS(.fill = &(int32_t){-1}), &err));
    expect_ok(tenlode_write(
        root, "middle", &pair,
        &TENLODE_WRITE_OPTIONS(.slice = &(tenlode_range){1, count, 1}, .slice_rank = 1), &err));
    expect_ok(tenlode_define(root, "all", TENLODE_I32, 1, (uint64_t[]){2}, NULL, &err));
    expect_ok(tenlode_write(
        root, "all", &pair,
        &TENLODE_WRITE_OPTIONS(.slice = &(tenlode_range){0, count, 1}, .slice_rank = 1), &err));

    const tenlode_text axes[] = {{"row", 3}, {"column", 6}};
    expect_ok(tenlode_write(
        root, "whole", &(tenlode_tensor){TENLODE_I32, 1, (uint64_t[]){2}, (int32_t[]){step, 5}},
        NULL, &err));
    expect_ok(tenlode_define(root, "none", TENLODE_I32, 1, (uint64_t[]){0}, NULL, &err));
    expect_ok(tenlode_write_text(root, "label", "text", NULL, &err));
    expect_ok(tenlode_write_attr(root, "fields", "step",
                                 &(tenlode_tensor){TENLODE_I32, 0, NULL, &step}, NULL, &err));
    expect_ok(tenlode_write_attr(root, "fields/x", "axes",
                                 &(tenlode_tensor){TENLODE_STRING, 1, (uint64_t[]){2}, axes}, NULL,
                                 &err));
}

static void expect_numbers(tenlode_node root, const char *path, const int32_t *wanted, size_t count)
{
    int32_t found[4];
    expect_ok(tenlode_read(root, path, TENLODE_I32, found, count, NULL, &err));
    expect(memcmp(found, wanted, count * sizeof *found) == 0);
}

static void check_step(tenlode_node root, int step)
{
    tenlode_info info;
    expect_ok(tenlode_describe(root, "fields/x", &info, &err));
    expect(info.dtype == TENLODE_F64 && info.shape[0] == rows_in(step));
    const tenlode_range rows = share(rows_in(step), step + 1);
    double values[MOST_ROWS * COLUMNS];
    expect_ok(tenlode_read(root, "fields/x", TENLODE_F64, values, rows.count * COLUMNS,
                           &TENLODE_READ_OPTIONS(.slice = &rows, .slice_rank = 1), &err));
    for (uint64_t i = 0; i < rows.count * COLUMNS; i++)
        expect(values[i] == element(step, rows.start * COLUMNS + i));

    /* Reading is not collective. */
    if (rank != size - 1)
        return;
    expect_numbers(root, "middle", (int32_t[]){-1, 7, 8, -1}, 4);
    expect_numbers(root, "all", (int32_t[]){7, 8}, 2);
    expect_numbers(root, "whole", (int32_t[]){step, 5}, 2);
    expect_ok(tenlode_describe(root, "none", &info, &err));
    expect(info.rank == 1 && info.count == 0);
    int32_t found = -1;
    char *label = NULL;
    tenlode_texts *axes = NULL;
    expect_ok(tenlode_read_attr(root, "fields", "step", TENLODE_I32, &found, 1, NULL, &err));
    expect_ok(tenlode_read_text(root, "label", &label, &err));
    expect_ok(tenlode_read_attr_texts(root, "fields/x", "axes", NULL, &axes, &err));
    expect(found == step && strcmp(label, "text") == 0);
    expect(axes->count == 2 && strcmp(axes->items[1].bytes, "column") == 0);
    tenlode_free(label);
    tenlode_free(axes);
}

/* A folder gets its last step from a second writer. */
static void write_file(const char *name)
{
    tenlode_file *file = NULL;
    expect_ok(open_together(name, TENLODE_CREATE, &file));
    const int steps = has_steps(file) ? STEPS : 1;
    for (int step = 0; step < steps; step++) {
        if (step == STEPS - 1 && tenlode_format_for_name(name) != TENLODE_FORMAT_SST) {
            expect_ok(tenlode_close(file, &err));
            expect_ok(open_together(name, TENLODE_UPDATE, &file));
        }
        write_step(tenlode_root(file), step);
        expect_ok(tenlode_commit(file, &err));
    }
    expect_ok(tenlode_close(file, &err));
}

static void read_file(const char *name)
{
    tenlode_file *file = NULL;
    expect_ok(open_together(name, TENLODE_READ, &file));
    tenlode_step_state state = TENLODE_STEP_READY;
    for (int step = 0; step < (has_steps(file) ? STEPS : 1); step++) {
        expect_ok(tenlode_step_begin(file, 30, &state, &err));
        expect(state == TENLODE_STEP_READY);
        check_step(tenlode_root(file), step);
        expect_ok(tenlode_step_end(file, &err));
    }
    expect_ok(tenlode_step_begin(file, 30, &state, &err));
    expect(state == TENLODE_STEP_END);
    if (tenlode_format_for_name(name) != TENLODE_FORMAT_SST) {
        expect_ok(tenlode_step_seek(file, 0, &err));
        check_step(tenlode_root(file), 0);
    }
    expect_ok(tenlode_close(file, &err));
}

/* Every rank gets the same error, and none is left waiting. */
static void refuse(const char *name)
{
    tenlode_file *file = NULL;
    expect(open_together(name, TENLODE_READ, &file) == TENLODE_ERR_NOT_FOUND);
    expect_ok(open_together(name, TENLODE_CREATE, &file));
    write_step(tenlode_root(file), 0);
    tenlode_discard(file);
    MPI_Barrier(MPI_COMM_WORLD);
    expect(access(name, F_OK) != 0);
    write_file(name);
    expect(open_together(name, TENLODE_CREATE, &file) == TENLODE_ERR_EXISTS);
    expect_ok(open_together(name, TENLODE_REPLACE, &file));
    write_step(tenlode_root(file), 1);
    tenlode_discard(file);
    read_file(name);
}

/* A folder whose last step is cut. */
static void salvage(const char *name)
{
    tenlode_file *file = NULL;
    tenlode_step_state state = TENLODE_STEP_READY;
    expect_ok(open_together(name, TENLODE_READ, &file));
    expect_ok(tenlode_step_seek(file, STEPS - 2, &err));
    check_step(tenlode_root(file), STEPS - 2);
    expect(tenlode_step_begin(file, 30, &state, &err) == TENLODE_ERR_CORRUPT);
    expect(strstr(err.message, "cut short; 2 steps are complete"));
    expect_ok(tenlode_close(file, &err));
}

int main(int argc, char **argv)
{
    size = start_mpi();
    expect(argc == 3 || argc == 4);
    parameters = argv[3];
    if (strcmp(argv[1], "write") == 0)
        write_file(argv[2]);
    else if (strcmp(argv[1], "read") == 0)
        read_file(argv[2]);
    else if (strcmp(argv[1], "refuse") == 0)
        refuse(argv[2]);
    else
        salvage(argv[2]);
    MPI_Finalize();
    return 0;
}
