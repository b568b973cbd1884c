/*
 * libhdf5_minmax_ranges FILE: the ranges of a min-max file by percentiles 1 and 99, in one pass.
 *
 * It is as fast as we could make libhdf5: links come in stored order, objects are opened by token
 * rather than by name, and nothing about an entry is checked. It knows one model and subgraph.
 */
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "peers/small_cache.h"

#if H5_VERSION_GE(1, 12, 0)
#define open_linked(group, link) H5Oopen_by_token(group, (link)->u.token)
#else
#define open_linked(group, link) H5Oopen_by_addr(group, (link)->u.address)
#endif

enum { MOST_OPS = 1 << 16 };

static struct series {
    float *minima;
    float *maxima;
    size_t count;
} ops[MOST_OPS];
static hsize_t run_count;
static hid_t transfer;

static herr_t take_entry(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    (void)context;
    float pair[2];
    const hid_t entry = open_linked(group, link);
    const herr_t status = H5Dread(entry, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, transfer, pair);
    H5Oclose(entry);

    struct series *series = &ops[strtoul(name + strlen("op_"), NULL, 10) % MOST_OPS];
    if (!series->minima) {
        series->minima = malloc(run_count * sizeof(float));
        series->maxima = malloc(run_count * sizeof(float));
    }
    if (status < 0 || !series->minima || !series->maxima || series->count == run_count)
        return -1;
    series->minima[series->count] = pair[0];
    series->maxima[series->count++] = pair[1];
    return 0;
}

static herr_t take_run(hid_t values, const char *name, const H5L_info_t *link, void *context)
{
    (void)name;
    const hid_t run = open_linked(values, link);
    const hid_t group = H5Gopen2(run, "model_0/subg_0", H5P_DEFAULT);
    const herr_t status =
        H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, take_entry, context);
    H5Gclose(group);
    H5Oclose(run);
    return status;
}

static int compare(const void *left, const void *right)
{
    const float a = *(const float *)left;
    const float b = *(const float *)right;
    return (a > b) - (a < b);
}

static double percentile(float *values, size_t count, double percent)
{
    qsort(values, count, sizeof *values, compare);
    const double place = (double)(count - 1) * percent / 100;
    const size_t below = (size_t)place;
    if (below + 1 == count)
        return values[below];
    return values[below] + (place - (double)below) * (values[below + 1] - values[below]);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;

    const hid_t access = access_with_small_cache();
    H5Pset_sieve_buf_size(access, 0);
    static char conversion[256];
    transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_buffer(transfer, sizeof conversion, conversion, NULL);

    const hid_t file = H5Fopen(argv[1], H5F_ACC_RDONLY, access);
    const hid_t values = H5Gopen2(file, "value", H5P_DEFAULT);
    H5G_info_t info;
    if (H5Gget_info(values, &info) < 0)
        return 1;
    run_count = info.nlinks;
    if (H5Literate(values, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, take_run, NULL) < 0)
        return 1;
    for (int op = 0; op < MOST_OPS; op++)
        if (ops[op].count)
            printf("%d %.9g %.9g\n", op, percentile(ops[op].minima, ops[op].count, 1),
                   percentile(ops[op].maxima, ops[op].count, 99));
    return 0;
}
