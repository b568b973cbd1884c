/* Writes three iterations of a field and some particles as an openPMD series, and reads one back.
 */
#include <stdio.h>
#include <stdlib.h>

#include <tenlode/openpmd.h>

enum { ROWS = 4, COLUMNS = 8, PARTICLES = 3 };

static tenlode_error err;

static void check(tenlode_status status)
{
    if (status != TENLODE_OK) {
        fprintf(stderr, "%s\n", err.message);
        exit(EXIT_FAILURE);
    }
}

static void write_iteration(tenlode_pmd_series *series, uint64_t index)
{
    const uint64_t grid[] = {ROWS, COLUMNS};
    const uint64_t count = PARTICLES;
    const double volts_per_metre[TENLODE_PMD_DIMENSIONS] = {1, 1, -3, -1};
    const double metres[TENLODE_PMD_DIMENSIONS] = {1};
    const double coulombs[TENLODE_PMD_DIMENSIONS] = {0, 0, 1, 1};
    const double x[PARTICLES] = {(double)index, (double)index + 1, (double)index + 2};
    const double charge = -1;
    float field[ROWS * COLUMNS];

    for (int i = 0; i < ROWS * COLUMNS; i++)
        field[i] = (float)index + 0.25F * (float)i;

    check(tenlode_pmd_begin(series, index, 0.5 * (double)index, 0.5, &err));
    check(tenlode_pmd_write_attr_double(series, "", "timeUnitSI", 1e-15, &err));

    check(tenlode_pmd_write(series, "meshes/E/x", &(tenlode_tensor){TENLODE_F32, 2, grid, field},
                            NULL, &err));
    check(tenlode_pmd_set_grid(series, "meshes/E", "y,x", (double[]){0.5, 0.25}, NULL, 1e-6, &err));
    check(tenlode_pmd_set_unit(series, "meshes/E", 1e9, volts_per_metre, &err));

    check(tenlode_pmd_write(series, "particles/e/position/x",
                            &(tenlode_tensor){TENLODE_F64, 1, &count, x}, NULL, &err));
    check(tenlode_pmd_set_unit(series, "particles/e/position", 1e-6, metres, &err));
    check(tenlode_pmd_write_constant(series, "particles/e/charge",
                                     &(tenlode_tensor){TENLODE_F64, 1, &count, &charge}, &err));
    check(tenlode_pmd_set_unit(series, "particles/e/charge", 1.602176634e-19, coulombs, &err));

    /* This fills in the rest of what the standard demands, and commits the iteration. */
    check(tenlode_pmd_end(series, &err));
}

int main(int argc, char **argv)
{
    /* Try run.h5, run.bp5 or data_%T.bp4: the name is all that changes. */
    const char *name = argc > 1 ? argv[1] : "series/data_%06T.h5";
    tenlode_pmd_series *series;
    tenlode_pmd_iteration iteration;
    double x[PARTICLES];

    check(tenlode_pmd_open(name, TENLODE_REPLACE, NULL, &series, &err));
    check(tenlode_pmd_write_attr_text(series, "/", "author", "A. Name <name@example.org>", &err));
    for (uint64_t index = 0; index <= 20; index += 10)
        write_iteration(series, index);
    check(tenlode_pmd_close(series, &err));

    check(tenlode_pmd_open(name, TENLODE_READ, NULL, &series, &err));
    check(tenlode_pmd_seek(series, 10, &iteration, &err));
    check(tenlode_pmd_read_si(series, "particles/e/position/x", x, PARTICLES, NULL, &err));
    printf("at %g s the first electron is at %g m\n", iteration.time * iteration.time_unit_si,
           x[0]);
    check(tenlode_pmd_close(series, &err));
    return EXIT_SUCCESS;
}
