#include "stores/adios2/waiting.h"

#include <time.h>

bool pause_until(double deadline)
{
    const double left = deadline - monotonic_seconds();
    if (!(left > 0))
        return false;
    nanosleep(&(struct timespec){.tv_nsec = (long)((left < 0.02 ? left : 0.02) * 1e9)}, NULL);
    return true;
}
