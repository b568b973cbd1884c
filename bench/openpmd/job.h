/*
 * The job of both programs: iterations of 100 attributes that all change, and one small mesh.
 * A reader takes every value, and fails unless their sum is right.
 *
 * Usage: PROGRAM write|read|read-linear NAME ITERATIONS
 */
#ifndef TENLODE_BENCH_OPENPMD_JOB_H
#define TENLODE_BENCH_OPENPMD_JOB_H

/* The attributes a0 to a99 are first doubles, then vectors of three, then strings. */
enum { SCALARS_END = 60, VECTORS_END = 80, ATTRIBUTES = 100, CELLS = 64 };

/* Of all numbers, and the last character of each string. */
static inline double expected_sum(int iterations)
{
    double sum = 0;

    for (int index = 0; index < iterations; index++) {
        for (int i = 0; i < ATTRIBUTES; i++)
            sum += i < SCALARS_END   ? index + i
                   : i < VECTORS_END ? 2 * (index + i)
                                     : '0' + (index + i) % 10;
        for (int i = 0; i < CELLS; i++)
            sum += index + i;
    }
    return sum;
}

#endif
