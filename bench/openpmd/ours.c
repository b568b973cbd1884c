#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../check.h"
#include "job.h"
#include "tenlode/openpmd.h"

static char names[ATTRIBUTES][8];

static void write_iteration(tenlode_pmd_series *series, int index)
{
    const uint64_t three = 3;
    const uint64_t cells = CELLS;
    double mesh[CELLS];
    char text[32];

    check(tenlode_pmd_begin(series, (uint64_t)index, index, 1, &err));
    for (int i = 0; i < ATTRIBUTES; i++) {
        const double values[] = {index + i, index, i};
        if (i < VECTORS_END) {
            const tenlode_tensor value = {TENLODE_F64, i >= SCALARS_END, &three, values};
            check(tenlode_pmd_write_attr(series, "", names[i], &value, &err));
        } else {
            snprintf(text, sizeof text, "value %d", index + i);
            check(tenlode_pmd_write_attr_text(series, "", names[i], text, &err));
        }
    }
    for (int i = 0; i < CELLS; i++)
        mesh[i] = index + i;
    check(tenlode_pmd_write(series, "meshes/rho", &(tenlode_tensor){TENLODE_F64, 1, &cells, mesh},
                            NULL, &err));
    check(tenlode_pmd_end(series, &err));
}

static double read_iteration(tenlode_pmd_series *series, tenlode_node iteration)
{
    double values[CELLS];
    double sum = 0;

    for (int i = 0; i < VECTORS_END; i++) {
        const uint64_t count = i < SCALARS_END ? 1 : 3;
        check(tenlode_read_attr(iteration, NULL, names[i], TENLODE_F64, values, count, NULL, &err));
        for (uint64_t k = 0; k < count; k++)
            sum += values[k];
    }
    for (int i = VECTORS_END; i < ATTRIBUTES; i++) {
        char *text;
        check(tenlode_read_attr_text(iteration, NULL, names[i], &text, &err));
        sum += text[strlen(text) - 1];
        tenlode_free(text);
    }
    check(tenlode_pmd_read(series, "meshes/rho", TENLODE_F64, values, CELLS, NULL, &err));
    for (int i = 0; i < CELLS; i++)
        sum += values[i];
    return sum;
}

int main(int argc, char **argv)
{
    /* openPMD-api does not sync either. */
    const tenlode_open_options open = TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC);
    const tenlode_pmd_options options = TENLODE_PMD_OPTIONS(.open = &open);
    tenlode_pmd_series *series;
    tenlode_pmd_iteration iteration;
    tenlode_step_state state;
    double sum = 0;

    if (argc != 4)
        return EXIT_FAILURE;
    const int writes = strcmp(argv[1], "write") == 0;
    const int iterations = (int)strtol(argv[3], NULL, 10);
    for (int i = 0; i < ATTRIBUTES; i++)
        snprintf(names[i], sizeof names[i], "a%d", i);
    check(tenlode_pmd_open(argv[2], writes ? TENLODE_REPLACE : TENLODE_READ, &options, &series,
                           &err));
    for (int index = 0; writes && index < iterations; index++)
        write_iteration(series, index);
    while (!writes) {
        check(tenlode_pmd_next(series, 0, &state, &iteration, &err));
        if (state != TENLODE_STEP_READY)
            break;
        sum += read_iteration(series, iteration.node);
    }
    check(tenlode_pmd_close(series, &err));
    return writes || sum == expected_sum(iterations) ? EXIT_SUCCESS : EXIT_FAILURE;
}
