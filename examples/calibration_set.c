/* Writes a calibration set, reads it back, and saves one record as a tensor dump. */
#include <stdio.h>

#include <tenlode/calib.h>
#include <tenlode/dumps.h>

enum { RECORDS = 3, WIDTH = 4 };
static const uint64_t shape[] = {1, WIDTH};

static tenlode_status write_set(const char *name, tenlode_error *err)
{
    tenlode_calib *set = NULL;
    tenlode_status status = tenlode_calib_open(name, TENLODE_REPLACE, NULL, &set, err);
    for (int record = 0; record < RECORDS && status == TENLODE_OK; record++) {
        const float image[WIDTH] = {(float)record, 0.25F, 0.5F, 0.75F};
        const tenlode_tensor inputs[] = {{TENLODE_F32, 2, shape, image}};
        status = tenlode_calib_append(set, inputs, 1, NULL, err);
    }
    if (status == TENLODE_OK)
        return tenlode_calib_close(set, err);
    tenlode_calib_discard(set);
    return status;
}

/* Leaves the last record in `image`. */
static tenlode_status read_set(const char *name, float image[WIDTH], tenlode_error *err)
{
    tenlode_calib *set = NULL;
    tenlode_status status = tenlode_calib_open(name, TENLODE_READ, NULL, &set, err);
    for (uint64_t r = 0; status == TENLODE_OK && r < tenlode_calib_record_count(set); r++) {
        status = tenlode_calib_read(set, r, 0, TENLODE_F32, image, WIDTH, err);
        if (status == TENLODE_OK)
            printf("record %d starts with %g\n", (int)r, image[0]);
    }
    tenlode_calib_discard(set);
    return status;
}

static tenlode_status write_dump(const char *name, const float image[WIDTH], tenlode_error *err)
{
    const tenlode_tensor tensor = {TENLODE_F32, 2, shape, image};
    tenlode_file *file = NULL;
    tenlode_status status = tenlode_open(name, TENLODE_REPLACE, NULL, &file, err);
    if (status == TENLODE_OK)
        status = tenlode_dumps_write(file, 0, "image:0", &tensor, NULL, err);
    if (status == TENLODE_OK)
        return tenlode_close(file, err);
    tenlode_discard(file);
    return status;
}

int main(void)
{
    float image[WIDTH];
    tenlode_error err;

    if (write_set("calib.h5", &err) != TENLODE_OK ||
        read_set("calib.h5", image, &err) != TENLODE_OK ||
        write_dump("input.h5", image, &err) != TENLODE_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    return 0;
}
