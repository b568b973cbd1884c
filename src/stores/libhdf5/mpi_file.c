#include "stores/libhdf5/mpi_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/io.h"

tenlode_status h5_mpi_refuse_strings(tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_UNSUPPORTED,
                     "parallel HDF5 cannot write variable-length strings by parts, nor "
                     "sequences or references: give strings a padding and a string_size");
}

tenlode_status h5_mpi_fix_strings(h5_store *s, store_value *value, const void **elements,
                                  tenlode_error *err)
{
    const uint8_t *handles = *elements;
    if (value->type->type_class != TENLODE_CLASS_STRING || value->type_path ||
        value->has_max_shape || (!handles && value->count))
        return h5_mpi_refuse_strings(err);
    const uint64_t count = value->count;
    uint64_t longest = 1;
    tenlode_text text;
    for (uint64_t i = 0; i < count; i++) {
        memcpy(&text, handles + i * sizeof text, sizeof text);
        longest = max_u64(longest, text.size);
    }
    if (longest > TENLODE_MAX_STRING || count > TENLODE_MAX_TEXTS / longest)
        return error_set(err, TENLODE_ERR_LIMIT, "the strings are too large once padded");

    tenlode_type *type = arena_alloc(&s->scratch, sizeof *type);
    uint8_t *padded = arena_alloc(&s->scratch, count * longest);
    if (!type || !padded)
        return error_memory(err);
    for (uint64_t i = 0; i < count; i++) {
        memcpy(&text, handles + i * sizeof text, sizeof text);
        if (text.size)
            memcpy(padded + i * longest, text.bytes, (size_t)text.size);
    }
    *type = type_of_string(TENLODE_NULL_PADDED, value->type->charset, (uint32_t)longest);
    value->type = type;
    *elements = padded;
    return TENLODE_OK;
}

static tenlode_status rename_new_file(const h5_store *s, tenlode_error *err)
{
    const store_request *request = s->request;
    const bool replaces = request->mode == TENLODE_REPLACE;
    /* Unlike rename(), link() refuses a name that has been taken meanwhile. */
    if ((replaces ? rename : link)(s->files.main_name, request->name) != 0)
        return error_system(err, errno, "cannot give the new file its name");
    if (!replaces)
        (void)unlink(s->files.main_name);
    if (request->options.flags & TENLODE_OPEN_NO_SYNC)
        return TENLODE_OK;
    const int folder = open(request->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return error_system(err, errno, "cannot sync the folder");
    const tenlode_status status = io_sync(folder, err);
    close(folder);
    return status;
}

tenlode_status h5_mpi_publish(h5_store *s, tenlode_error *err)
{
    TRY(h5_mpi_agree(s, h5_mpi_is_first(s) ? rename_new_file(s, err) : TENLODE_OK, err));
    s->is_unpublished = false;
    s->files.main_name = s->request->name;
    return TENLODE_OK;
}

static tenlode_status write_start(const char *name, const void *bytes, size_t size,
                                  tenlode_error *err)
{
    int fd;
    uint64_t file_size;
    TRY(io_open(name, O_RDWR, &fd, &file_size, err));
    const tenlode_status status = io_write(fd, 0, bytes, size, err);
    close(fd);
    return status;
}

tenlode_status h5_mpi_write_start(h5_store *s, const void *bytes, size_t size, tenlode_error *err)
{
    return h5_mpi_agree(
        s, h5_mpi_is_first(s) ? write_start(s->files.main_name, bytes, size, err) : TENLODE_OK,
        err);
}

void h5_mpi_abandon(h5_store *s)
{
    if (s->is_unpublished)
        (void)unlink(s->files.main_name); /* on each rank, so that none returns before it is gone */
}

#ifdef HAVE_PARALLEL_HDF5

static MPI_Comm communicator(const h5_store *s)
{
    return MPI_Comm_f2c((MPI_Fint)s->request->options.mpi_comm);
}

bool h5_mpi_is_first(const h5_store *s)
{
    int rank = 0;
    if (s->is_parallel)
        MPI_Comm_rank(communicator(s), &rank);
    return rank == 0;
}

tenlode_status h5_mpi_agree(h5_store *s, tenlode_status status, tenlode_error *err)
{
    if (!s->is_parallel)
        return status;
    int rank;
    int first_failed;
    MPI_Comm_rank(communicator(s), &rank);
    const int mine = status == TENLODE_OK ? INT_MAX : rank;
    MPI_Allreduce(&mine, &first_failed, 1, MPI_INT, MPI_MIN, communicator(s));
    if (first_failed == INT_MAX)
        return TENLODE_OK;
    MPI_Bcast(err, sizeof *err, MPI_BYTE, first_failed, communicator(s));
    return err->status;
}

/* MPI-IO's own errors are hard to read, and it would replace a file that another has open. */
static tenlode_status check_file(const store_request *request, bool is_new, tenlode_error *err)
{
    const bool is_reading = request->mode == TENLODE_READ;
    const bool ignore_writer = is_reading && (request->options.flags & TENLODE_OPEN_IGNORE_WRITER);
    const bool exists = access(request->name, F_OK) == 0;
    if (request->mode == TENLODE_CREATE && exists)
        return error_system(err, EEXIST, "cannot create");
    if (is_new && !exists)
        return TENLODE_OK;

    int fd;
    uint64_t size;
    TRY(io_open(request->name, is_reading ? O_RDONLY : O_RDWR, &fd, &size, err));
    tenlode_status status = ignore_writer ? TENLODE_OK : io_lock(fd, !is_reading, err);
    if (status == TENLODE_OK && !is_new)
        status = driver_check_superblock(fd, size, ignore_writer, err);
    close(fd);
    return status;
}

/* Ranks on other machines cannot share a file that has no name, so it gets a temporary one. */
static tenlode_status name_new_file(h5_store *s, tenlode_error *err)
{
    uint64_t tag = 0;
    const int number = getrandom(&tag, sizeof tag, 0) < 0 ? errno : 0;
    MPI_Bcast(&tag, 1, MPI_UINT64_T, 0, communicator(s));
    if (number || !s->request->folder)
        return error_system(err, number ? number : ENOENT, "cannot create");
    if (!buffer_printf(&s->main_name, "%s/.tenlode-%016" PRIx64, s->request->folder, tag))
        return error_memory(err);
    s->files.main_name = (const char *)s->main_name.bytes;
    s->is_unpublished = true;
    return TENLODE_OK;
}

tenlode_status h5_mpi_prepare(h5_store *s, bool is_new, tenlode_error *err)
{
    s->files.main_name = s->request->name;
    TRY(h5_mpi_agree(s, h5_mpi_is_first(s) ? check_file(s->request, is_new, err) : TENLODE_OK,
                     err));
    if (is_new)
        TRY(h5_mpi_agree(s, name_new_file(s, err), err));
    H5_TRY(H5Pset_fapl_mpio(s->file_access, communicator(s), MPI_INFO_NULL));
    H5_TRY(H5Pset_coll_metadata_write(s->file_access, true));
    H5_TRY(H5Pset_dxpl_mpio(s->transfer, H5FD_MPIO_COLLECTIVE));
    return TENLODE_OK;
}

#else

bool h5_mpi_is_first(const h5_store *s)
{
    (void)s;
    return true;
}

tenlode_status h5_mpi_agree(h5_store *s, tenlode_status status, tenlode_error *err)
{
    (void)s;
    (void)err;
    return status;
}

tenlode_status h5_mpi_prepare(h5_store *s, bool is_new, tenlode_error *err)
{
    (void)s;
    (void)is_new;
    return error_set(err, TENLODE_ERR_UNSUPPORTED, "this build has no parallel HDF5");
}

#endif
