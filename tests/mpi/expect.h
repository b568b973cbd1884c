/* How ranks start and open a file, and checks that end them all when one fails. */
#ifndef TENLODE_TESTS_MPI_EXPECT_H
#define TENLODE_TESTS_MPI_EXPECT_H

#include <stdio.h>
#include <stdlib.h>

#include "tenlode/mpi.h"

static int rank;
static tenlode_error err;

#define expect(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))
#define expect_ok(call) expect((call) == TENLODE_OK)

static _Noreturn void fail(const char *condition, int line)
{
    fprintf(stderr, "rank %d, line %d: %s (last error: %s)\n", rank, line, condition, err.message);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

/* Sets `rank`, and gives the number of ranks. */
static inline int start_mpi(void)
{
    int count;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    return count;
}

static inline tenlode_file *open_unsynced(const char *name, tenlode_mode mode)
{
    tenlode_open_options options = TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC);
    tenlode_file *file = NULL;
    tenlode_use_mpi(&options, MPI_COMM_WORLD);
    expect_ok(tenlode_open(name, mode, &options, &file, &err));
    return file;
}

#endif
