#include "base/scratch_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "base/io.h"

/* The disk is asked once for each stretch of this many bytes. */
#define STRETCH_BYTES (4 << 20)

void hidden_name_next(char name[HIDDEN_NAME_SIZE])
{
    static atomic_uint serial;
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_REALTIME, &now);
    (void)snprintf(name, HIDDEN_NAME_SIZE, ".tenlode-%06x%08x%04x.tmp",
                   (unsigned)getpid() & 0xFFFFFFU, (unsigned)now.tv_nsec,
                   atomic_fetch_add(&serial, 1) & 0xFFFFU);
}

int hidden_file_create(int folder, mode_t mode, char name[HIDDEN_NAME_SIZE])
{
    int fd = -1;
    do {
        hidden_name_next(name);
        fd = io_open_at(folder, name, O_CREAT | O_EXCL | O_RDWR, mode);
    } while (fd < 0 && errno == EEXIST);
    if (fd < 0)
        name[0] = 0;
    return fd;
}

static int create_nameless_in(const char *path)
{
    int fd = io_open_at(AT_FDCWD, path, O_TMPFILE | O_EXCL | O_RDWR, 0600);
    const int folder = fd < 0 ? io_open_at(AT_FDCWD, path, O_PATH | O_DIRECTORY, 0) : -1;
    if (folder < 0)
        return fd;
    char name[HIDDEN_NAME_SIZE];
    fd = hidden_file_create(folder, 0600, name);
    const int number = errno;
    if (fd >= 0)
        (void)unlinkat(folder, name, 0);
    close(folder);
    errno = number;
    return fd;
}

int nameless_file_create(const char *folder)
{
    const int fd = folder ? create_nameless_in(folder) : -1;
    if (fd >= 0 || (folder && errno != EACCES && errno != EPERM && errno != EROFS))
        return fd;
    folder = secure_getenv("TMPDIR");
    return create_nameless_in(folder && folder[0] ? folder : "/tmp");
}

bool scratch_has_room(scratch_file *s, uint64_t more)
{
    if (!s->is_open) {
        s->fd = nameless_file_create(NULL);
        s->is_open = s->fd >= 0;
        s->owner = getpid();
    }
    struct statvfs disk;
    struct stat own;
    if (!s->is_open || s->owner != getpid() || fstatvfs(s->fd, &disk) != 0 ||
        fstat(s->fd, &own) != 0)
        return false;
    const uint64_t share = ((uint64_t)disk.f_bavail * disk.f_frsize + (uint64_t)own.st_size) / 2;
    return more <= share && s->size <= share - more;
}

bool scratch_append(scratch_file *s, const void *bytes, size_t size)
{
    const bool must_ask = !s->is_open || s->size % STRETCH_BYTES + size >= STRETCH_BYTES;
    if ((must_ask && !scratch_has_room(s, size)) ||
        io_write(s->fd, s->size, bytes, size, NULL) != TENLODE_OK)
        return false;
    s->size += size;
    return true;
}

void scratch_close(scratch_file *s)
{
    if (s->is_open)
        close(s->fd);
    *s = (scratch_file){0};
}
