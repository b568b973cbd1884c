/*
 * One commit of a file that is fenced, or that a writer may be changing. After each read it asks
 * whether a commit has begun since the last, and takes the old bytes from that one's log.
 */
#ifndef TENLODE_STORES_HDF5_PAGER_SNAPSHOT_H
#define TENLODE_STORES_HDF5_PAGER_SNAPSHOT_H

#include "stores/hdf5/pager/signature.h"

typedef struct snapshot snapshot;

/* `m` outlives it. One that `is_live` holds no lock against writers. */
TENLODE_NODISCARD tenlode_status snapshot_open(const medium *m, bool is_live, uint64_t memory_cap,
                                               snapshot **out, tenlode_error *err);
void snapshot_close(snapshot *s);

/* Moves to the last commit, which has *size bytes at most. No thread may be reading. */
TENLODE_NODISCARD tenlode_status snapshot_take(snapshot *s, uint64_t *size, fence *f,
                                               tenlode_error *err);

/* TENLODE_ERR_STALE once old bytes that it may need are lost. */
TENLODE_NODISCARD tenlode_status snapshot_read(snapshot *s, uint64_t offset, uint8_t *dst,
                                               size_t size, tenlode_error *err);

/* Another program is writing, which keeps no logs: reads give whatever is there. */
void snapshot_give_up(snapshot *s);

/* Waits until snapshot_take() has something newer to give, or no writer is left. */
tenlode_refresh_state snapshot_wait(snapshot *s, double timeout);

#endif
