/* Writes and syncs one large tensor with libhdf5, and prints the seconds that took. */
#include <fcntl.h>
#include <hdf5.h>
#include <unistd.h>

#include "peers/write_job.h"

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    float *values = job_values(argv[1]);
    const unsigned level = (unsigned)atoi(argv[3]);

    const double start = job_clock();
    const hid_t file = H5Fcreate(argv[2], H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t space = H5Screate_simple(2, (hsize_t[]){JOB_ROWS, JOB_COLUMNS}, NULL);
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    if (level) {
        H5Pset_chunk(creation, 2, (hsize_t[]){JOB_CHUNK_ROWS, JOB_COLUMNS});
        H5Pset_shuffle(creation);
        H5Pset_deflate(creation, level);
    }
    const hid_t tensor =
        H5Dcreate2(file, "x", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    const int failed =
        H5Dwrite(tensor, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0 ||
        H5Dclose(tensor) < 0 || H5Fclose(file) < 0 || fdatasync(open(argv[2], O_RDWR)) != 0;
    printf("%f\n", job_clock() - start);
    free(values);
    return failed;
}
