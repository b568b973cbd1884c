/* The records that every calibration benchmark writes, and what it prints after reading them. */
#ifndef TENLODE_BENCH_CALIB_JOB_H
#define TENLODE_BENCH_CALIB_JOB_H

#include <stddef.h>
#include <stdint.h>

/* One float32 input of 3 KB. */
enum { CALIB_RANK = 4, CALIB_COUNT = 16 * 16 * 3 };
#define CALIB_SHAPE 1, 16, 16, 3

static inline void calib_fill(float *values, uint64_t record)
{
    for (int i = 0; i < CALIB_COUNT; i++)
        values[i] = (float)((int)record + i);
}

/* The sum of these over all inputs shows that a reader has seen the right values. */
static inline double calib_digest(const float *values, size_t count)
{
    return (double)values[0] + values[count / 2] + values[count - 1];
}

#endif
