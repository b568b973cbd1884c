#include "stores/hdf5/pager/medium.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

static tenlode_status callback_status(int32_t number, const char *name, tenlode_error *err)
{
    if (number == 0)
        return TENLODE_OK;
    error_format_system(err, number, "the %s callback failed", name);
    /* Any other status would pass for a fact about the file's content. */
    if (err)
        err->status = TENLODE_ERR_IO;
    return TENLODE_ERR_IO;
}

tenlode_status medium_size(const medium *m, uint64_t *size, tenlode_error *err)
{
    struct stat facts;
    uint64_t whole = 0;

    *size = m->size;
    if (m->image)
        return TENLODE_OK;
    if (m->io)
        TRY(callback_status(m->io->size(m->io->context, &whole), "size", err));
    else if (fstat(m->fd, &facts) == 0)
        whole = (uint64_t)facts.st_size;
    else
        return error_system(err, errno, "cannot examine the file");
    if (whole > INT64_MAX || m->offset > whole || m->size > whole - m->offset)
        return error_set(err, TENLODE_ERR_CORRUPT,
                         "the file is cut short: it has %" PRIu64 " bytes", whole);
    *size = m->size ? m->size : whole - m->offset;
    return TENLODE_OK;
}

tenlode_status medium_read(const medium *m, uint64_t offset, void *dst, size_t size,
                           tenlode_error *err)
{
    if (size == 0)
        return TENLODE_OK;
    if (m->io)
        return callback_status(m->io->read(m->io->context, m->offset + offset, dst, size), "read",
                               err);
    if (!m->image)
        return io_read(m->fd, m->offset + offset, dst, size, err);
    if (offset > m->size || size > m->size - offset)
        return error_set(err, TENLODE_ERR_CORRUPT,
                         "the file is cut short: it ends before byte %" PRIu64, m->size);
    memcpy(dst, m->image + offset, size);
    return TENLODE_OK;
}

tenlode_status medium_write(const medium *m, uint64_t offset, const void *src, size_t size,
                            tenlode_error *err)
{
    return m->io ? callback_status(m->io->write(m->io->context, offset, src, size), "write", err)
                 : io_write(m->fd, offset, src, size, err);
}

tenlode_status medium_sync(const medium *m, tenlode_error *err)
{
    if (!m->io)
        return io_sync(m->fd, err);
    return m->io->sync ? callback_status(m->io->sync(m->io->context), "sync", err) : TENLODE_OK;
}

tenlode_status medium_cut(const medium *m, uint64_t size, tenlode_error *err)
{
    return m->io ? callback_status(m->io->truncate(m->io->context, size), "truncate", err)
                 : io_truncate(m->fd, size, err);
}

bool medium_is_hole(const medium *m, uint64_t offset, size_t size)
{
    if (m->fd < 0)
        return false;
    const off_t data = lseek(m->fd, (off_t)offset, SEEK_DATA);
    return data >= 0 && (uint64_t)data >= offset + size;
}

void medium_write_back(const medium *m)
{
    if (m->fd >= 0)
        (void)sync_file_range(m->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}
