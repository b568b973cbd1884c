/*
 * PROGRAM NAME STEPS ARRAYS ROWS COLUMNS [sync] [columns] [collective]
 * Each rank has ROWS by COLUMNS of every array; with "columns" the ranks lie side by side.
 * Element i of a rank's boxes is i + rank. Prints the seconds from opening to closing.
 */
#include "jobs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char array_names[MOST_ARRAYS][NAME_SIZE];

void require(bool is_true, const char *otherwise)
{
    if (is_true)
        return;
    fprintf(stderr, "%s\n", otherwise);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static bool has_word(char **words, const char *word)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words;
}

static job make_job(const char *name, size_t arrays, size_t rows, size_t columns, char **words)
{
    job j = {.name = name,
             .syncs = has_word(words, "sync"),
             .is_collective = has_word(words, "collective"),
             .arrays = arrays,
             .shape = {rows, columns},
             .count = {rows, columns}};
    const int axis = has_word(words, "columns");
    int ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &j.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    j.start[axis] = j.count[axis] * (size_t)j.rank;
    j.shape[axis] *= (size_t)ranks;
    return j;
}

static double run(const job *j, size_t steps, const double *values)
{
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    open_output(j);
    for (size_t step = 0; step < steps; step++) {
        char group[2 * NAME_SIZE];
        snprintf(group, sizeof group, "s%zu", step);
        write_step(j, group, values);
    }
    close_output(j);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime() - start;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    require(argc >= 6, "usage: PROGRAM NAME STEPS ARRAYS ROWS COLUMNS [WORD...]");
    const job j = make_job(argv[1], strtoull(argv[3], NULL, 10), strtoull(argv[4], NULL, 10),
                           strtoull(argv[5], NULL, 10), argv + 6);
    const size_t count = j.arrays * j.count[0] * j.count[1];
    double *values = j.arrays <= MOST_ARRAYS && count ? malloc(count * sizeof *values) : NULL;
    require(values, "too many arrays, or no elements");
    for (size_t i = 0; values && i < count; i++)
        values[i] = (double)i + j.rank;
    for (int i = 0; i < MOST_ARRAYS; i++)
        snprintf(array_names[i], NAME_SIZE, "a%d", i);

    /* This loads the libraries that are not linked in, as the other programs' start has. */
    char name[4096];
    snprintf(name, sizeof name, "%s.warm-up%s", j.name, strrchr(j.name, '.'));
    const job warm_up = make_job(name, 1, 1, 1, argv + argc);
    run(&warm_up, 1, values);

    const double seconds = run(&j, strtoull(argv[2], NULL, 10), values);
    if (j.rank == 0)
        printf("%f\n", seconds);
    free(values);
    MPI_Finalize();
    return 0;
}
