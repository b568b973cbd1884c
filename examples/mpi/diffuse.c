/*
 * Heat spreads from a hot spot on a plate. Each rank computes some rows and writes them.
 *
 *     mpiexec -n 4 example_diffuse plate.sst & example_follow plate.sst
 *
 * With plate.bp the steps go to a file instead.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tenlode/mpi.h"

enum { ROWS = 61, COLUMNS = 48, OUTPUTS = 10, SWEEPS_PER_OUTPUT = 20 };

/* Rows 1 to `rows` are this rank's. Those around them are copies of its neighbours'. */
typedef struct plate {
    int first_row;
    int rows;
    int above;
    int below;
    double heat[ROWS + 2][COLUMNS];
} plate;

static tenlode_error err;

static void check(tenlode_status status)
{
    if (status == TENLODE_OK)
        return;
    fprintf(stderr, "diffuse: %s\n", err.message);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

/* The plate's edges wrap around, so no heat is lost. */
static void sweep(plate *p)
{
    MPI_Sendrecv(p->heat[1], COLUMNS, MPI_DOUBLE, p->above, 0, p->heat[p->rows + 1], COLUMNS,
                 MPI_DOUBLE, p->below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(p->heat[p->rows], COLUMNS, MPI_DOUBLE, p->below, 1, p->heat[0], COLUMNS,
                 MPI_DOUBLE, p->above, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    static double old[ROWS + 2][COLUMNS];
    memcpy(old, p->heat, sizeof old);
    for (int y = 1; y <= p->rows; y++) {
        for (int x = 0; x < COLUMNS; x++)
            p->heat[y][x] = 0.2 * (old[y][x] + old[y - 1][x] + old[y + 1][x] +
                                   old[y][(x + 1) % COLUMNS] + old[y][(x + COLUMNS - 1) % COLUMNS]);
    }
}

static void write_step(tenlode_file *file, const plate *p, int64_t sweeps)
{
    const tenlode_node root = tenlode_root(file);
    const tenlode_range my_rows = {(uint64_t)p->first_row, (uint64_t)p->rows, 1};
    const tenlode_tensor part = {TENLODE_F64, 2, (uint64_t[]){my_rows.count, COLUMNS}, p->heat[1]};
    check(tenlode_write(root, "heat", &part,
                        &TENLODE_WRITE_OPTIONS(.slice = &my_rows, .slice_rank = 1), &err));
    check(tenlode_write_attr(root, "heat", "sweeps",
                             &(tenlode_tensor){TENLODE_I64, 0, NULL, &sweeps}, NULL, &err));
    check(tenlode_step_end(file, &err));
}

int main(int argc, char **argv)
{
    int rank;
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc != 2 || size > ROWS) {
        fprintf(stderr, "usage: diffuse OUT.sst|OUT.bp, on at most %d ranks\n", ROWS);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }

    static plate p;
    p.first_row = ROWS * rank / size;
    p.rows = ROWS * (rank + 1) / size - p.first_row;
    p.above = (rank + size - 1) % size;
    p.below = (rank + 1) % size;
    if (p.first_row <= ROWS / 2 && ROWS / 2 < p.first_row + p.rows)
        p.heat[ROWS / 2 - p.first_row + 1][COLUMNS / 2] = 1000;

    tenlode_open_options options = TENLODE_OPEN_OPTIONS();
    tenlode_use_mpi(&options, MPI_COMM_WORLD);
    tenlode_file *file;
    check(tenlode_open(argv[1], TENLODE_REPLACE, &options, &file, &err));
    check(tenlode_define(tenlode_root(file), "heat", TENLODE_F64, 2, (uint64_t[]){ROWS, COLUMNS},
                         NULL, &err));
    for (int output = 1; output <= OUTPUTS; output++) {
        for (int i = 0; i < SWEEPS_PER_OUTPUT; i++)
            sweep(&p);
        write_step(file, &p, output * SWEEPS_PER_OUTPUT);
    }
    check(tenlode_close(file, &err));
    MPI_Finalize();
    return 0;
}
