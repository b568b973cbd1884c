/* Waiting for another process until a deadline. */
#ifndef TENLODE_STORES_ADIOS2_WAITING_H
#define TENLODE_STORES_ADIOS2_WAITING_H

#include <stdbool.h>

/* Seconds on a clock that never jumps. */
double monotonic_seconds(void);

/* Sleeps a moment, or returns false if `deadline` has passed. */
bool pause_until(double deadline);

#endif
