/* libhdf5_calib read FILE | write FILE RECORDS: the jobs of ours_calib, as fast as libhdf5 goes. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <hdf5.h>

#include "calib_job.h"

static hid_t check(hid_t result)
{
    if (result < 0)
        exit(1);
    return result;
}

static hsize_t link_count(hid_t group)
{
    H5G_info_t info;
    check(H5Gget_info(group, &info));
    return info.nlinks;
}

static double read_input(hid_t record, const char *name)
{
    float values[CALIB_COUNT];
    const hid_t input = check(H5Dopen2(record, name, H5P_DEFAULT));
    const hid_t space = check(H5Dget_space(input));
    const hid_t type = check(H5Dget_type(input));

    if (H5Tget_class(type) != H5T_FLOAT || H5Sget_simple_extent_npoints(space) != CALIB_COUNT)
        exit(1);
    check(H5Dread(input, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    H5Tclose(type);
    H5Sclose(space);
    H5Dclose(input);
    return calib_digest(values, CALIB_COUNT);
}

static void read_set(const char *path)
{
    const hid_t file = check(H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
    const hid_t values = check(H5Gopen2(file, "value", H5P_DEFAULT));
    char name[24];
    double sum = 0;

    for (unsigned long long r = 0, records = link_count(values); r < records; r++) {
        snprintf(name, sizeof name, "%llu", r);
        const hid_t record = check(H5Gopen2(values, name, H5P_DEFAULT));
        for (unsigned long long i = 0, inputs = link_count(record); i < inputs; i++) {
            snprintf(name, sizeof name, "%llu", i);
            sum += read_input(record, name);
        }
        H5Gclose(record);
    }
    H5Gclose(values);
    H5Fclose(file);
    printf("%.0f\n", sum);
}

/* Of the formats and layouts tried, small groups in their headers and compact data are fastest. */
static void write_set(const char *path, unsigned long long records)
{
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    const hid_t grouping = H5Pcreate(H5P_GROUP_CREATE);
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    const hid_t space = H5Screate_simple(CALIB_RANK, (hsize_t[]){CALIB_SHAPE}, NULL);
    float elements[CALIB_COUNT];
    char name[24];

    check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    check(H5Pset_obj_track_times(grouping, 0));
    check(H5Pset_obj_track_times(creation, 0));
    check(H5Pset_layout(creation, H5D_COMPACT));
    const hid_t file = check(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    const hid_t values = check(H5Gcreate2(file, "value", H5P_DEFAULT, grouping, H5P_DEFAULT));
    for (unsigned long long r = 0; r < records; r++) {
        snprintf(name, sizeof name, "%llu", r);
        const hid_t record = check(H5Gcreate2(values, name, H5P_DEFAULT, grouping, H5P_DEFAULT));
        const hid_t input = check(
            H5Dcreate2(record, "0", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, creation, H5P_DEFAULT));
        calib_fill(elements, r);
        check(H5Dwrite(input, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, elements));
        H5Dclose(input);
        H5Gclose(record);
    }
    H5Gclose(values);
    check(H5Fclose(file));
    check(fdatasync(open(path, O_RDONLY)));
}

int main(int argc, char **argv)
{
    if (argc == 4 && strcmp(argv[1], "write") == 0)
        write_set(argv[2], strtoull(argv[3], NULL, 10));
    else if (argc == 3)
        read_set(argv[2]);
    else
        return 2;
    return 0;
}
