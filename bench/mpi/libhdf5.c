/*
 * Parallel libhdf5 at its best: the newest format, collective metadata, no fill, no times, and
 * dataspaces and property lists that are made once.
 */
#include <hdf5.h>

#include "jobs.h"

static hid_t file;
static hid_t creation;
static hid_t transfer;
static hid_t in_file;
static hid_t in_memory;

static hid_t check(hid_t result)
{
    require(result >= 0, "libhdf5 failed");
    return result;
}

void open_output(const job *j)
{
    const hid_t access = check(H5Pcreate(H5P_FILE_ACCESS));
    check(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    check(H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    check(H5Pset_coll_metadata_write(access, true));
    file = check(H5Fcreate(j->name, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    check(H5Pclose(access));

    creation = check(H5Pcreate(H5P_DATASET_CREATE));
    check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    check(H5Pset_obj_track_times(creation, false));
    transfer = check(H5Pcreate(H5P_DATASET_XFER));
    check(H5Pset_dxpl_mpio(transfer,
                           j->is_collective ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT));
    const hsize_t count[] = {j->count[0], j->count[1]};
    in_memory = check(H5Screate_simple(2, count, NULL));
    in_file = check(H5Screate_simple(2, (hsize_t[]){j->shape[0], j->shape[1]}, NULL));
    check(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, (hsize_t[]){j->start[0], j->start[1]}, NULL,
                              count, NULL));
}

void write_step(const job *j, const char *group, const double *values)
{
    const hid_t at = check(H5Gcreate2(file, group, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    for (size_t i = 0; i < j->arrays; i++, values += j->count[0] * j->count[1]) {
        const hid_t array = check(H5Dcreate2(at, array_names[i], H5T_NATIVE_DOUBLE, in_file,
                                             H5P_DEFAULT, creation, H5P_DEFAULT));
        check(H5Dwrite(array, H5T_NATIVE_DOUBLE, in_memory, in_file, transfer, values));
        check(H5Dclose(array));
    }
    check(H5Gclose(at));
    if (j->syncs)
        check(H5Fflush(file, H5F_SCOPE_LOCAL)); /* which calls MPI_File_sync() */
}

void close_output(const job *j)
{
    (void)j;
    check(H5Sclose(in_file) | H5Sclose(in_memory) | H5Pclose(transfer) | H5Pclose(creation));
    check(H5Fclose(file));
}
