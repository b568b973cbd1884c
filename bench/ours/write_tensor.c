/* Writes one large tensor, and prints the seconds that took. An existing file is updated. */
#include "peers/write_job.h"
#include "tenlode/tenlode.h"

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    float *values = job_values(argv[1]);
    const uint32_t level = (uint32_t)atoi(argv[3]);
    const uint64_t shape[] = {JOB_ROWS, JOB_COLUMNS};
    const uint64_t chunk[] = {JOB_CHUNK_ROWS, JOB_COLUMNS};

    const double start = job_clock();
    tenlode_file *file;
    tenlode_error err;
    const int failed =
        tenlode_open(argv[2], TENLODE_UPDATE_OR_CREATE, NULL, &file, &err) ||
        tenlode_write(tenlode_root(file), "x", &(tenlode_tensor){TENLODE_F32, 2, shape, values},
                      &TENLODE_WRITE_OPTIONS(.deflate = level, .chunk = level ? chunk : NULL),
                      &err) ||
        tenlode_close(file, &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    printf("%f\n", job_clock() - start);
    free(values);
    return failed;
}
