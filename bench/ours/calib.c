/* ours_calib read FILE | write FILE RECORDS: a calibration set through the API. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tenlode/calib.h>

#include "calib_job.h"
#include "check.h"

/* As ONE does: it asks for each record's number of inputs, and each input's type and shape. */
static void read_set(tenlode_calib *set)
{
    float values[CALIB_COUNT];
    double sum = 0;

    for (uint64_t record = 0; record < tenlode_calib_record_count(set); record++) {
        uint32_t count = 0;
        check(tenlode_calib_input_count(set, record, &count, &err));
        for (uint32_t input = 0; input < count; input++) {
            tenlode_info info;
            check(tenlode_calib_describe(set, record, input, &info, &err));
            if (info.dtype != TENLODE_F32 || info.count != CALIB_COUNT)
                exit(1);
            check(tenlode_calib_read(set, record, input, TENLODE_F32, values, CALIB_COUNT, &err));
            sum += calib_digest(values, CALIB_COUNT);
        }
    }
    printf("%.0f\n", sum);
}

static void write_set(tenlode_calib *set, uint64_t records)
{
    float values[CALIB_COUNT];
    const tenlode_tensor input = {TENLODE_F32, CALIB_RANK, (uint64_t[]){CALIB_SHAPE}, values};

    for (uint64_t record = 0; record < records; record++) {
        calib_fill(values, record);
        check(tenlode_calib_append(set, &input, 1, NULL, &err));
    }
}

int main(int argc, char **argv)
{
    const int is_writing = argc == 4 && strcmp(argv[1], "write") == 0;
    tenlode_calib *set = NULL;

    if (!is_writing && argc != 3)
        return 2;
    check(
        tenlode_calib_open(argv[2], is_writing ? TENLODE_REPLACE : TENLODE_READ, NULL, &set, &err));
    if (is_writing)
        write_set(set, strtoull(argv[3], NULL, 10));
    else
        read_set(set);
    check(tenlode_calib_close(set, &err));
    return 0;
}
