/* Ends a benchmark at the first failure of a call, which is given &err. */
#ifndef TENLODE_BENCH_CHECK_H
#define TENLODE_BENCH_CHECK_H

#include <stdio.h>
#include <stdlib.h>

#include "tenlode/tenlode.h"

static tenlode_error err;

static inline void check(tenlode_status status)
{
    if (status != TENLODE_OK) {
        (void)fprintf(stderr, "%s\n", err.message);
        exit(EXIT_FAILURE);
    }
}

#endif
