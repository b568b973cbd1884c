/* See types_job.h. */
#include <hdf5.h>

#include "peers/types_job.h"

/* Items go end to end into one block, which is much faster than a malloc() for each sequence. */
static void *take(size_t size, void *next)
{
    char *start = *(char **)next;
    *(char **)next = start + size;
    return start;
}

static int read_records(hid_t tensor, size_t count, double start)
{
    const hid_t held = H5Tget_native_type(H5Dget_type(tensor), H5T_DIR_ASCEND);
    void *records = calloc(count, H5Tget_size(held));

    if (H5Dread(tensor, held, H5S_ALL, H5S_ALL, H5P_DEFAULT, records) < 0)
        return 1;
    const double seconds = job_clock() - start;
    return job_report(job_sum(0, records, count * H5Tget_size(held)), seconds);
}

static int read_sequences(hid_t tensor, size_t count, size_t file_size, double start)
{
    const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    hvl_t *all = malloc(count * sizeof *all);
    char *next = malloc(file_size);

    H5Pset_vlen_mem_manager(transfer, take, (void *)&next, NULL, NULL);
    if (H5Dread(tensor, H5Tvlen_create(H5T_NATIVE_INT32), H5S_ALL, H5S_ALL, transfer, all) < 0)
        return 1;
    const double seconds = job_clock() - start;
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum = job_sum(sum + all[i].len, all[i].p, all[i].len * sizeof(int32_t));
    return job_report(sum, seconds);
}

int main(int argc, char **argv)
{
    hsize_t file_size = 0;

    if (argc != 3 || H5open() < 0)
        return 2;
    const double start = job_clock();
    const hid_t file = H5Fopen(argv[2], H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t tensor = H5Dopen2(file, "x", H5P_DEFAULT);
    const hssize_t count = H5Sget_simple_extent_npoints(H5Dget_space(tensor));
    if (count < 0 || H5Fget_filesize(file, &file_size) < 0)
        return 1;
    return strcmp(argv[1], "records") == 0
               ? read_records(tensor, (size_t)count, start)
               : read_sequences(tensor, (size_t)count, file_size, start);
}
