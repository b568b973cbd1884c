#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/host.h"
#include "base/pages.h"

#define LOCKING_VARIABLE "HDF5_USE_FILE_LOCKING"

/* The kernel's own "not supported", which NFS and Lustre let out. */
#define KERNEL_ENOTSUPP 524

int io_set_apart(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    const int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    if (moved < 0)
        errno = EMFILE;
    return moved;
}

int io_open_at(int folder, const char *name, int flags, mode_t mode)
{
    for (flags |= O_CLOEXEC | O_NOCTTY;;) {
        const int fd = openat(folder, name, flags, mode);
        if (fd >= 0)
            return io_set_apart(fd);
        if (errno == EWOULDBLOCK && flags & O_NONBLOCK)
            flags &= ~O_NONBLOCK; /* a regular file under a lease */
        else if (errno != EINTR)
            return -1;
    }
}

tenlode_status io_open(const char *name, int flags, int *fd, uint64_t *size, tenlode_error *err)
{
    *fd = io_open_at(AT_FDCWD, name, flags | O_NONBLOCK, 0666);
    if (*fd < 0)
        return error_system(err, errno, "cannot open%s",
                            (flags & O_ACCMODE) == O_RDONLY ? "" : " for writing");

    struct stat facts;
    tenlode_status status = TENLODE_OK;
    if (fstat(*fd, &facts) != 0)
        status = error_system(err, errno, "cannot open");
    else if (!S_ISREG(facts.st_mode))
        status = error_set(err, TENLODE_ERR_FORMAT, "is %s, not a regular file",
                           S_ISDIR(facts.st_mode) ? "a folder" : "a pipe or a device");
    else if (size)
        *size = (uint64_t)facts.st_size;
    if (status != TENLODE_OK) {
        close(*fd);
        *fd = -1;
    }
    return status;
}

tenlode_mode io_mode_for_adding(const char *name)
{
    struct stat facts;
    if (stat(name, &facts) != 0)
        return TENLODE_CREATE;
    return S_ISREG(facts.st_mode) && facts.st_size == 0 ? TENLODE_REPLACE : TENLODE_UPDATE;
}

tenlode_status io_read(int fd, uint64_t offset, void *dst, size_t size, tenlode_error *err)
{
    for (size_t done = 0; done < size;) {
        const bool is_reachable = offset <= (uint64_t)INT64_MAX - size;
        const ssize_t got =
            is_reachable ? pread(fd, (char *)dst + done, size - done, (off_t)(offset + done)) : 0;
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            return error_set(err, TENLODE_ERR_CORRUPT,
                             "the file is cut short: it ends before byte %" PRIu64, offset + done);
        else if (errno != EINTR)
            return error_system(err, errno, "cannot read at byte %" PRIu64, offset + done);
    }
    return TENLODE_OK;
}

/*
 * A mapping that is never touched makes the kernel read huge pages, for a quarter of the work that
 * POSIX_FADV_WILLNEED causes. A failure is then an error number, not a signal.
 */
void io_read_ahead(int fd, uint64_t offset, uint64_t size)
{
    const uint64_t end = offset + size;

    for (offset -= offset % HUGE_PAGE; offset < end; offset += 4 * HUGE_PAGE) {
        const size_t part = (size_t)min_u64(end - offset, 4 * HUGE_PAGE);
        char last;
        if (preadv2(fd, &(struct iovec){&last, 1}, 1, (off_t)(offset + part - 1), RWF_NOWAIT) >=
                0 ||
            errno != EAGAIN)
            continue;
        void *pages = mmap(NULL, part, PROT_READ, MAP_SHARED, fd, (off_t)offset);
        if (pages == MAP_FAILED)
            return;
        (void)madvise(pages, part, MADV_HUGEPAGE);
        (void)madvise(pages, part, MADV_POPULATE_READ);
        munmap(pages, part);
    }
}

static tenlode_status read_descriptor(void *context, uint64_t offset, void *dst, size_t size,
                                      tenlode_error *err)
{
    return io_read((int)(intptr_t)context, offset, dst, size, err);
}

io_reader io_reader_of(int fd)
{
    return (io_reader){read_descriptor, (void *)(intptr_t)fd}; // NOLINT(performance-no-int-to-ptr)
}

tenlode_status io_write(int fd, uint64_t offset, const void *src, size_t size, tenlode_error *err)
{
    for (size_t done = 0; done < size;) {
        const ssize_t put =
            pwrite(fd, (const char *)src + done, size - done, (off_t)(offset + done));
        if (put > 0)
            done += (size_t)put;
        else if (put == 0 || errno != EINTR)
            return error_system(err, put ? errno : ENOSPC, "cannot write");
    }
    return TENLODE_OK;
}

bool io_sync_is_off(void)
{
    const char *value = getenv("TENLODE_NO_SYNC");
    return value && *value && strcmp(value, "0") != 0;
}

static bool is_lacking(int number)
{
    return number == EINVAL || number == ENOSYS || number == EOPNOTSUPP ||
           number == KERNEL_ENOTSUPP;
}

tenlode_status io_sync(int fd, tenlode_error *err)
{
    if (io_sync_is_off() || TEMP_FAILURE_RETRY(fdatasync(fd)) == 0)
        return TENLODE_OK;
    return error_system(err, errno, "cannot sync to disk%s",
                        is_lacking(errno) ? " (TENLODE_NO_SYNC=1 does without)" : "");
}

tenlode_status io_sync_folder(int folder, int inside, tenlode_error *err)
{
    if (io_sync_is_off())
        return TENLODE_OK;
    const int fd = io_open_at(folder, ".", O_RDONLY | O_DIRECTORY, 0);
    const int number = TEMP_FAILURE_RETRY(fd < 0 ? syncfs(inside) : fsync(fd)) == 0 ? 0 : errno;
    if (fd >= 0)
        close(fd);
    if (number == 0 || number == EBADF || is_lacking(number))
        return TENLODE_OK;
    return error_system(err, number, "cannot sync its folder to disk");
}

tenlode_status io_truncate(int fd, uint64_t size, tenlode_error *err)
{
    if (TEMP_FAILURE_RETRY(ftruncate(fd, (off_t)size)) != 0)
        return error_system(err, errno, "cannot set the size to %" PRIu64 " bytes", size);
    return TENLODE_OK;
}

static bool locking_is(const char *word, const char *digit)
{
    const char *value = getenv(LOCKING_VARIABLE);
    return value && (ascii_equal(value, word) || strcmp(value, digit) == 0);
}

bool io_locks_are_off(void)
{
    return locking_is("FALSE", "0");
}

tenlode_status io_lock(int fd, bool exclusive, tenlode_error *err)
{
    if (io_locks_are_off() ||
        TEMP_FAILURE_RETRY(flock(fd, (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB)) == 0)
        return TENLODE_OK;
    const int number = errno;
    if (number == ENOSYS && !locking_is("TRUE", "1"))
        return TENLODE_OK;
    /* Network mounts pass on what their byte-range locks say, which may be either. */
    if (number != EWOULDBLOCK && number != EACCES)
        return error_system(err, number, "cannot lock (" LOCKING_VARIABLE "=FALSE does without)");
    return error_set(err, TENLODE_ERR_BUSY, "busy: %s has the file open",
                     exclusive ? "another writer or a reader" : "a writer");
}

tenlode_status io_close(int fd, tenlode_error *err)
{
    /* An interrupted close has released the descriptor too, so it must not be repeated. */
    if (fd < 0 || close(fd) == 0 || errno == EINTR || errno == EINPROGRESS)
        return TENLODE_OK;
    return error_system(err, errno, "cannot finish writing");
}

tenlode_status io_close_after(int fd, tenlode_status status, tenlode_error *err)
{
    const tenlode_status closed = io_close(fd, status == TENLODE_OK ? err : NULL);
    return status == TENLODE_OK ? closed : status;
}

tenlode_status io_flush(int fd, tenlode_error *err)
{
    const int twin = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return twin < 0 ? io_sync(fd, err) : io_close(twin, err);
}

tenlode_status io_unlock_and_close(int fd, tenlode_error *err)
{
    if (fd >= 0 && !io_locks_are_off())
        (void)flock(fd, LOCK_UN);
    return io_close(fd, err);
}

static tenlode_status load_all(int fd, uint64_t limit, buffer *content, tenlode_error *err)
{
    struct stat facts;
    if (fstat(fd, &facts) != 0)
        return error_system(err, errno, "cannot read");
    const uint64_t expected = S_ISREG(facts.st_mode) ? (uint64_t)facts.st_size : 0;

    content->size = 0;
    for (uint64_t room = expected + 1; expected <= limit && content->size <= limit; room = 1) {
        if (!buffer_reserve(content, room))
            return error_memory(err);
        const ssize_t got =
            read(fd, content->bytes + content->size, content->capacity - content->size - 1);
        if (got == 0) {
            content->bytes[content->size] = 0;
            return TENLODE_OK;
        }
        if (got > 0)
            content->size += (size_t)got;
        else if (errno != EINTR)
            return error_system(err, errno, "cannot read");
    }
    return error_set(err, TENLODE_ERR_LIMIT, "is larger than the limit of %" PRIu64 " bytes",
                     limit);
}

tenlode_status io_load(const char *name, uint64_t limit, buffer *content, tenlode_error *err)
{
    const int fd = io_open_at(AT_FDCWD, name, O_RDONLY, 0);
    if (fd < 0)
        return error_system(err, errno, "cannot open");
    const tenlode_status status = load_all(fd, limit, content, err);
    close(fd);
    return status;
}

static bool is_below(const char *folder, const char *path)
{
    const size_t size = strlen(folder);
    return strncmp(path, folder, size) == 0 && (size == 1 || path[size] == '/');
}

tenlode_status io_confine(const char *folder, const char *name, bool allow_outside, char **real,
                          tenlode_error *err)
{
    *real = NULL;
    if (!folder && !allow_outside)
        return error_set(err, TENLODE_ERR_OUTSIDE, "a file with no folder cannot refer to '%s'",
                         name);
    buffer joined = {0};
    const bool is_relative = folder && name[0] != '/';
    if (!buffer_printf(&joined, "%s%s%s", is_relative ? folder : "", is_relative ? "/" : "",
                       name)) {
        buffer_free(&joined);
        return error_memory(err);
    }
    char *found = realpath((const char *)joined.bytes, NULL);
    const int number = errno;
    buffer_free(&joined);
    if (!found)
        return error_system(err, number, "cannot open '%s'", name);
    if (!allow_outside && !is_below(folder, found)) {
        free(found);
        return error_set(err, TENLODE_ERR_OUTSIDE, "'%s' is outside the file's own folder", name);
    }
    *real = found;
    return TENLODE_OK;
}
