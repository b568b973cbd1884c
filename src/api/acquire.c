#include "api/acquire.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/detect.h"
#include "base/error.h"
#include "base/options.h"
#include "stores/hdf5/format/superblock.h"
#include "stores/hdf5/pager/beacon.h"

static bool is_same_file(int fd, const char *name, bool if_unknown)
{
    struct stat opened;
    struct stat named;
    if (fstat(fd, &opened) != 0 || stat(name, &named) != 0)
        return if_unknown;
    return opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

bool file_is_replaced(const tenlode_file *file)
{
    return !is_same_file(file->request.fd, file->request.name, true);
}

/* Without locks, our own writers can still be told by their beacon, if the mount carries that. */
static bool has_unlocked_writer(int fd)
{
    return io_locks_are_off() && beacon_read(fd).is_lit;
}

static tenlode_status refuse_unlocked_writer(int fd, tenlode_error *err)
{
    return has_unlocked_writer(fd)
               ? error_set(err, TENLODE_ERR_BUSY, "busy: another writer has the file open")
               : TENLODE_OK;
}

/* The name counts only once the lock is held: it may have been replaced. */
static tenlode_status lock_for_writing(const char *name, int fd, tenlode_error *err)
{
    TRY(io_lock(fd, true, err));
    TRY(refuse_unlocked_writer(fd, err));
    if (!is_same_file(fd, name, false))
        return error_set(err, TENLODE_ERR_BUSY, "busy: another writer has just replaced the file");
    return TENLODE_OK;
}

static tenlode_status open_regular(store_request *request, tenlode_error *err)
{
    return io_open(request->name, request->mode == TENLODE_READ ? O_RDONLY : O_RDWR, &request->fd,
                   NULL, err);
}

bool file_opens_as_regular(store_request *request)
{
    const tenlode_open_options *options = &request->options;
    const tenlode_format format =
        options->format ? options->format : tenlode_format_for_name(request->name);

    if (format_is_adios2(format) || options->flags & TENLODE_OPEN_MPI)
        return false;
    return request->fd >= 0 || open_regular(request, NULL) == TENLODE_OK;
}

static tenlode_status open_existing(store_request *request, tenlode_error *err)
{
    if (request->fd < 0)
        TRY(open_regular(request, err));
    if (request->mode != TENLODE_READ)
        return lock_for_writing(request->name, request->fd, err);
    if (has_unlocked_writer(request->fd))
        request->options.flags |= TENLODE_OPEN_IGNORE_WRITER;
    return request->options.flags & TENLODE_OPEN_IGNORE_WRITER ? TENLODE_OK
                                                               : io_lock(request->fd, false, err);
}

static tenlode_status open_new(tenlode_file *file, tenlode_error *err)
{
    store_request *request = &file->request;
    TRY(staged_open(&file->staged, request->name, request->mode == TENLODE_REPLACE, err));
    file->staged.options = &request->options;
    file->staged.replaces_only_empty = file->would_update;
    file->is_new = request->is_staged = true;
    request->fd = file->staged.fd;
    return refuse_unlocked_writer(file->staged.old_fd, err);
}

static tenlode_status empty_callbacks(const medium *m, tenlode_mode mode, tenlode_error *err)
{
    uint64_t size = 0;
    TRY(medium_size(m, &size, err));
    if (size && mode == TENLODE_CREATE)
        return error_set(err, TENLODE_ERR_EXISTS, "already exists: it has %" PRIu64 " bytes", size);
    return size ? medium_cut(m, 0, err) : TENLODE_OK;
}

static tenlode_status open_pager(tenlode_file *file, medium m, tenlode_error *err)
{
    store_request *request = &file->request;
    tenlode_open_options *options = &request->options;
    const bool is_live =
        options->flags & TENLODE_OPEN_IGNORE_WRITER && m.fd >= 0 && !m.offset && !m.size;
    const pager_mode mode = request->mode == TENLODE_UPDATE ? PAGER_UPDATE
                            : request->mode != TENLODE_READ ? PAGER_CREATE
                            : is_live                       ? PAGER_READ_LIVE
                                                            : PAGER_READ;
    if (m.image && !(m.image = arena_copy(&file->memory, m.image, (size_t)m.size)))
        return error_memory(err);
    if (m.io && mode == PAGER_CREATE)
        TRY(empty_callbacks(&m, request->mode, err));

    const pager_options wanted = {m, mode, request->folder, options->update_memory,
                                  !(options->flags & TENLODE_OPEN_NO_SYNC)};
    TRY(pager_open(&wanted, &request->pager, err));
    if (mode == PAGER_UPDATE)
        TRY(superblock_trim(request->pager, false, err));
    options->size = pager_size(request->pager);
    return TENLODE_OK;
}

/* The stores of the other formats work on a descriptor. */
static tenlode_status prepare_other_format(store_request *request, const medium *m,
                                           tenlode_error *err)
{
    const char *label = format_label(request->options.format);
    if (request->mode == TENLODE_UPDATE)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "not an HDF5 file: %s files can be written anew, but not updated", label);
    if (m->io)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "callbacks serve only HDF5 files, not %s",
                         label);
    TRY(medium_size(m, &request->options.size, err));
    if (!m->image)
        return TENLODE_OK;
    request->fd = io_set_apart(memfd_create("tenlode", MFD_CLOEXEC));
    if (request->fd < 0)
        return error_system(err, errno, "cannot hold the image");
    return io_write(request->fd, 0, m->image, (size_t)m->size, err);
}

tenlode_status file_acquire(tenlode_file *file, tenlode_error *err)
{
    store_request *request = &file->request;
    tenlode_open_options *options = &request->options;
    const bool is_new = mode_makes_new(request->mode);
    const bool has_name = !options->image && !options->io;

    if (has_name && is_new)
        TRY(check_new_name(request->name, err));
    if (!options->format && has_name && is_new)
        options->format = tenlode_format_for_name(request->name);
    else if (!options->format && has_name && !file_opens_as_regular(request))
        options->format = detect_adios2(request->name);
    if (!options->format && (is_new || options->flags & TENLODE_OPEN_MPI))
        options->format = TENLODE_FORMAT_HDF5;
    if (format_is_adios2(options->format) || options->flags & TENLODE_OPEN_MPI)
        return has_name ? TENLODE_OK
                        : error_set(err, TENLODE_ERR_UNSUPPORTED,
                                    "ADIOS2 and MPI take neither an image nor callbacks");

    if (has_name)
        TRY(is_new ? open_new(file, err) : open_existing(request, err));
    const medium m = {request->fd, options->image, options->io, options->offset, file->given_size};
    if (!options->format)
        TRY(detect_content(&m, &options->format, err));
    return options->format == TENLODE_FORMAT_HDF5 ? open_pager(file, m, err)
                                                  : prepare_other_format(request, &m, err);
}

tenlode_status file_release(tenlode_file *file, tenlode_error *err)
{
    const int fd = file->request.fd;
    pager_close(file->request.pager);
    file->request.pager = NULL;
    file->request.fd = -1;
    if (file->is_new)
        return staged_close(&file->staged, err);
    if (file->mode != TENLODE_READ)
        return io_unlock_and_close(fd, err);
    io_close(fd, NULL);
    return TENLODE_OK;
}

tenlode_status file_explain_rival(const tenlode_file *file, tenlode_status status,
                                  tenlode_error *err)
{
    if (status == TENLODE_ERR_EXISTS && file->would_update && access(file->request.name, F_OK) == 0)
        return error_set(err, TENLODE_ERR_BUSY, "busy: another writer has just made the file");
    return status;
}

static tenlode_status recover(int fd, bool *rolled_back, tenlode_error *err)
{
    const pager_options wanted = {.medium.fd = fd, .mode = PAGER_UPDATE, .sync = true};
    pager *p = NULL;

    TRY(pager_open(&wanted, &p, err));
    *rolled_back = pager_has_rolled_back(p);
    tenlode_status status = superblock_trim(p, true, err);
    if (status == TENLODE_OK)
        status = pager_commit(p, err);
    pager_close(p);
    return status;
}

tenlode_status tenlode_recover(const char *name, int32_t *rolled_back, tenlode_error *err)
{
    tenlode_error own;
    if (!name)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_recover: `name` is NULL");

    int fd = -1;
    bool was_interrupted = false;
    tenlode_status status = io_open(name, O_RDWR, &fd, NULL, &own);
    if (status == TENLODE_OK)
        status = lock_for_writing(name, fd, &own);
    if (status == TENLODE_OK)
        status = recover(fd, &was_interrupted, &own);
    status = io_close_after(fd, status, &own);
    if (rolled_back)
        *rolled_back = was_interrupted;
    return error_deliver(err, error_place(&own, status, name, NULL), &own);
}
