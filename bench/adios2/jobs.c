/*
 * PROGRAM write|read FOLDER STEPS ELEMENTS ATTRIBUTES
 * Prints the seconds of the first and of the last tenth of the steps, then those of the whole job.
 */
#include "jobs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

char attr_paths[ATTR_COUNT][NAME_SIZE];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int main(int argc, char **argv)
{
    if (argc != 6)
        return 2;
    const bool writes = strcmp(argv[1], "write") == 0;
    const size_t steps = strtoull(argv[3], NULL, 10);
    const size_t size = strtoull(argv[4], NULL, 10);
    const size_t attr_count = strtoull(argv[5], NULL, 10);
    double *tensor = attr_count <= ATTR_COUNT && size ? malloc(size * sizeof *tensor) : NULL;
    if (!tensor)
        return 2;
    for (size_t i = 0; i < size; i++)
        tensor[i] = writes ? (double)i : -1;
    double attrs[ATTR_COUNT] = {0};
    for (int i = 0; i < ATTR_COUNT; i++)
        snprintf(attr_paths[i], NAME_SIZE, GROUP_PATH "/a%d", i);

    /* This loads ADIOS2 where it is not linked in, as the other program's start has. */
    char warm_up[4096];
    snprintf(warm_up, sizeof warm_up, "%s.warm-up.bp5", argv[2]);
    open_folder(warm_up, true);
    write_step(attrs, 1, attrs, 0);
    close_folder();

    const double start = now();
    double early = 0;
    double late = 0;
    open_folder(argv[2], writes);
    for (size_t step = 0; step < steps; step++) {
        const double before = now();
        for (size_t i = 0; writes && i < attr_count; i++)
            attrs[i] = (double)(step + i);
        if (writes)
            write_step(tensor, size, attrs, attr_count);
        else
            read_step(tensor, size, attrs, attr_count);
        if (tensor[size - 1] != (double)(size - 1) ||
            (attr_count && attrs[attr_count - 1] != (double)(step + attr_count - 1)))
            abort();
        early += step < steps / 10 ? now() - before : 0;
        late += step >= steps - steps / 10 ? now() - before : 0;
    }
    close_folder();
    printf("%f %f %f\n", early, late, now() - start);
    free(tensor);
    return 0;
}
