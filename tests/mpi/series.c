/*
 * Ranks write an openPMD series together, append to it and read it back. Rank r has r + iteration
 * particles, so in iteration 0 the first rank has none.
 *
 * Usage: mpi_series NAME
 */
#include <stdio.h>

#include "tenlode/mpi.h"
#include "tenlode/openpmd.h"

#define PATH "particles/e/position/x"
#define MOST_PARTICLES 256

static tenlode_error err;
static uint64_t rank;
static uint64_t ranks;

static void require(int is_true, const char *otherwise)
{
    if (!is_true) {
        fprintf(stderr, "rank %d: %s\n", (int)rank, otherwise);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void check(tenlode_status status)
{
    require(status == TENLODE_OK, err.message);
}

static uint64_t particles_before(uint64_t owner, uint64_t index)
{
    return owner * index + owner * (owner - 1) / 2;
}

static void write_iteration(tenlode_pmd_series *series, uint64_t index)
{
    const uint64_t total = particles_before(ranks, index);
    const tenlode_range own = {particles_before(rank, index), rank + index, 1};
    double x[MOST_PARTICLES];

    require(total <= MOST_PARTICLES, "too many ranks");
    for (uint64_t i = 0; i < own.count; i++)
        x[i] = (double)(1000 * index + own.start + i);
    check(tenlode_pmd_begin(series, index, (double)index, 1, &err));
    check(tenlode_pmd_define(series, PATH, TENLODE_F64, 1, &total, NULL, &err));
    check(tenlode_pmd_write(series, PATH, &(tenlode_tensor){TENLODE_F64, 1, &own.count, x},
                            &TENLODE_WRITE_OPTIONS(.slice = &own, .slice_rank = 1), &err));
    check(tenlode_pmd_set_unit(series, "particles/e/position", 2, NULL, &err));
    check(tenlode_pmd_end(series, &err));
}

static void read_iteration(tenlode_pmd_series *series, uint64_t index)
{
    const uint64_t total = particles_before(ranks, index);
    tenlode_pmd_iteration iteration;
    double x[MOST_PARTICLES];

    check(tenlode_pmd_seek(series, index, &iteration, &err));
    require(iteration.time == (double)index, "wrong time");
    check(tenlode_pmd_read_si(series, PATH, x, total, NULL, &err));
    for (uint64_t i = 0; i < total; i++)
        require(x[i] == 2 * (double)(1000 * index + i), "wrong position");
}

int main(int argc, char **argv)
{
    tenlode_open_options open = TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC);
    const tenlode_pmd_options options = TENLODE_PMD_OPTIONS(.open = &open);
    tenlode_pmd_series *series;
    int number;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &number);
    rank = (uint64_t)number;
    MPI_Comm_size(MPI_COMM_WORLD, &number);
    ranks = (uint64_t)number;
    require(argc == 2, "usage: mpi_series NAME");
    tenlode_use_mpi(&open, MPI_COMM_WORLD);

    for (uint64_t first = 0; first <= 2; first += 2) {
        check(tenlode_pmd_open(argv[1], TENLODE_UPDATE_OR_CREATE, &options, &series, &err));
        write_iteration(series, first);
        write_iteration(series, first + 1);
        check(tenlode_pmd_close(series, &err));
    }
    check(tenlode_pmd_open(argv[1], TENLODE_READ, &options, &series, &err));
    for (uint64_t index = 4; index-- > 0;)
        read_iteration(series, index);
    check(tenlode_pmd_close(series, &err));
    MPI_Finalize();
    return 0;
}
