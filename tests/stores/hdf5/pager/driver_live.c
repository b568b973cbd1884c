/*
 * A job that commits step after step, and a reader that checks that it only ever sees one of them.
 *
 *   driver_live write FILE STEPS [reopen]   says "ready", and stops early when its input ends
 *   driver_live watch FILE                  until its input ends; prints "WHOLE STALE STEPS"
 *
 * At step s, /same and the attribute "step" hold s, /log holds 0 to s, and if s is odd there is a
 * tensor /odd that holds s too. tests/support/stepping.py makes such files.
 */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"

#define SAME_COUNT 6000
#define ODD_COUNT 3000

static tenlode_error error;

static int has_input_ended(int milliseconds)
{
    return poll(&(struct pollfd){.fd = 0, .events = POLLIN}, 1, milliseconds) > 0;
}

static tenlode_status read_step(tenlode_node root, int32_t *step)
{
    tenlode_node attr;
    TRY(tenlode_find_attr(root, NULL, "step", &attr, &error));
    return tenlode_read(attr, NULL, TENLODE_I32, step, 1, NULL, &error);
}

static tenlode_status write_step(tenlode_node root)
{
    static int32_t values[SAME_COUNT];
    const uint64_t same = SAME_COUNT, odd = ODD_COUNT, one = 1;
    int32_t step = 0;

    TRY(read_step(root, &step));
    step++;
    for (size_t i = 0; i < SAME_COUNT; i++)
        values[i] = step;
    TRY(tenlode_write(root, "same", &(tenlode_tensor){TENLODE_I32, 1, &same, values},
                      &TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_IN_PLACE), &error));
    TRY(tenlode_write(root, "log", &(tenlode_tensor){TENLODE_I32, 1, &one, values},
                      &TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_APPEND), &error));
    TRY(step % 2 ? tenlode_write(root, "odd", &(tenlode_tensor){TENLODE_I32, 1, &odd, values}, NULL,
                                 &error)
                 : tenlode_remove(root, "odd", &error));
    return tenlode_write_attr(root, NULL, "step", &(tenlode_tensor){TENLODE_I32, 0, NULL, values},
                              NULL, &error);
}

static tenlode_status write_steps(const char *name, long steps, int reopens)
{
    const tenlode_open_options options = TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC);
    tenlode_file *file = NULL;

    for (long i = 0; i < steps && !has_input_ended(0); i++) {
        if (!file)
            TRY(tenlode_open(name, TENLODE_UPDATE, &options, &file, &error));
        if (i == 0 && (puts("ready") < 0 || fflush(stdout)))
            abort();
        TRY(write_step(tenlode_root(file)));
        TRY(reopens ? tenlode_close(file, &error) : tenlode_commit(file, &error));
        file = reopens ? NULL : file;
    }
    return tenlode_close(file, &error);
}

static tenlode_status expect(tenlode_node root, const char *path, uint64_t count, int32_t first,
                             int32_t increment)
{
    int32_t *values = malloc(count * sizeof *values);
    tenlode_status status = values
                                ? tenlode_read(root, path, TENLODE_I32, values, count, NULL, &error)
                                : error_memory(&error);
    for (uint64_t i = 0; status == TENLODE_OK && i < count; i++)
        if (values[i] != first + increment * (int32_t)i)
            status = error_set(&error, TENLODE_ERR_CORRUPT, "a mixture in %s: %d", path, values[i]);
    free(values);
    return status;
}

static tenlode_status check_step(tenlode_node root, int32_t *step)
{
    TRY(read_step(root, step));
    TRY(expect(root, "same", SAME_COUNT, *step, 0));
    TRY(expect(root, "log", (uint64_t)*step + 1, 0, 1));
    (void)has_input_ended(1);
    const tenlode_status status = expect(root, "odd", ODD_COUNT, *step, 0);
    if (*step % 2 == 0 && status == TENLODE_OK)
        return error_set(&error, TENLODE_ERR_CORRUPT, "a mixture: /odd at step %d", *step);
    return *step % 2 == 0 && status == TENLODE_ERR_NOT_FOUND
               ? expect(root, "same", SAME_COUNT, *step, 0)
               : status;
}

static tenlode_status watch(const char *name)
{
    const tenlode_open_options options = TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_IGNORE_WRITER);
    long whole = 0, stale = 0, steps = 0;
    tenlode_file *file = NULL;

    for (int32_t last = -1, step = -1; !has_input_ended(0); last = step) {
        if ((whole + stale) % 4 == 0) {
            tenlode_discard(file);
            file = NULL;
        }
        tenlode_status status = file ? tenlode_refresh(file, 0, NULL, &error)
                                     : tenlode_open(name, TENLODE_READ, &options, &file, &error);
        if (status == TENLODE_OK)
            status = check_step(tenlode_root(file), &step);
        if (status != TENLODE_OK && status != TENLODE_ERR_STALE)
            return status;
        whole += status == TENLODE_OK;
        stale += status != TENLODE_OK;
        steps += step != last;
    }
    tenlode_discard(file);
    printf("%ld %ld %ld\n", whole, stale, steps);
    return TENLODE_OK;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    const tenlode_status status =
        argc == 3 ? watch(argv[2]) : write_steps(argv[2], strtol(argv[3], NULL, 10), argc > 4);
    if (status != TENLODE_OK)
        fprintf(stderr, "%s: %s\n", tenlode_status_name(status), error.message);
    return status != TENLODE_OK;
}
