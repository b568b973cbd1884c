/* A runtime records what flows through a model; then each tensor gets its quantization range. */
#include <stdio.h>

#include <tenlode/minmax.h>

enum { RUNS = 100, SIZE = 256 };

/* The model has one input, and one op: a ReLU. */
static tenlode_status run_model(tenlode_recorder *recorder, int run, tenlode_error *err)
{
    const tenlode_minmax_key input_key = {.kind = TENLODE_MINMAX_INPUT, .index = 0};
    const tenlode_minmax_key op_key = {.kind = TENLODE_MINMAX_OP, .index = 0};
    float input[SIZE];
    float output[SIZE];
    for (int i = 0; i < SIZE; i++) {
        input[i] = (float)((2 * i - SIZE) * (run + 1)) / 1000;
        output[i] = input[i] > 0 ? input[i] : 0;
    }

    tenlode_status status = tenlode_recorder_add(recorder, &input_key, input, SIZE, err);
    if (status == TENLODE_OK)
        status = tenlode_recorder_add(recorder, &op_key, output, SIZE, err);
    return status == TENLODE_OK ? tenlode_recorder_end_run(recorder, err) : status;
}

static tenlode_status record(const char *name, tenlode_error *err)
{
    tenlode_recorder *recorder = NULL;
    tenlode_status status =
        tenlode_recorder_open(name, TENLODE_UPDATE_OR_CREATE, NULL, &recorder, err);
    for (int run = 0; run < RUNS && status == TENLODE_OK; run++)
        status = run_model(recorder, run, err);
    if (status == TENLODE_OK)
        return tenlode_recorder_close(recorder, err);
    tenlode_recorder_discard(recorder);
    return status;
}

static tenlode_status print_ranges(const char *name, tenlode_error *err)
{
    const tenlode_minmax_rule rule = TENLODE_MINMAX_BY_PERCENTILES(1, 99);
    const tenlode_minmax_series *series = NULL;
    tenlode_minmax *set = NULL;
    tenlode_status status = tenlode_minmax_load(name, NULL, &set, err);
    for (uint64_t i = 0; status == TENLODE_OK && (series = tenlode_minmax_at(set, i)); i++) {
        char key[TENLODE_MINMAX_KEY_TEXT_SIZE];
        float min = 0;
        float max = 0;
        status = tenlode_minmax_range(series, &rule, &min, &max, err);
        if (status == TENLODE_OK)
            printf("%s: %g to %g\n", tenlode_minmax_key_text(&series->key, key), min, max);
    }
    tenlode_minmax_free(set);
    return status;
}

int main(void)
{
    tenlode_error err;
    if (record("minmax.bin", &err) != TENLODE_OK ||
        print_ranges("minmax.bin", &err) != TENLODE_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    return 0;
}
