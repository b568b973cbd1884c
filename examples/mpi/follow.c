/* Follows what diffuse.c writes, step by step, and prints the total heat and its peak. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tenlode/tenlode.h"

static tenlode_error err;

static void check(tenlode_status status)
{
    if (status == TENLODE_OK)
        return;
    fprintf(stderr, "follow: %s\n", err.message);
    exit(1);
}

static void report(tenlode_node root)
{
    tenlode_info info;
    int64_t sweeps;
    check(tenlode_describe(root, "heat", &info, &err));
    check(tenlode_read_attr(root, "heat", "sweeps", TENLODE_I64, &sweeps, 1, NULL, &err));
    double *heat = calloc(info.count, sizeof *heat);
    if (!heat)
        abort();
    check(tenlode_read(root, "heat", TENLODE_F64, heat, info.count, NULL, &err));
    double total = 0;
    double peak = 0;
    for (uint64_t i = 0; i < info.count; i++) {
        total += heat[i];
        peak = heat[i] > peak ? heat[i] : peak;
    }
    free(heat);
    printf("sweep %3" PRId64 ": total %.3f, peak %.6f\n", sweeps, total, peak);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: follow IN.sst|IN.bp\n", stderr);
        return 2;
    }
    tenlode_file *file;
    check(tenlode_open(argv[1], TENLODE_READ, NULL, &file, &err));
    for (tenlode_step_state state = TENLODE_STEP_NOT_YET; state != TENLODE_STEP_END;) {
        check(tenlode_step_begin(file, 5, &state, &err));
        if (state == TENLODE_STEP_READY) {
            report(tenlode_root(file));
            check(tenlode_step_end(file, &err));
        }
    }
    check(tenlode_close(file, &err));
    return 0;
}
