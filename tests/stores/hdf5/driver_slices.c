/*
 * driver_slices FILE direct|libhdf5 THREADS reads one slice for each line of its input, which is
 * "PATH RANK START COUNT STEP ...". It writes numbers as their bytes, and strings with a NUL.
 * With a rank of -1 it writes the start and count along each axis of the tensor's stored boxes.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tenlode/tenlode.h"

static tenlode_error err;

static void check(tenlode_status status)
{
    if (status != TENLODE_OK) {
        fprintf(stderr, "%s\n", err.message);
        exit(1);
    }
}

static void write_boxes(tenlode_node tensor, uint32_t rank)
{
    tenlode_range *boxes = NULL;
    uint64_t count = 0;

    check(tenlode_stored_boxes(tensor, NULL, &boxes, &count, &err));
    for (uint64_t i = 0; i < count * rank; i++)
        fwrite((uint64_t[]){boxes[i].start, boxes[i].count}, sizeof(uint64_t), 2, stdout);
    tenlode_free(boxes);
}

static void write_slice(tenlode_node tensor, tenlode_dtype dtype, uint32_t rank)
{
    tenlode_range slice[TENLODE_MAX_RANK];
    const tenlode_read_options options = TENLODE_READ_OPTIONS(.slice = slice, .slice_rank = rank);
    uint64_t count = 1;

    for (tenlode_range *range = slice; range < slice + rank; range++) {
        if (scanf("%" SCNu64 "%" SCNu64 "%" SCNu64, &range->start, &range->count, &range->step) < 3)
            exit(2);
        count *= range->count;
    }
    if (dtype == TENLODE_STRING) {
        tenlode_texts *texts = NULL;
        check(tenlode_read_texts(tensor, NULL, &options, &texts, &err));
        for (uint64_t i = 0; i < count; i++)
            fwrite(texts->items[i].bytes, 1, texts->items[i].size + 1, stdout);
        tenlode_free(texts);
        return;
    }
    const size_t size = count * tenlode_dtype_size(dtype);
    void *numbers = malloc(size);
    if (!numbers)
        exit(2);
    memset(numbers, 0xa5, size);
    check(tenlode_read(tensor, NULL, dtype, numbers, count, &options, &err));
    fwrite(numbers, 1, size, stdout);
    free(numbers);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    const tenlode_open_options options =
        TENLODE_OPEN_OPTIONS(.backend = strcmp(argv[2], "direct") == 0 ? TENLODE_BACKEND_DIRECT
                                                                       : TENLODE_BACKEND_LIBHDF5,
                             .threads = (uint32_t)atoi(argv[3]));
    tenlode_file *file = NULL;
    char path[1000];
    int rank = 0;

    check(tenlode_open(argv[1], TENLODE_READ, &options, &file, &err));
    while (scanf("%999s%d", path, &rank) == 2) {
        tenlode_node tensor;
        tenlode_info info;
        check(tenlode_find(tenlode_root(file), path, &tensor, &err));
        check(tenlode_describe(tensor, NULL, &info, &err));
        if (rank < 0)
            write_boxes(tensor, info.rank);
        else
            write_slice(tensor, info.dtype, (uint32_t)rank);
    }
    tenlode_discard(file);
    return 0;
}
