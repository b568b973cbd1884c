/* The job of writing one large tensor: PROGRAM VALUES.raw OUT.h5 DEFLATE_LEVEL. */
#ifndef TENLODE_BENCH_WRITE_JOB_H
#define TENLODE_BENCH_WRITE_JOB_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { JOB_ROWS = 8192, JOB_COLUMNS = 4096, JOB_CHUNK_ROWS = 32 };

static inline float *job_values(const char *name)
{
    const size_t count = (size_t)JOB_ROWS * JOB_COLUMNS;
    float *values = malloc(count * sizeof *values);
    FILE *input = fopen(name, "rb");
    if (!values || !input || fread(values, sizeof *values, count, input) != count)
        exit(2);
    fclose(input);
    return values;
}

static inline double job_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif
