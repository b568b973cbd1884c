/* Writes a tensor and an attribute, then reads a column back as doubles. */
#include <stdio.h>

#include <tenlode/tenlode.h>

static int fail(const tenlode_error *err, tenlode_file *file)
{
    fprintf(stderr, "%s\n", err->message);
    tenlode_discard(file);
    return 1;
}

int main(void)
{
    const float kernel[2][3] = {{1, 2, 3}, {4, 5, 6}};
    const tenlode_tensor tensor = {TENLODE_F32, 2, (uint64_t[]){2, 3}, kernel};
    tenlode_file *file = NULL;
    tenlode_error err;

    if (tenlode_open("weights.h5", TENLODE_REPLACE, NULL, &file, &err) ||
        tenlode_write(tenlode_root(file), "dense/kernel", &tensor, NULL, &err) ||
        tenlode_write_attr_text(tenlode_root(file), "dense", "activation", "relu", NULL, &err))
        return fail(&err, file);
    if (tenlode_close(file, &err))
        return fail(&err, NULL);

    const tenlode_range last_column[] = {{.count = TENLODE_TO_END}, {.start = 2, .count = 1}};
    double column[2];
    char *activation = NULL;
    if (tenlode_open("weights.h5", TENLODE_READ, NULL, &file, &err) ||
        tenlode_read(tenlode_root(file), "dense/kernel", TENLODE_F64, column, 2,
                     &TENLODE_READ_OPTIONS(.slice = last_column, .slice_rank = 2), &err) ||
        tenlode_read_attr_text(tenlode_root(file), "dense", "activation", &activation, &err))
        return fail(&err, file);
    printf("%s: %g %g\n", activation, column[0], column[1]);
    tenlode_free(activation);
    tenlode_close(file, NULL);
    return 0;
}
