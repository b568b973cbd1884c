/*
 * Parts of matrices whose elements are their own flat indices:
 *   ours_slices|libhdf5_slices read|write|update LAYOUT ORDER TENSORS ROWS FILE
 * Each part is taken of all the tensors in turn. Every value that is read is checked.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jobs.h"

#define WIDTH 256
#define TILE_ROWS 50
#define TILE_COLUMNS 16
#define LISTED_ROWS 256

static job_mode mode;
static uint32_t tensors;
static uint64_t rows;
static int32_t *values;

static void expect(bool is_right)
{
    if (!is_right) {
        (void)fputs("a wrong argument or value, or memory ran out\n", stderr);
        exit(1);
    }
}

static uint64_t random_below(uint64_t end)
{
    static uint64_t state = 88172645463325252;

    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state % end;
}

static void move_box(job_box box)
{
    for (uint32_t slot = 0; slot < tensors; slot++) {
        int32_t wrong = 0;
        if (mode == JOB_READ)
            job_read_box(slot, &box, values);
        for (uint64_t i = 0; i < box.count[0]; i++) {
            int32_t *row = values + i * box.count[1];
            const uint64_t first = (box.start[0] + i) * WIDTH + box.start[1];
            for (uint64_t j = 0; mode == JOB_READ && j < box.count[1]; j++)
                wrong |= row[j] ^ (int32_t)(first + j);
            for (uint64_t j = 0; mode != JOB_READ && j < box.count[1]; j++)
                row[j] = (int32_t)(first + j);
        }
        expect(!wrong);
        if (mode != JOB_READ)
            job_write_box(slot, &box, values);
    }
}

static void each_row(void)
{
    for (uint64_t i = 0; i < rows; i++)
        move_box((job_box){{i, 0}, {1, WIDTH}});
}

static void random_rows(void)
{
    for (uint64_t i = 0; i < rows; i++)
        move_box((job_box){{random_below(rows), 0}, {1, WIDTH}});
}

static void each_column(void)
{
    for (uint64_t j = 0; j < WIDTH; j++)
        move_box((job_box){{0, j}, {rows, 1}});
}

static void each_tile(void)
{
    for (uint64_t j = 0; j < WIDTH; j += TILE_COLUMNS)
        for (uint64_t i = 0; i + TILE_ROWS <= rows; i += TILE_ROWS)
            move_box((job_box){{i, j}, {TILE_ROWS, TILE_COLUMNS}});
}

/* As many random points as there are rows, in one call. */
static void points(void)
{
    uint64_t *indices = calloc(2 * rows, sizeof *indices);

    expect(indices && mode == JOB_READ);
    for (uint64_t i = 0; i < rows; i++) {
        indices[i] = random_below(rows);
        indices[rows + i] = random_below(WIDTH);
    }
    job_read_points(0, rows, indices, indices + rows, values);
    for (uint64_t i = 0; i < rows; i++)
        expect(values[i] == (int32_t)(indices[i] * WIDTH + indices[rows + i]));
    free(indices);
}

/* Batches of random rows, which rise, since libhdf5 takes no other order. */
static void listed_rows(void)
{
    const uint64_t stretch = rows / LISTED_ROWS;
    uint64_t list[LISTED_ROWS];

    expect(stretch && mode == JOB_READ);
    for (int batch = 0; batch < 20; batch++) {
        for (uint64_t i = 0; i < LISTED_ROWS; i++)
            list[i] = i * stretch + random_below(stretch);
        job_read_listed(0, LISTED_ROWS, list, WIDTH, values);
        for (uint64_t i = 0; i < (uint64_t)LISTED_ROWS * WIDTH; i++)
            expect(values[i] == (int32_t)(list[i / WIDTH] * WIDTH + i % WIDTH));
    }
}

static const struct {
    const char *name;
    void (*run)(void);
} orders[] = {{"rows", each_row},   {"random", random_rows}, {"columns", each_column},
              {"tiles", each_tile}, {"points", points},      {"listed", listed_rows}};

static const struct {
    const char *name;
    job_matrix matrix;
} layouts[] = {{"contiguous", {{0, WIDTH}, {0, 0}, 0}},
               {"chunked", {{0, WIDTH}, {128, 64}, 0}},
               {"bands", {{0, WIDTH}, {512, WIDTH}, 0}},
               {"deflated", {{0, WIDTH}, {512, WIDTH}, 1}}};

static void open_tensors(const char *name, const char *layout)
{
    size_t number = 0;
    char path[16];

    while (strcmp(layouts[number].name, layout) != 0)
        expect(++number < sizeof layouts / sizeof *layouts);
    job_matrix matrix = layouts[number].matrix;
    matrix.shape[0] = rows;
    job_open(name, mode);
    for (uint32_t slot = 0; slot < tensors; slot++) {
        (void)snprintf(path, sizeof path, "t%u", slot);
        if (mode == JOB_CREATE)
            job_define(slot, path, &matrix);
        else
            job_find(slot, path);
    }
}

int main(int argc, char **argv)
{
    size_t order = 0;

    if (argc != 7) {
        (void)fprintf(stderr, "usage: %s read|write|update LAYOUT ORDER TENSORS ROWS FILE\n",
                      argv[0]);
        return 2;
    }
    mode = strcmp(argv[1], "read") == 0    ? JOB_READ
           : strcmp(argv[1], "write") == 0 ? JOB_CREATE
                                           : JOB_UPDATE;
    while (strcmp(orders[order].name, argv[3]) != 0)
        expect(++order < sizeof orders / sizeof *orders);
    tensors = (uint32_t)strtoul(argv[4], NULL, 10);
    rows = strtoull(argv[5], NULL, 10);
    values = calloc(rows + (size_t)LISTED_ROWS * WIDTH, sizeof *values);
    expect(values && rows && tensors <= JOB_SLOTS);
    open_tensors(argv[6], argv[2]);
    orders[order].run();
    job_close();
    free(values);
    return 0;
}
