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
#include "base/pages.h"

tenlode_status io_open(const char *name, int flags, int *fd, uint64_t *size, tenlode_error *err)
{
    *fd = open(name, flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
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

tenlode_status io_sync(int fd, tenlode_error *err)
{
    return io_sync_is_off() || fdatasync(fd) == 0 ? TENLODE_OK
                                                  : error_system(err, errno, "cannot sync to disk");
}

tenlode_status io_truncate(int fd, uint64_t size, tenlode_error *err)
{
    if (ftruncate(fd, (off_t)size) != 0)
        return error_system(err, errno, "cannot set the size to %" PRIu64 " bytes", size);
    return TENLODE_OK;
}

tenlode_status io_lock(int fd, bool exclusive, tenlode_error *err)
{
    /* ENOSYS is a file system without locks, which libhdf5 tolerates too. */
    if (flock(fd, (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0 || errno == ENOSYS)
        return TENLODE_OK;
    if (errno != EWOULDBLOCK)
        return error_system(err, errno, "cannot lock");
    return error_set(err, TENLODE_ERR_BUSY, "busy: %s has the file open",
                     exclusive ? "another writer or a reader" : "a writer");
}

void io_unlock_and_close(int fd)
{
    if (fd < 0)
        return;
    (void)flock(fd, LOCK_UN);
    close(fd);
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
    const int fd = open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY);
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
