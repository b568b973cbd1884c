/*
 * The jobs on records and sequences: PROGRAM JOB FILE reads /x, and prints a checksum and the
 * seconds that took. "records" go into a C struct of the same fields; "sequences" are of int32.
 */
#ifndef TENLODE_BENCH_TYPES_JOB_H
#define TENLODE_BENCH_TYPES_JOB_H

#include <inttypes.h>
#include <string.h>

#include "peers/write_job.h"

static inline uint64_t job_sum(uint64_t sum, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sum = sum * 31 + ((const unsigned char *)bytes)[i];
    return sum;
}

static inline int job_report(uint64_t sum, double seconds)
{
    printf("%" PRIu64 " %f\n", sum, seconds);
    return 0;
}

#endif
