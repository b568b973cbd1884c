#include "stores/numpy/unpacked.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/io.h"

#define BLOCK_BYTES (256 << 10)

/* Half of what is free is left to others. */
static bool has_room(unpacked_members *u, uint64_t size)
{
    if (!u->is_open) {
        const char *folder = secure_getenv("TMPDIR");
        u->fd = open(folder && folder[0] ? folder : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
        u->is_open = u->fd >= 0;
    }
    struct statvfs disk;
    return u->is_open && fstatvfs(u->fd, &disk) == 0 &&
           u->size + size <= ((uint64_t)disk.f_bavail * disk.f_frsize + u->size) / 2;
}

tenlode_status unpacked_add(unpacked_members *u, const npy_source *source, uint64_t size, int *fd,
                            uint64_t *offset, tenlode_error *err)
{
    *fd = -1;
    if (!has_room(u, size))
        return TENLODE_OK;
    uint8_t *block = malloc(BLOCK_BYTES);
    tenlode_status status = block ? TENLODE_OK : error_memory(err);
    bool is_written = true;
    for (uint64_t done = 0; status == TENLODE_OK && is_written && done < size;
         done += BLOCK_BYTES) {
        const size_t part = (size_t)min_u64(BLOCK_BYTES, size - done);
        status = npy_source_read(source, done, block, part, err);
        is_written = status == TENLODE_OK &&
                     io_write(u->fd, u->size + done, block, part, NULL) == TENLODE_OK;
    }
    free(block);
    if (status == TENLODE_OK && is_written) {
        *fd = u->fd;
        *offset = u->size;
        u->size += size;
    }
    return status;
}

void unpacked_free(unpacked_members *u)
{
    if (u->is_open)
        close(u->fd);
    *u = (unpacked_members){0};
}
