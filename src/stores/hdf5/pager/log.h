/* The undo log at the end of a file, and the fence. docs/durability.md gives the format. */
#ifndef TENLODE_STORES_HDF5_PAGER_LOG_H
#define TENLODE_STORES_HDF5_PAGER_LOG_H

#include <stdbool.h>

#include "base/buffer.h"
#include "tenlode/tenlode.h"

/* The most bytes that are moved at once, and the most that we put in one record. */
#define UNDO_RUN_SIZE ((size_t)256 << 10)

/* The superblock's version byte, whose top bit is the fence. */
typedef struct undo_fence {
    uint64_t offset;
    uint8_t version; /* without the fence */
    bool was_raised;
} undo_fence;

TENLODE_NODISCARD tenlode_status undo_fence_find(int fd, uint64_t file_size, undo_fence *fence,
                                                 tenlode_error *err);

TENLODE_NODISCARD tenlode_status undo_fence_set(int fd, const undo_fence *fence, bool raised,
                                                tenlode_error *err);

/* Overwrites part of a fenced file. If the fence is among `bytes`, it is raised there first. */
TENLODE_NODISCARD tenlode_status undo_fence_overwrite(int fd, const undo_fence *fence,
                                                      uint64_t offset, uint8_t *bytes, size_t size,
                                                      tenlode_error *err);

/* A log that is being written. Set the first three fields, and release `pending` at the end. */
typedef struct undo_log {
    int fd;
    uint64_t start;    /* at or past the end of the file */
    uint64_t old_size; /* of the file at its last commit */
    uint64_t written;
    uint32_t checksum;
    buffer pending;
} undo_log;

/* Adds a record of what the file now holds in these bytes. */
TENLODE_NODISCARD tenlode_status undo_log_save(undo_log *log, uint64_t offset, size_t size,
                                               tenlode_error *err);

TENLODE_NODISCARD tenlode_status undo_log_finish(undo_log *log, tenlode_error *err);

/* Whether the last bytes of the file look like those of a log. */
TENLODE_NODISCARD tenlode_status undo_log_is_present(int fd, uint64_t file_size, bool *is_present,
                                                     tenlode_error *err);

/* Checks the whole log, and only then puts the old bytes back. The fence stays raised. */
TENLODE_NODISCARD tenlode_status undo_log_replay(int fd, uint64_t file_size,
                                                 const undo_fence *fence, uint64_t *old_size,
                                                 tenlode_error *err);

#endif
