/*
 * Writes the series of tests/support/openpmd_model.py, or seeks in one.
 *
 * Usage: driver_openpmd write|append|restart NAME auto|group native|variables ITERATION...
 *        driver_openpmd seek NAME ITERATION...
 * In place of an iteration, "kill" stops the process in the middle of a further one, "discard"
 * abandons one, and "wait" prints a line and reads one.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tenlode/openpmd.h"

#define MOST_PARTICLES 8

static tenlode_error err;
static tenlode_pmd_series *series;

static void check(tenlode_status status)
{
    if (status != TENLODE_OK) {
        fprintf(stderr, "%s: %s\n", tenlode_status_name(status), err.message);
        tenlode_pmd_discard(series);
        exit(2);
    }
}

static void set(const char *path, const char *name, tenlode_dtype dtype, uint64_t count,
                const void *data)
{
    check(tenlode_pmd_write_attr(series, path, name,
                                 &(tenlode_tensor){dtype, count != 0, &count, data}, &err));
}

static void put(const char *path, tenlode_dtype dtype, uint64_t count, const void *data)
{
    check(tenlode_pmd_write(series, path, &(tenlode_tensor){dtype, 1, &count, data}, NULL, &err));
}

static void write_meshes(uint64_t index)
{
    const uint64_t shape[] = {2, 3};
    const double at = (double)index;
    const int32_t level = (int32_t)index;
    float field[6];
    double density[6];

    for (int i = 0; i < 6; i++) {
        field[i] = (float)(at + i);
        density[i] = at - 0.5 * i;
    }
    check(tenlode_pmd_set_grid(series, "meshes/E", "y, x", (double[]){0.5, 0.25},
                               (double[]){at, -1}, 1e-6, &err));
    check(tenlode_pmd_set_unit(series, "meshes/E", 1e9, (double[]){1, 1, -3, -1, 0, 0, 0}, &err));
    set("meshes/E/x", "position", TENLODE_F64, 2, (double[]){0, 0.5});
    check(tenlode_pmd_define(series, "meshes/E/x", TENLODE_F32, 2, shape, NULL, &err));
    for (uint64_t row = 0; row < 2; row++)
        check(tenlode_pmd_write(
            series, "meshes/E/x",
            &(tenlode_tensor){TENLODE_F32, 2, (uint64_t[]){1, 3}, field + 3 * row},
            &TENLODE_WRITE_OPTIONS(.slice = &(tenlode_range){row, 1, 1}, .slice_rank = 1), &err));
    check(tenlode_pmd_write_constant(series, "meshes/E/y",
                                     &(tenlode_tensor){TENLODE_F32, 2, shape, field + 1}, &err));
    check(tenlode_pmd_write(series, "meshes/rho", &(tenlode_tensor){TENLODE_F64, 2, shape, density},
                            NULL, &err));
    check(tenlode_pmd_write_constant(series, "meshes/level",
                                     &(tenlode_tensor){TENLODE_I32, 2, shape, &level}, &err));
}

static void write_particles(uint64_t index)
{
    const uint64_t count = 3 + index % 3;
    const double charge = -1;
    double x[MOST_PARTICLES];
    uint64_t id[MOST_PARTICLES];

    for (uint64_t i = 0; i < count; i++) {
        x[i] = (double)index + 0.125 * (double)i;
        id[i] = (UINT64_C(1) << 63) + i;
    }
    put("particles/e/position/x", TENLODE_F64, count, x);
    check(tenlode_pmd_set_unit(series, "particles/e/position", 1e-6,
                               (double[]){1, 0, 0, 0, 0, 0, 0}, &err));
    put("particles/e/id", TENLODE_U64, count, id);
    check(tenlode_pmd_write_constant(series, "particles/e/charge",
                                     &(tenlode_tensor){TENLODE_F64, 1, &count, &charge}, &err));
    put("particles/e/particlePatches/numParticles", TENLODE_U64, 2, (uint64_t[]){2, count - 2});
    put("particles/e/particlePatches/numParticlesOffset", TENLODE_U64, 2, (uint64_t[]){0, 2});
    put("particles/e/particlePatches/offset/x", TENLODE_F64, 2, (double[]){x[0], x[2]});
    put("particles/e/particlePatches/extent/x", TENLODE_F64, 2, (double[]){0.25, 1});
}

static void begin_iteration(uint64_t index)
{
    const uint8_t is_checkpoint = index == 10;
    const tenlode_text tags[] = {{is_checkpoint ? "saved" : "fresh", 5}, {"on", 2}};
    char phase[32];

    snprintf(phase, sizeof phase, "phase %llu", (unsigned long long)index);
    check(tenlode_pmd_begin(series, index, 0.25 * (double)index, 0.25, &err));
    check(tenlode_pmd_write_attr_text(series, "", "phase", phase, &err));
    set("", "isCheckpoint", TENLODE_BOOL, 0, &is_checkpoint);
    set("", "tags", TENLODE_STRING, 2, tags);
    set("", "impedance", TENLODE_C128, 0, (double[]){(double)index, -0.5});
    set("", "counts", TENLODE_I32, 3, (int32_t[]){1, -2, (int32_t)index});
    write_meshes(index);
}

static void write_series(const char *job, char **words)
{
    const tenlode_open_options open =
        TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC,
                             .attr_layout = strcmp(words[2], "native") == 0
                                                ? TENLODE_ATTRS_NATIVE
                                                : TENLODE_ATTRS_VARIABLES);
    const tenlode_pmd_options options =
        TENLODE_PMD_OPTIONS(.flags = strcmp(job, "restart") == 0 ? TENLODE_PMD_RESTART : 0,
                            .encoding = strcmp(words[1], "group") == 0 ? TENLODE_PMD_GROUP_BASED
                                                                       : TENLODE_PMD_AUTO,
                            .open = &open,
                            .restart_from = words[3] ? strtoull(words[3], NULL, 10) : 0);
    const int is_new = strcmp(job, "write") == 0;

    check(tenlode_pmd_open(words[0], is_new ? TENLODE_CREATE : TENLODE_UPDATE, &options, &series,
                           &err));
    if (is_new) {
        check(tenlode_pmd_write_attr_text(series, "/", "author", "A. Name", &err));
        check(tenlode_pmd_write_attr_text(series, "/", "software", "model", &err));
        check(tenlode_pmd_write_attr_text(series, "/", "date", "2024-02-29 12:00:00 +0000", &err));
    }
    for (words += 3; *words; words++) {
        if (strcmp(*words, "wait") == 0) {
            puts("waiting");
            fflush(stdout);
            (void)getchar();
        } else if (strcmp(*words, "kill") == 0 || strcmp(*words, "discard") == 0) {
            begin_iteration(999);
            if (**words == 'k')
                raise(SIGKILL);
            tenlode_pmd_discard(series);
            return;
        } else {
            begin_iteration(strtoull(*words, NULL, 10));
            write_particles(strtoull(*words, NULL, 10));
            check(tenlode_pmd_end(series, &err));
        }
    }
    tenlode_pmd_series *const finished = series;
    series = NULL;
    check(tenlode_pmd_close(finished, &err));
}

/* Prints each iteration's index, phase and first density; for "next", of the following one. */
static void seek_in_series(char **words)
{
    check(tenlode_pmd_open(words[0], TENLODE_READ, NULL, &series, &err));
    for (words++; *words; words++) {
        tenlode_pmd_iteration iteration;
        tenlode_step_state state = TENLODE_STEP_READY;
        double density[6];
        char *phase;
        if (strcmp(*words, "next") == 0)
            check(tenlode_pmd_next(series, 10, &state, &iteration, &err));
        else
            check(tenlode_pmd_seek(series, strtoull(*words, NULL, 10), &iteration, &err));
        if (state != TENLODE_STEP_READY) {
            puts("end");
            continue;
        }
        check(tenlode_pmd_read(series, "meshes/rho", TENLODE_F64, density, 6, NULL, &err));
        check(tenlode_read_attr_text(iteration.node, NULL, "phase", &phase, &err));
        printf("%llu, %s, %g\n", (unsigned long long)iteration.index, phase, density[0]);
        tenlode_free(phase);
    }
    tenlode_pmd_discard(series);
}

int main(int argc, char **argv)
{
    if (argc >= 3 && strcmp(argv[1], "seek") == 0)
        seek_in_series(argv + 2);
    else if (argc >= 5)
        write_series(argv[1], argv + 2);
    else
        return 2;
    return 0;
}
