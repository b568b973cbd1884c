/* See peers/types_job.h. */
#include "tenlode/types.h"
#include "check.h"
#include "peers/types_job.h"

static int read_records(tenlode_node root, double start)
{
    tenlode_type *stored, *held;
    tenlode_info info;

    check(tenlode_describe(root, "x", &info, &err));
    check(tenlode_describe_type(root, "x", &stored, &err));
    check(tenlode_type_for_memory(stored, &held, &err));
    void *records = calloc(info.count, held->size);
    check(tenlode_read_typed(root, "x", held, records, info.count, NULL, NULL, &err));
    const double seconds = job_clock() - start;
    return job_report(job_sum(0, records, info.count * held->size), seconds);
}

static int read_sequences(tenlode_node root, double start)
{
    tenlode_sequences *all;

    check(tenlode_read_sequences(root, "x", tenlode_type_of(TENLODE_I32), NULL, &all, &err));
    const double seconds = job_clock() - start;
    const int32_t *items = all->items;
    uint64_t sum = 0;
    for (uint64_t i = 0; i < all->count; items += all->lengths[i++])
        sum = job_sum(sum + all->lengths[i], items, all->lengths[i] * sizeof *items);
    return job_report(sum, seconds);
}

int main(int argc, char **argv)
{
    tenlode_file *file;

    if (argc != 3)
        return 2;
    const double start = job_clock();
    check(tenlode_open(argv[2], TENLODE_READ, NULL, &file, &err));
    return (strcmp(argv[1], "records") == 0 ? read_records : read_sequences)(tenlode_root(file),
                                                                             start);
}
