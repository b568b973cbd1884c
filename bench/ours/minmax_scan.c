/* ours_minmax_scan minmax|memchr: prints the CPU seconds of the best of 5 passes over 256 MiB. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <tenlode/minmax.h>

enum { COUNT = 64 << 20, PASSES = 5 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    float *values = argc == 2 ? malloc(COUNT * sizeof *values) : NULL;
    if (!values)
        return 2;

    /* No byte of these is 0xff, so memchr goes through them all. */
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)(i % 64 - 32);

    double best = 1e9;
    int is_right = 1;
    for (int pass = 0; pass < PASSES; pass++) {
        const float *volatile fresh = values;
        float min = 0;
        float max = 0;
        const double start = now();
        if (strcmp(argv[1], "memchr") == 0)
            is_right &= !memchr(fresh, 0xff, COUNT * sizeof *values);
        else
            is_right &= tenlode_minmax_of(fresh, COUNT, &min, &max) && min == -32 && max == 31;
        const double seconds = now() - start;
        best = seconds < best ? seconds : best;
    }
    free(values);
    printf("%.6f\n", best);
    return !is_right;
}
