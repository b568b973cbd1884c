/* Runs a job in a child process, so that a library which crashes or hangs can be reported. */
#ifndef TENLODE_CLI_ISOLATE_H
#define TENLODE_CLI_ISOLATE_H

#include <stdatomic.h>
#include <stddef.h>

#include "tenlode/tenlode.h"

/* How the child shows that it is getting on. It must lie in the shared state. */
typedef struct pulse {
    atomic_uint beats;
    atomic_uint extra_seconds; /* that the next beat may take */
} pulse;

static inline void pulse_beat(pulse *p, unsigned extra_seconds)
{
    const unsigned beats = atomic_load_explicit(&p->beats, memory_order_relaxed);
    atomic_store_explicit(&p->extra_seconds, extra_seconds, memory_order_relaxed);
    atomic_store_explicit(&p->beats, beats + 1, memory_order_relaxed);
}

/*
 * Calls `job` with a copy of the `size` bytes of `state`, which starts with a pulse, and copies
 * them back whatever happens. A crash is TENLODE_ERR_CORRUPT, and `patience` seconds without a beat
 * TENLODE_ERR_TIMEOUT. Call it before any thread has been started.
 */
TENLODE_NODISCARD tenlode_status run_isolated(void (*job)(void *state), void *state, size_t size,
                                              double patience, tenlode_error *err);

#endif
