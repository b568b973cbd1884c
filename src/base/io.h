/* Whole reads and writes on descriptors. Errors give the cause, not the file's name. */
#ifndef TENLODE_BASE_IO_H
#define TENLODE_BASE_IO_H

#include <sys/types.h>

#include "base/buffer.h"
#include "tenlode/tenlode.h"

/*
 * Use it in place of open() and openat(). It waits for the holder of a lease even with O_NONBLOCK,
 * outlasts signals, and gives a descriptor that closes on exec and is set apart.
 */
int io_open_at(int folder, const char *name, int flags, mode_t mode);

/* Moves `fd` off 0, 1 and 2: a program that has closed those would print into the file. */
int io_set_apart(int fd);

/* Opens a regular file with open(2)'s `flags`. Anything else is refused, without blocking. */
TENLODE_NODISCARD tenlode_status io_open(const char *name, int flags, int *fd, uint64_t *size,
                                         tenlode_error *err);

/* What TENLODE_UPDATE_OR_CREATE comes to for this name. A file of no bytes is replaced. */
tenlode_mode io_mode_for_adding(const char *name);

/* A file that ends too early is TENLODE_ERR_CORRUPT. */
TENLODE_NODISCARD tenlode_status io_read(int fd, uint64_t offset, void *dst, size_t size,
                                         tenlode_error *err);
TENLODE_NODISCARD tenlode_status io_write(int fd, uint64_t offset, const void *src, size_t size,
                                          tenlode_error *err);
TENLODE_NODISCARD tenlode_status io_truncate(int fd, uint64_t size, tenlode_error *err);

/* TENLODE_NO_SYNC in the environment, with any value but "" and "0", leaves out every sync. */
bool io_sync_is_off(void);
TENLODE_NODISCARD tenlode_status io_sync(int fd, tenlode_error *err);

/*
 * Makes the names in a folder durable, if the file system has a way to. One that may not be read is
 * synced with the whole file system of `inside`, a descriptor of something in it.
 */
TENLODE_NODISCARD tenlode_status io_sync_folder(int folder, int inside, tenlode_error *err);

/* Network mounts tell of a failed write only when a descriptor closes. -1 is fine. */
tenlode_status io_close(int fd, tenlode_error *err);

/* Gives `status` if that is a failure, else the answer of io_close(). */
TENLODE_NODISCARD tenlode_status io_close_after(int fd, tenlode_status status, tenlode_error *err);

/* Gets that answer, and leaves `fd` open. */
TENLODE_NODISCARD tenlode_status io_flush(int fd, tenlode_error *err);

/* Bytes that can be read at any offset, as io_read() does. */
typedef struct io_reader {
    tenlode_status (*read)(void *context, uint64_t offset, void *dst, size_t size,
                           tenlode_error *err);
    void *context;
} io_reader;

io_reader io_reader_of(int fd);

/* Brings the bytes into the system's cache, if they seem not to be there. Only a hint. */
void io_read_ahead(int fd, uint64_t offset, uint64_t size);

/* Whether HDF5_USE_FILE_LOCKING is FALSE or 0. */
bool io_locks_are_off(void);

/* Takes the lock that libhdf5 would, without waiting: TENLODE_ERR_BUSY if another has it. */
TENLODE_NODISCARD tenlode_status io_lock(int fd, bool exclusive, tenlode_error *err);

/* For a writer, whose lock must not live on in a forked child. -1 is fine. */
tenlode_status io_unlock_and_close(int fd, tenlode_error *err);

/* Replaces `content` with a file or pipe of at most `limit` bytes, and a NUL that is not counted.
 */
TENLODE_NODISCARD tenlode_status io_load(const char *name, uint64_t limit, buffer *content,
                                         tenlode_error *err);

/*
 * The real path of the file `name`, which a file in `folder` refers to. Unless `allow_outside`, one
 * that is not below `folder` is TENLODE_ERR_OUTSIDE. Release *real with free().
 */
TENLODE_NODISCARD tenlode_status io_confine(const char *folder, const char *name,
                                            bool allow_outside, char **real, tenlode_error *err);

#endif
