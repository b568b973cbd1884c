#include "base/scratch_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/io.h"

/* The disk is asked once for each stretch of this many bytes. */
#define STRETCH_BYTES (4 << 20)

bool scratch_has_room(scratch_file *s, uint64_t more)
{
    if (!s->is_open) {
        const char *folder = secure_getenv("TMPDIR");
        s->fd = open(folder && folder[0] ? folder : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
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
