#include "stores/libhdf5/mpi_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "base/checked.h"
#include "base/io.h"
#include "base/map.h"

tenlode_status h5_mpi_refuse_strings(tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_UNSUPPORTED,
                     "parallel HDF5 cannot write variable-length strings by parts, nor "
                     "sequences or references: give strings a padding and a string_size");
}

tenlode_status h5_mpi_refuse_difference(tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_ARGUMENT,
                     "the ranks give different names, types, shapes or lengths of strings: "
                     "only a slice may be a rank's own");
}

/* At least 1. */
static uint64_t longest_string(const uint8_t *handles, uint64_t count)
{
    uint64_t longest = 1;
    for (tenlode_text text; count--; handles += sizeof text) {
        memcpy(&text, handles, sizeof text);
        longest = max_u64(longest, text.size);
    }
    return longest;
}

tenlode_status h5_mpi_fix_strings(h5_store *s, store_value *value, const void **elements,
                                  tenlode_error *err)
{
    const uint8_t *handles = *elements;
    if (value->type->type_class != TENLODE_CLASS_STRING || value->type_path ||
        value->has_max_shape || (!handles && value->count))
        return h5_mpi_refuse_strings(err);
    const uint64_t count = value->count;
    const uint64_t longest = longest_string(handles, count);
    tenlode_text text;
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

void h5_mpi_note(h5_store *s, const void *argument, size_t size)
{
    if (s->is_parallel)
        s->arguments = hash_bytes(argument, size, s->arguments);
}

void h5_mpi_note_value(h5_store *s, const store_value *value, const void *elements)
{
    if (!s->is_parallel)
        return;
    const tenlode_type *type = value->type;
    const bool is_padded =
        elements && type->type_class == TENLODE_CLASS_STRING && type_has_handles(type);
    const uint64_t form[] = {type->dtype, elements != NULL,
                             is_padded ? longest_string(elements, value->count) : type->size};
    h5_mpi_note(s, form, sizeof form);
    h5_mpi_note(s, value->shape, value->rank * sizeof *value->shape);
}

bool h5_mpi_is_first(const h5_store *s)
{
    return s->rank == 0;
}

tenlode_status h5_mpi_publish(h5_store *s, tenlode_error *err)
{
    tenlode_status status = TENLODE_OK;
    if (h5_mpi_is_first(s)) {
        const bool syncs = !(s->request->options.flags & TENLODE_OPEN_NO_SYNC);
        status = staged_publish(&s->staged, syncs, err);
        if (status == TENLODE_OK)
            status = staged_close(&s->staged, err);
    }
    TRY(h5_mpi_agree(s, status, err));
    s->is_unpublished = false;
    s->files.main_name = s->request->name;
    return TENLODE_OK;
}

tenlode_status h5_mpi_write_start(h5_store *s, const void *bytes, size_t size, tenlode_error *err)
{
    return h5_mpi_agree(
        s, h5_mpi_is_first(s) ? io_write(s->staged.fd, 0, bytes, size, err) : TENLODE_OK, err);
}

#ifdef HAVE_PARALLEL_HDF5

#define BYTES_AT_ONCE ((uint64_t)1 << 30)

static MPI_Comm communicator(const h5_store *s)
{
    return MPI_Comm_f2c((MPI_Fint)s->communicator);
}

tenlode_status h5_mpi_agree(h5_store *s, tenlode_status status, tenlode_error *err)
{
    if (!s->is_parallel)
        return status;
    const int64_t arguments = (int64_t)(s->arguments >> 1);
    const int64_t own[] = {status == TENLODE_OK ? INT_MAX : s->rank, arguments, -arguments};
    int64_t least[COUNT_OF(own)];
    s->arguments = 0;
    MPI_Allreduce(own, least, COUNT_OF(own), MPI_INT64_T, MPI_MIN, communicator(s));
    if (least[0] != INT_MAX) {
        MPI_Bcast(err, sizeof *err, MPI_BYTE, (int)least[0], communicator(s));
        return err->status;
    }
    if (least[1] != -least[2])
        return h5_mpi_refuse_difference(err);
    return TENLODE_OK;
}

tenlode_status h5_mpi_share(h5_store *s, const void **elements, size_t size, tenlode_error *err)
{
    uint8_t *shared = arena_copy(&s->scratch, *elements, size);
    TRY(h5_mpi_agree(s, shared ? TENLODE_OK : error_memory(err), err));
    for (size_t at = 0; at < size; at += INT_MAX)
        MPI_Bcast(shared + at, (int)min_u64(size - at, INT_MAX), MPI_BYTE, 0, communicator(s));
    *elements = shared;
    return TENLODE_OK;
}

void h5_mpi_combine(const h5_store *s, h5_combination how, uint64_t *words, size_t count)
{
    const MPI_Op operations[] = {
        [H5_SUM] = MPI_SUM, [H5_LARGEST] = MPI_MAX, [H5_ANY_BIT] = MPI_BOR};
    MPI_Allreduce(MPI_IN_PLACE, words, (int)count, MPI_UINT64_T, operations[how], communicator(s));
}

tenlode_status h5_mpi_write_bytes(h5_store *s, uint64_t offset, const uint8_t *bytes, uint64_t size,
                                  tenlode_error *err)
{
    void *handle;
    H5_TRY(H5Fget_vfd_handle(s->file, H5P_DEFAULT, &handle));
    for (uint64_t done = 0; done < size; done += BYTES_AT_ONCE) {
        const int wanted = (int)min_u64(size - done, BYTES_AT_ONCE);
        int written = 0;
        MPI_Status outcome;
        const int code =
            MPI_File_write_at(*(MPI_File *)handle, (MPI_Offset)offset + (MPI_Offset)done,
                              bytes + done, wanted, MPI_BYTE, &outcome);
        if (code == MPI_SUCCESS && MPI_Get_count(&outcome, MPI_BYTE, &written) == MPI_SUCCESS &&
            written == wanted)
            continue;
        char cause[MPI_MAX_ERROR_STRING] = "it wrote too little";
        if (code != MPI_SUCCESS)
            MPI_Error_string(code, cause, &written);
        return error_set(err, TENLODE_ERR_IO, "MPI-IO cannot write: %s", cause);
    }
    return TENLODE_OK;
}

/* MPI-IO's own errors are hard to read, and it would write a file that another has open. */
static tenlode_status check_file(const store_request *request, tenlode_error *err)
{
    const bool is_reading = request->mode == TENLODE_READ;
    const bool ignore_writer = is_reading && (request->options.flags & TENLODE_OPEN_IGNORE_WRITER);
    int fd;
    uint64_t size;
    TRY(io_open(request->name, is_reading ? O_RDONLY : O_RDWR, &fd, &size, err));
    tenlode_status status = ignore_writer ? TENLODE_OK : io_lock(fd, !is_reading, err);
    if (status == TENLODE_OK)
        status = driver_check_superblock(fd, size, ignore_writer, err);
    (void)io_unlock_and_close(fd, NULL);
    return status;
}

static tenlode_status stage(h5_store *s, char path[PATH_MAX], tenlode_error *err)
{
    const store_request *request = s->request;
    TRY(staged_open_shared(&s->staged, request->name, request->mode == TENLODE_REPLACE, err));
    s->staged.options = &request->options;
    if (snprintf(path, PATH_MAX, "%s", s->staged.path) >= PATH_MAX)
        return error_system(err, ENAMETOOLONG, "cannot create");
    return TENLODE_OK;
}

/* Rank 0 makes the file under a temporary name, and tells the others. */
static tenlode_status share_new_file(h5_store *s, tenlode_error *err)
{
    char path[PATH_MAX] = "";
    TRY(h5_mpi_agree(s, h5_mpi_is_first(s) ? stage(s, path, err) : TENLODE_OK, err));
    s->is_unpublished = true;
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, communicator(s));
    const bool is_kept = buffer_append_text(&s->main_name, path, strlen(path));
    s->files.main_name = (const char *)s->main_name.bytes;
    return h5_mpi_agree(s, is_kept ? TENLODE_OK : error_memory(err), err);
}

/*
 * In a call that changes the file, libhdf5 has rank 0 broadcast the metadata that is not cached.
 * That fails once a rank has read something alone. The value that forbids it has no public setter.
 */
static tenlode_status forbid_metadata_broadcasts(h5_store *s, tenlode_error *err)
{
    static const char property[] = "collective_metadata_read";
    int never = -1;
    size_t size = 0;
    H5_TRY(H5Pget_size(s->file_access, property, &size));
    if (size != sizeof never)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "this libhdf5 has an unknown %s", property);
    H5_TRY(H5Pset(s->file_access, property, &never));
    return TENLODE_OK;
}

tenlode_status h5_mpi_prepare(h5_store *s, bool is_new, tenlode_error *err)
{
    s->files.main_name = s->request->name;
    if (is_new)
        TRY(share_new_file(s, err));
    else
        TRY(h5_mpi_agree(s, h5_mpi_is_first(s) ? check_file(s->request, err) : TENLODE_OK, err));
    H5_TRY(H5Pset_fapl_mpio(s->file_access, communicator(s), MPI_INFO_NULL));
    TRY(forbid_metadata_broadcasts(s, err));
    H5_TRY(H5Pset_coll_metadata_write(s->file_access, true));
    H5_TRY(H5Pset_dxpl_mpio(s->transfer, H5FD_MPIO_COLLECTIVE));
    return TENLODE_OK;
}

#else

static tenlode_status refuse(tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_UNSUPPORTED, "this build has no parallel HDF5");
}

tenlode_status h5_mpi_agree(h5_store *s, tenlode_status status, tenlode_error *err)
{
    (void)s;
    (void)err;
    return status;
}

tenlode_status h5_mpi_share(h5_store *s, const void **elements, size_t size, tenlode_error *err)
{
    (void)s, (void)elements, (void)size, (void)err;
    return TENLODE_OK;
}

void h5_mpi_combine(const h5_store *s, h5_combination how, uint64_t *words, size_t count)
{
    (void)s, (void)how, (void)words, (void)count;
}

tenlode_status h5_mpi_write_bytes(h5_store *s, uint64_t offset, const uint8_t *bytes, uint64_t size,
                                  tenlode_error *err)
{
    (void)s, (void)offset, (void)bytes, (void)size;
    return refuse(err);
}

tenlode_status h5_mpi_prepare(h5_store *s, bool is_new, tenlode_error *err)
{
    (void)s, (void)is_new;
    return refuse(err);
}

#endif
