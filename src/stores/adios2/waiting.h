/* Waiting for another process until a deadline. */
#ifndef TENLODE_STORES_ADIOS2_WAITING_H
#define TENLODE_STORES_ADIOS2_WAITING_H

#include <stdbool.h>

#include "base/clock.h"

/* Sleeps a moment, or returns false if `deadline` has passed. */
bool pause_until(double deadline);

#endif
