/* A clock that never goes back, and that all processes share. */
#ifndef TENLODE_BASE_CLOCK_H
#define TENLODE_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline uint64_t monotonic_nanoseconds(void)
{
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline double monotonic_seconds(void)
{
    return (double)monotonic_nanoseconds() * 1e-9;
}

#endif
