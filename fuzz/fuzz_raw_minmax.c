/* The raw min-max parser, and the ranges and plot of whatever it accepts. */
#include "memory_file.h"
#include "tenlode/minmax.h"

static void use(const tenlode_minmax *set, const tenlode_minmax_rule *rule)
{
    const tenlode_minmax_series *series = NULL;
    for (uint64_t i = 0; (series = tenlode_minmax_at(set, i)); i++)
        if (tenlode_minmax_find(set, &series->key) != series)
            abort();
    char *svg = NULL;
    if (tenlode_minmax_plot(set, rule, "", &svg, NULL) != TENLODE_OK)
        abort();
    tenlode_free(svg);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const memory_file file = memory_file_of(data, size);
    const uint8_t choice = size ? data[size - 1] : 0;
    const float share = (float)(choice >> 2) / 63;
    const tenlode_minmax_rule rule = choice & 2 ? TENLODE_MINMAX_BY_MOVING_AVERAGE(2, share)
                                                : TENLODE_MINMAX_BY_PERCENTILES(100 * share, 99);
    const tenlode_minmax_options options =
        TENLODE_MINMAX_OPTIONS(.flags = choice & 1 ? TENLODE_MINMAX_WHOLE_RUNS : 0);
    tenlode_minmax *set = NULL;
    tenlode_error err;
    if (tenlode_minmax_load(file.name, &options, &set, &err) == TENLODE_OK)
        use(set, &rule);
    tenlode_minmax_free(set);
    close(file.fd);
    return 0;
}
