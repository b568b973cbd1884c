/* What ours.c, adios2.c and libhdf5.c each do, on every rank. Any failure ends the program. */
#ifndef TENLODE_BENCH_MPI_JOBS_H
#define TENLODE_BENCH_MPI_JOBS_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

enum { MOST_ARRAYS = 1000, NAME_SIZE = 16 };

/* In each step, every rank writes its box of each of `arrays` matrices of doubles. */
typedef struct job {
    const char *name;
    int rank;
    bool syncs;         /* each step is on the disk before the next one begins */
    bool is_collective; /* for bare libhdf5 */
    size_t arrays;
    size_t shape[2];
    size_t start[2];
    size_t count[2];
} job;

/* "a0", "a1", ...: in HDF5 below a group for each step, "s0", "s1", ... */
extern char array_names[MOST_ARRAYS][NAME_SIZE];

void require(bool is_true, const char *otherwise);

void open_output(const job *j);
/* `values` has the boxes one after another. */
void write_step(const job *j, const char *group, const double *values);
void close_output(const job *j);

#endif
