#include "stores/libhdf5/mpi_write.h"

#include "base/checked.h"
#include "base/map.h"
#include "stores/libhdf5/mpi_file.h"

#ifdef HAVE_PARALLEL_HDF5

/* Each write searches them. */
#define MOST_BLANKS 1024

#define ZEROS_AT_ONCE ((uint64_t)1 << 20)
#define BYTES_AT_ONCE ((uint64_t)1 << 30)

/* More ranks leave it to MPI-IO, and so to a site's own hints, whether to gather their slices. */
#define MOST_INDEPENDENT_RANKS 32

typedef struct blank {
    uint64_t offset;
    uint64_t size;
} blank;

static size_t blank_count(const h5_store *s)
{
    return s->blanks.size / sizeof(blank);
}

static blank *blank_at(const h5_store *s, size_t index)
{
    return (blank *)(void *)s->blanks.bytes + index;
}

static blank *find_blank(const h5_store *s, haddr_t offset)
{
    for (size_t i = blank_count(s); i-- > 0;)
        if (blank_at(s, i)->offset == offset)
            return blank_at(s, i);
    return NULL;
}

/* Writes elements past libhdf5, which caches none of a parallel file's. */
static tenlode_status write_bytes(h5_store *s, uint64_t offset, const uint8_t *bytes, uint64_t size,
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

static tenlode_status write_zeros(h5_store *s, uint64_t offset, uint64_t size, tenlode_error *err)
{
    const uint64_t room = min_u64(size, ZEROS_AT_ONCE);
    uint8_t *zeros = buffer_reuse(&s->zeros, room);
    if (!zeros)
        return error_memory(err);
    memset(zeros, 0, room);
    for (uint64_t done = 0; done < size; done += room)
        TRY(write_bytes(s, offset + done, zeros, min_u64(room, size - done), err));
    return TENLODE_OK;
}

/* The ranks take turns at the blanks' pieces, and wait for each other. */
static tenlode_status zero_together(h5_store *s, const blank *blanks, size_t count,
                                    tenlode_error *err)
{
    tenlode_status status = TENLODE_OK;
    uint64_t turn = 0;
    for (const blank *b = blanks; b < blanks + count; b++)
        for (uint64_t at = 0; status == TENLODE_OK && at < b->size; at += ZEROS_AT_ONCE)
            if (turn++ % (uint64_t)s->ranks == (uint64_t)s->rank)
                status = write_zeros(s, b->offset + at, min_u64(b->size - at, ZEROS_AT_ONCE), err);
    status = h5_mpi_agree(s, status, err);
    s->is_changing |= status != TENLODE_OK;
    return status;
}

tenlode_status h5_mpi_zero_blanks(h5_store *s, tenlode_error *err)
{
    const size_t count = blank_count(s);
    s->blanks.size = 0;
    return count ? zero_together(s, blank_at(s, 0), count, err) : TENLODE_OK;
}

tenlode_status h5_mpi_note_blank(h5_store *s, hid_t tensor, uint64_t size, tenlode_error *err)
{
    if (blank_count(s) == MOST_BLANKS)
        TRY(h5_mpi_zero_blanks(s, err));
    /* With MPI, libhdf5 gives a tensor its space at once. */
    const blank added = {H5Dget_offset(tensor), size};
    if (added.offset == HADDR_UNDEF)
        return h5_failure(s, err);
    return buffer_append(&s->blanks, &added, sizeof added) ? TENLODE_OK : error_memory(err);
}

/* It stays a blank, so that all ranks keep the same list. No write begins until this rank joins. */
tenlode_status h5_mpi_begin_read(h5_store *s, hid_t tensor, tenlode_error *err)
{
    const blank *b = s->blanks.size ? find_blank(s, H5Dget_offset(tensor)) : NULL;
    return b ? write_zeros(s, b->offset, b->size, err) : TENLODE_OK;
}

static bool is_one_run(const store_value *value, const tenlode_range *slice)
{
    bool spans_axes = false;
    for (uint32_t axis = 0; axis < value->rank; axis++) {
        if (spans_axes ? slice[axis].count != value->shape[axis]
                       : slice[axis].count > 1 && slice[axis].step > 1)
            return false;
        spans_axes |= slice[axis].count > 1;
    }
    return true;
}

/*
 * Gives each element a random weight, and sums those of a slice, or of all. So slices add up to the
 * whole only if they cover it, where mere counts also would for slices that overlap.
 */
static uint64_t weigh(const store_value *value, const tenlode_range *slice)
{
    uint64_t weight = 1;
    for (uint32_t axis = 0; axis < value->rank; axis++) {
        const tenlode_range side = slice ? slice[axis] : (tenlode_range){0, value->shape[axis], 1};
        const uint64_t end = side.start + side.count;
        if (side.count > 1 && side.step > 1)
            return 0;
        weight *= hash_bytes(&end, sizeof end, axis) - hash_bytes(&side.start, sizeof end, axis);
    }
    return weight;
}

tenlode_status h5_mpi_write_runs(h5_store *s, hid_t tensor, const store_value *value,
                                 const tenlode_range *slice, uint64_t count, const void *elements,
                                 bool *is_done, tenlode_error *err)
{
    *is_done = false;
    if (value->layout != TENLODE_LAYOUT_CONTIGUOUS)
        return TENLODE_OK;
    enum { ELEMENTS, WEIGHT, SCATTERED, FACTS };
    const uint64_t own[FACTS] = {count, count ? weigh(value, slice) : 0,
                                 count && !is_one_run(value, slice)};
    uint64_t sums[FACTS];
    MPI_Allreduce(own, sums, FACTS, MPI_UINT64_T, MPI_SUM, h5_mpi_communicator(s));

    const haddr_t offset = H5Dget_offset(tensor);
    blank *found = find_blank(s, offset);
    if (found) {
        const blank b = *found;
        *found = *blank_at(s, blank_count(s) - 1);
        s->blanks.size -= sizeof b;
        if (sums[ELEMENTS] != value->count || sums[WEIGHT] != weigh(value, NULL))
            TRY(zero_together(s, &b, 1, err));
    }
    /* Where each slice is one run of bytes, there is nothing to gain by exchanging them. */
    *is_done = !sums[SCATTERED] && s->ranks <= MOST_INDEPENDENT_RANKS && offset != HADDR_UNDEF;
    if (!*is_done || !count)
        return TENLODE_OK;
    uint64_t first = 0;
    for (uint32_t axis = 0; axis < value->rank; axis++)
        first = first * value->shape[axis] + slice[axis].start;
    const uint64_t size = value->type->size;
    return write_bytes(s, offset + first * size, elements, count * size, err);
}

#else

tenlode_status h5_mpi_note_blank(h5_store *s, hid_t tensor, uint64_t size, tenlode_error *err)
{
    (void)s, (void)tensor, (void)size, (void)err;
    return TENLODE_OK;
}

tenlode_status h5_mpi_write_runs(h5_store *s, hid_t tensor, const store_value *value,
                                 const tenlode_range *slice, uint64_t count, const void *elements,
                                 bool *is_done, tenlode_error *err)
{
    (void)s, (void)tensor, (void)value, (void)slice, (void)count, (void)elements, (void)err;
    *is_done = false;
    return TENLODE_OK;
}

tenlode_status h5_mpi_begin_read(h5_store *s, hid_t tensor, tenlode_error *err)
{
    (void)s, (void)tensor, (void)err;
    return TENLODE_OK;
}

tenlode_status h5_mpi_zero_blanks(h5_store *s, tenlode_error *err)
{
    (void)s, (void)err;
    return TENLODE_OK;
}

#endif
