/*
 * A view of an HDF5 file whose changes take effect all at once. Writes past the committed end go
 * to disk, where they harm nothing; those below it are held back until the commit.
 */
#ifndef TENLODE_STORES_HDF5_PAGER_TRANSACTION_H
#define TENLODE_STORES_HDF5_PAGER_TRANSACTION_H

#include "stores/hdf5/pager/held_pages.h"

/* Set the fields up to `sync`, then call transaction_begin(). */
typedef struct transaction {
    int fd;
    uint64_t base;      /* where the file starts in `fd`; only for one that is never written */
    const char *folder; /* for the spill file */
    uint64_t memory_cap;
    bool sync;

    uint64_t size;           /* as the writer sees it */
    uint64_t disk_size;      /* no written byte lies past it */
    uint64_t committed_size; /* what is protected */
    bool has_grown;          /* there are bytes past `committed_size` that a discard cuts off */
    bool is_detached;        /* nothing more reaches the disk */
    held_pages held;
    tenlode_error failure; /* the first one; it detaches the transaction */
} transaction;

/* Nothing in a file that `is_staged` is protected before its first commit. */
void transaction_begin(transaction *t, uint64_t size, bool is_staged);

/* Bytes that were never written are zero. */
TENLODE_NODISCARD tenlode_status transaction_read(const transaction *t, uint64_t offset, void *dst,
                                                  size_t size, tenlode_error *err);

/*
 * A failure is only recorded, and writes then stay in memory, so that the writer can wind down on
 * a consistent view. Of those that `is_bulk`, it keeps no more than the cap.
 */
void transaction_write(transaction *t, uint64_t offset, const void *src, size_t size, bool is_bulk);

/* Writes zeros over whatever these bytes held. */
void transaction_clear(transaction *t, uint64_t offset, uint64_t size);

/* Records a failure, unless there has been one. No commit succeeds after it. */
void transaction_fail(transaction *t, const tenlode_error *why);

/* The recorded failure, if any. */
TENLODE_NODISCARD tenlode_status transaction_status(const transaction *t, tenlode_error *err);

/* The caller syncs a file that `is_staged`. A commit that fails is rolled back, if that can be. */
TENLODE_NODISCARD tenlode_status transaction_commit(transaction *t, bool is_staged,
                                                    tenlode_error *err);

/* Abandons what was not committed. It leaves `fd` open. */
void transaction_end(transaction *t);

#endif
