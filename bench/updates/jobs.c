/*
 * Everyday changes to a file that is open:  ours_updates|libhdf5_updates JOB N FILE
 * "JOB:make" writes the input of a job that has one. Every value that is read is checked.
 */
#include "jobs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROW_WIDTH 8
#define WIDE_ROW 256
#define FILES 50

typedef enum { ONCE, EACH_ROW } commits;

static uint32_t n;
static const char *name;

static void expect(bool is_right)
{
    if (!is_right) {
        (void)fputs("a wrong value was read, or memory ran out\n", stderr);
        exit(1);
    }
}

static const char *numbered(const char *stem, uint32_t number)
{
    static char text[4200];
    (void)snprintf(text, sizeof text, "%s%u", stem, number);
    return text;
}

static uint32_t *shuffled(uint32_t count)
{
    uint32_t *order = calloc(count, sizeof *order);
    uint64_t state = 88172645463325252;

    expect(order);
    for (uint32_t i = 0; i < count; i++) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        const uint64_t other = state % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

/* ---- Matrices, whose elements are their own flat indices ------------------------------------- */

static void write_rows(uint32_t slot, uint64_t first, uint64_t rows, uint64_t width)
{
    int32_t *values = malloc(rows * width * sizeof *values);

    expect(values);
    for (uint64_t i = 0; i < rows * width; i++)
        values[i] = (int32_t)(first * width + i);
    job_write_rows(slot, first, rows, width, values);
    free(values);
}

static void check_row(uint32_t slot, uint64_t row, uint64_t width)
{
    int32_t values[WIDE_ROW], wrong = 0;

    job_read_row(slot, row, width, values);
    for (uint64_t i = 0; i < width; i++)
        wrong |= values[i] ^ (int32_t)(row * width + i);
    expect(!wrong);
}

static void make_matrices(uint32_t count, job_matrix matrix)
{
    job_open(name, JOB_CREATE);
    for (uint32_t slot = 0; slot < count; slot++) {
        job_define(slot, numbered("t", slot), &matrix);
        write_rows(slot, 0, matrix.shape[0], matrix.shape[1]);
    }
    job_close();
}

static void append_in_turn(uint32_t count, uint32_t rows, commits when, uint32_t deflate)
{
    int32_t values[ROW_WIDTH];

    job_open(name, JOB_CREATE);
    for (uint32_t slot = 0; slot < count; slot++)
        job_define(slot, numbered("t", slot),
                   &(job_matrix){{0, ROW_WIDTH}, {1024, ROW_WIDTH}, deflate});
    if (when == ONCE)
        job_commit();
    for (uint32_t row = 0; row < rows; row++) {
        for (uint32_t i = 0; i < ROW_WIDTH; i++)
            values[i] = (int32_t)(row * ROW_WIDTH + i);
        for (uint32_t slot = 0; slot < count; slot++)
            job_append_row(slot, row, ROW_WIDTH, values);
        if (when == EACH_ROW)
            job_commit();
    }
    job_close();
}

static void append_update(void)
{
    append_in_turn(1, n, ONCE, 0);
}

static void append_commit(void)
{
    append_in_turn(1, n, EACH_ROW, 0);
}

static void turns_update(void)
{
    append_in_turn(n, 100, ONCE, 0);
}

static void turns_deflated(void)
{
    append_in_turn(n, 100, ONCE, 4);
}

static void turns_commit(void)
{
    append_in_turn(n, 100, EACH_ROW, 0);
}

static void random_rows(void)
{
    uint32_t *order = shuffled(n);

    job_open(name, JOB_CREATE);
    job_define(0, "t0", &(job_matrix){{n, WIDE_ROW}, {512, WIDE_ROW}, 0});
    for (uint32_t i = 0; i < n; i++)
        write_rows(0, order[i], 1, WIDE_ROW);
    job_close();
    free(order);
}

static void make_contiguous(void)
{
    make_matrices(1, (job_matrix){{n, WIDE_ROW}, {0, 0}, 0});
}

/* Each row gets the values of the one that is `shift` rows on. */
static void write_shifted_rows(uint32_t shift)
{
    int32_t values[WIDE_ROW];

    job_open(name, JOB_UPDATE);
    job_find(0, "t0");
    for (uint32_t row = 0; row < n; row++) {
        for (uint32_t i = 0; i < WIDE_ROW; i++)
            values[i] = (int32_t)((row + shift) * WIDE_ROW + i);
        job_write_rows(0, row, 1, WIDE_ROW, values);
    }
    job_close();
}

static void rewrite_rows(void)
{
    write_shifted_rows(0);
}

static void overwrite_rows(void)
{
    write_shifted_rows(1);
}

static void read_in_turn(uint32_t count, uint32_t rows, uint64_t width)
{
    job_open(name, JOB_READ);
    for (uint32_t slot = 0; slot < count; slot++)
        job_find(slot, numbered("t", slot));
    for (uint32_t row = 0; row < rows; row++)
        for (uint32_t slot = 0; slot < count; slot++)
            check_row(slot, row, width);
    job_close();
}

static void make_tiles(void)
{
    make_matrices(1, (job_matrix){{n, WIDE_ROW}, {128, 64}, 0});
}

static void read_rows(void)
{
    read_in_turn(1, n, WIDE_ROW);
}

static void make_deflated(void)
{
    make_matrices(n, (job_matrix){{2048, 64}, {2048, 64}, 1});
}

static void read_turns(void)
{
    read_in_turn(n, 200, 64);
}

/* ---- Many small objects ---------------------------------------------------------------------- */

static void put_many(bool commits_each)
{
    for (uint32_t i = 0; i < n; i++) {
        job_put(numbered("t", i), (int32_t)i, false);
        if (commits_each)
            job_commit();
    }
    job_close();
}

static void make_many(void)
{
    job_open(name, JOB_CREATE);
    put_many(false);
}

static void many_update(void)
{
    job_open(name, JOB_CREATE);
    job_commit();
    put_many(false);
}

static void many_after_slice(void)
{
    job_open(name, JOB_CREATE);
    job_define(0, "x", &(job_matrix){{2, 65536}, {0, 0}, 0});
    write_rows(0, 1, 1, 65536);
    write_rows(0, 0, 1, 65536);
    put_many(false);
}

static void many_commit(void)
{
    job_open(name, JOB_CREATE);
    put_many(true);
}

static void replace(void)
{
    job_open(name, JOB_CREATE);
    for (uint32_t i = 0; i < n; i++)
        job_put("t", (int32_t)i, i > 0);
    job_close();
}

static void remove_all(void)
{
    job_open(name, JOB_UPDATE);
    for (uint32_t i = 0; i < n; i++)
        job_remove(numbered("t", i));
    job_close();
}

static void get_update(void)
{
    job_open(name, JOB_UPDATE);
    for (uint32_t i = 0; i < n; i++)
        expect(job_get(numbered("t", i)) == (int32_t)i);
    job_close();
}

static void attrs(void)
{
    job_open(name, JOB_CREATE);
    for (uint32_t i = 0; i < n; i++)
        job_put_attr(numbered("a", i), (int32_t)i);
    job_close();
}

static void add_one(void)
{
    for (uint32_t i = 0; i < 100; i++) {
        job_open(name, JOB_UPDATE);
        job_put(numbered("new", i), 1, false);
        job_close();
    }
}

/* The first of the files has no number. */
static void put_in_files(uint32_t count, job_mode mode)
{
    for (uint32_t i = 0; i < count; i++) {
        job_open(i % FILES ? numbered(name, i % FILES) : name, mode);
        job_put("t", (int32_t)i, mode == JOB_UPDATE);
        job_close();
    }
}

static void make_files(void)
{
    put_in_files(FILES, JOB_CREATE);
}

static void files_update(void)
{
    put_in_files(n, JOB_UPDATE);
}

static void recorder(void)
{
    job_record(name, n, 20);
}

static const struct {
    const char *name;
    void (*run)(void);
    void (*make)(void);
} jobs[] = {{"recorder", recorder, NULL},
            {"many_update", many_update, NULL},
            {"many_after_slice", many_after_slice, NULL},
            {"many_commit", many_commit, NULL},
            {"replace", replace, NULL},
            {"remove_all", remove_all, make_many},
            {"get_update", get_update, make_many},
            {"append_update", append_update, NULL},
            {"append_commit", append_commit, NULL},
            {"turns_update", turns_update, NULL},
            {"turns_deflated", turns_deflated, NULL},
            {"turns_commit", turns_commit, NULL},
            {"attrs", attrs, NULL},
            {"add_one", add_one, make_many},
            {"files_update", files_update, make_files},
            {"random_rows", random_rows, NULL},
            {"rewrite_rows", rewrite_rows, make_contiguous},
            {"overwrite_rows", overwrite_rows, make_contiguous},
            {"read_rows", read_rows, make_tiles},
            {"read_turns", read_turns, make_deflated}};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 4 && i < sizeof jobs / sizeof *jobs; i++) {
        const size_t size = strcspn(argv[1], ":");
        if (size != strlen(jobs[i].name) || strncmp(argv[1], jobs[i].name, size) != 0)
            continue;
        n = (uint32_t)strtoul(argv[2], NULL, 10);
        name = argv[3];
        if (!argv[1][size])
            jobs[i].run();
        else if (jobs[i].make)
            jobs[i].make();
        return 0;
    }
    (void)fprintf(stderr, "usage: %s JOB[:make] N FILE\n", argv[0]);
    return 2;
}
