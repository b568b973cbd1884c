/* keras_weights [FILE]: reads each weight of a Keras model. With no FILE it makes a tiny one. */
#include <stdio.h>
#include <stdlib.h>

#include <tenlode/keras.h>

static tenlode_status write_tiny_model(const char *name, tenlode_error *err)
{
    const tenlode_tensor kernel = {TENLODE_F32, 2, (uint64_t[]){2, 1}, (float[]){0.5F, -1}};
    tenlode_file *file = NULL;
    tenlode_status status = tenlode_open(name, TENLODE_REPLACE, NULL, &file, err);
    if (status == TENLODE_OK)
        status = tenlode_write(tenlode_root(file), "layers/dense/vars/0", &kernel, NULL, err);
    if (status == TENLODE_OK)
        return tenlode_close(file, err);
    tenlode_discard(file);
    return status;
}

static tenlode_status print_weights(const char *name, tenlode_error *err)
{
    tenlode_keras *model = NULL;
    tenlode_keras_info info = {0};
    tenlode_status status = tenlode_keras_open(name, NULL, &model, err);
    if (status == TENLODE_OK)
        tenlode_keras_describe(model, &info);

    for (uint64_t i = 0; i < info.weight_count && status == TENLODE_OK; i++) {
        const tenlode_keras_weight *weight = tenlode_keras_weight_at(model, i);
        float *values = calloc(weight->count + 1, sizeof *values);
        status = tenlode_keras_read(weight, TENLODE_F32, values, weight->count, err);
        if (status == TENLODE_OK && values)
            printf("%s: %u axes, starts with %g\n", weight->key, weight->rank, values[0]);
        free(values);
    }
    tenlode_keras_close(model);
    return status;
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "tiny.weights.h5";
    tenlode_error err;

    if ((argc == 1 && write_tiny_model(name, &err) != TENLODE_OK) ||
        print_weights(name, &err) != TENLODE_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    return 0;
}
