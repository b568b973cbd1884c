#include "stores/adios2/waiting.h"

#include <time.h>

double monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

bool pause_until(double deadline)
{
    const double left = deadline - monotonic_seconds();
    if (!(left > 0))
        return false;
    nanosleep(&(struct timespec){.tv_nsec = (long)((left < 0.02 ? left : 0.02) * 1e9)}, NULL);
    return true;
}
