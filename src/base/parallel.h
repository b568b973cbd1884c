/* A loop whose turns run on several threads. */
#ifndef TENLODE_BASE_PARALLEL_H
#define TENLODE_BASE_PARALLEL_H

#include "tenlode/tenlode.h"

#define PARALLEL_MAX_THREADS 64

/* Marks a plain loop to be compiled for each vector width, and chosen at run time. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_THREAD__) && !defined(__OPTIMIZE_SIZE__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

/* `worker` numbers the thread that runs the turn, from 0, which is the caller's. */
typedef tenlode_status parallel_turn(void *context, uint64_t index, uint32_t worker,
                                     tenlode_error *err);

/*
 * Runs turns 0 to count - 1, started in order, on the caller's thread and up to threads - 1 more.
 * A failure stops further turns; the one reported is that of the lowest index. The others come from
 * one pool, which starts afresh after a fork. A turn may run a loop of its own. In a child that
 * a turn forks, the loop fails if other threads had joined it; if one of those forked, it ends.
 */
TENLODE_NODISCARD tenlode_status parallel_for(uint64_t count, uint32_t threads, parallel_turn *turn,
                                              void *context, tenlode_error *err);

/* The cores that this process may use, from 1 to PARALLEL_MAX_THREADS. */
uint32_t parallel_cores(void);

#endif
