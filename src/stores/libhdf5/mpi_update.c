#include "stores/libhdf5/mpi_update.h"

#include "base/checked.h"
#include "stores/libhdf5/mpi_file.h"
#include "stores/libhdf5/mpi_pending.h"
#include "stores/libhdf5/objects.h"
#include "stores/libhdf5/write.h"

/* H5Dget_space_status() would go through all its chunks. */
static bool may_lack_space(hid_t tensor)
{
    haddr_t address = H5Dget_offset(tensor);
    /* libhdf5 adds the size of a user block even to "no address". */
    if (address != HADDR_UNDEF)
        return H5Dget_storage_size(tensor) == 0;
    hid_t all = H5Dget_space(tensor);
    (void)H5Dget_chunk_info(tensor, all, 0, NULL, NULL, &address, NULL);
    (void)h5_close_id(&all);
    return address == HADDR_UNDEF;
}

static tenlode_status look_first(h5_store *s, buffer *paths, hsize_t *size, tenlode_error *err)
{
    H5_TRY(s->file = H5Fopen(s->files.main_name, H5F_ACC_RDONLY, s->file_access));
    H5_TRY(H5Fget_filesize(s->file, size));
    return h5_find_tensors(s, may_lack_space, paths, err);
}

/* Space within `old_size` has been used before, and the tensor must still read as zeros. */
static tenlode_status give_space(h5_store *s, const char *path, uint64_t old_size,
                                 tenlode_error *err)
{
    H5_TEMPORARY(tensor, H5Oopen(s->file, path, s->object_access));
    const haddr_t offset = H5Dget_offset(tensor);
    if (offset == HADDR_UNDEF || offset >= old_size)
        return TENLODE_OK;
    H5_TEMPORARY(creation, H5Dget_create_plist(tensor));
    const uint64_t size = min_u64(H5Dget_storage_size(tensor), old_size - offset);
    return h5_is_left_unfilled(creation) ? h5_mpi_note_blank(s, tensor, size, err) : TENLODE_OK;
}

static tenlode_status open_with_space(h5_store *s, buffer *paths, tenlode_error *err)
{
    hsize_t size = 0;
    TRY(h5_mpi_agree(s, look_first(s, paths, &size, err), err));
    H5_TRY(h5_close_id(&s->file));
    H5_TRY(s->file = H5Fopen(s->files.main_name, H5F_ACC_RDWR, s->file_access));
    s->has_freed = true;
    const size_t mark = s->temporary_count;
    tenlode_status status = TENLODE_OK;
    for (size_t at = 0; at < paths->size && status == TENLODE_OK;) {
        const char *path = (const char *)paths->bytes + at;
        status = give_space(s, path, size, err);
        h5_release(s, mark);
        at += strlen(path) + 1;
    }
    TRY(h5_mpi_agree(s, status, err));
    return h5_mpi_settle_all(s, err);
}

tenlode_status h5_mpi_open_for_update(h5_store *s, tenlode_error *err)
{
    buffer paths = {0};
    const tenlode_status status = open_with_space(s, &paths, err);
    buffer_free(&paths);
    return status;
}
