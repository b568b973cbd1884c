/* What the programs that time reads share, so that they do the same jobs. */
#ifndef TENLODE_BENCH_READ_JOBS_H
#define TENLODE_BENCH_READ_JOBS_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LONGEST_PATH 256

static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Its pages have been touched, as those of a buffer that is used again and again. */
static inline float *warm_floats(uint64_t count)
{
    float *floats = malloc(count * sizeof *floats);
    if (!floats)
        exit(1);
    return memset(floats, 1, count * sizeof *floats);
}

/* The next line of a list, without its line end; NULL at the end. */
static inline const char *next_path(FILE *list)
{
    static char line[LONGEST_PATH];
    if (!list || !fgets(line, sizeof line, list))
        return NULL;
    line[strcspn(line, "\n")] = '\0';
    return line;
}

#endif
