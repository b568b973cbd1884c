/*
 * libhdf5_read FILE tensor|paths|attribute ARGUMENT: the jobs of ours_read.
 * libhdf5_read FILE check: reads every tensor, and prints how many there are.
 *
 * Each job has the settings that made it fastest, and checks nothing that it can take for granted.
 */
#include <hdf5.h>

#include "peers/read_jobs.h"

#if H5_VERSION_GE(1, 12, 0)
#define open_linked(group, link) H5Oopen_by_token(group, (link)->u.token)
#else
#define open_linked(group, link) H5Oopen_by_addr(group, (link)->u.address)
#endif

/* A large tensor goes through this in pieces, which are whole chunks and stay in the CPU cache. */
enum { PIECE_FLOATS = 1 << 18 };
static float piece[PIECE_FLOATS];

static herr_t read_in_pieces(hid_t set, hid_t space)
{
    hsize_t shape[2], start[2] = {0};
    H5Sget_simple_extent_dims(space, shape, NULL);
    const hsize_t extent[2] = {PIECE_FLOATS / shape[1], shape[1]};
    const hid_t memory = H5Screate_simple(2, extent, NULL);
    herr_t status = 0;

    for (; status >= 0 && start[0] < shape[0]; start[0] += extent[0]) {
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, extent, NULL);
        status = H5Dread(set, H5T_NATIVE_FLOAT, memory, space, H5P_DEFAULT, piece);
    }
    H5Sclose(memory);
    return status;
}

static herr_t check_link(hid_t group, const char *name, const H5L_info_t *link, void *tensors)
{
    const hid_t object = open_linked(group, link);
    herr_t status = 0;

    (void)name;
    if (H5Iget_type(object) == H5I_GROUP) {
        status = H5Literate(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, check_link, tensors);
    } else {
        const hid_t space = H5Dget_space(object);
        status = H5Sget_simple_extent_npoints(space) > PIECE_FLOATS
                     ? read_in_pieces(object, space)
                     : H5Dread(object, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, piece);
        H5Sclose(space);
        ++*(long *)tensors;
    }
    H5Oclose(object);
    return status;
}

static herr_t check(hid_t file)
{
    long tensors = 0;
    const herr_t status =
        H5Literate(file, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, check_link, &tensors);
    printf("%ld\n", tensors);
    return status;
}

static herr_t read_tensor(hid_t file, const char *path)
{
    const hid_t set = H5Dopen2(file, path, H5P_DEFAULT);
    const hssize_t count = H5Sget_simple_extent_npoints(H5Dget_space(set));
    if (count <= 0)
        return -1;
    float *floats = warm_floats((uint64_t)count);
    const double start = seconds_now();
    const herr_t status = H5Dread(set, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, floats);
    printf("%.9g %.9f\n", floats[count - 1], seconds_now() - start);
    free(floats);
    return status;
}

static herr_t read_paths(hid_t file, const char *name)
{
    static char conversion[256];
    const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    FILE *list = fopen(name, "r");
    herr_t status = H5Pset_buffer(transfer, sizeof conversion, conversion, NULL);
    float pair[2] = {0};
    double sum = 0;

    for (const char *path; status >= 0 && (path = next_path(list)); sum += pair[1]) {
        const hid_t set = H5Dopen2(file, path, H5P_DEFAULT);
        status = H5Dread(set, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, transfer, pair);
        H5Dclose(set);
    }
    printf("%.9g\n", sum);
    return status;
}

static herr_t read_attribute(hid_t file, const char *name)
{
    const hid_t attribute = H5Aopen(file, name, H5P_DEFAULT);
    char *text = NULL;
    const herr_t status = H5Aread(attribute, H5Aget_type(attribute), &text);
    if (status >= 0)
        puts(text);
    return status;
}

static hid_t open_with_cache(const char *name, size_t size)
{
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};

    H5Pget_mdc_config(access, &cache);
    cache.set_initial_size = 1;
    cache.initial_size = cache.min_size = cache.max_size = size;
    cache.incr_mode = H5C_incr__off;
    cache.decr_mode = H5C_decr__off;
    H5Pset_mdc_config(access, &cache);
    H5Pset_sieve_buf_size(access, 0);
    H5Pset_cache(access, 0, 0, 0, 0);
    return H5Fopen(name, H5F_ACC_RDONLY, access);
}

int main(int argc, char **argv)
{
    H5dont_atexit();
    if (argc == 3)
        return check(open_with_cache(argv[1], 512 << 10)) < 0;
    if (argc != 4)
        return 2;
    if (strcmp(argv[2], "paths") == 0)
        return read_paths(open_with_cache(argv[1], 4 << 20), argv[3]) < 0;
    const hid_t file = H5Fopen(argv[1], H5F_ACC_RDONLY, H5P_DEFAULT);
    return (strcmp(argv[2], "tensor") == 0 ? read_tensor : read_attribute)(file, argv[3]) < 0;
}
