#include "jobs.h"
#include "tenlode/mpi.h"

static tenlode_file *file;
static tenlode_error err;

static void check(tenlode_status status)
{
    require(status == TENLODE_OK, err.message);
}

void open_output(const job *j)
{
    tenlode_open_options options =
        TENLODE_OPEN_OPTIONS(.flags = j->syncs ? 0 : TENLODE_OPEN_NO_SYNC);
    tenlode_use_mpi(&options, MPI_COMM_WORLD);
    check(tenlode_open(j->name, TENLODE_CREATE, &options, &file, &err));
}

void write_step(const job *j, const char *group, const double *values)
{
    const tenlode_range box[] = {{j->start[0], j->count[0], 1}, {j->start[1], j->count[1], 1}};
    const tenlode_write_options options = TENLODE_WRITE_OPTIONS(.slice = box, .slice_rank = 2);
    tenlode_node at = tenlode_root(file);
    if (tenlode_format_for_name(j->name) == TENLODE_FORMAT_HDF5)
        check(tenlode_make_group(at, group, &at, &err));
    for (size_t i = 0; i < j->arrays; i++, values += j->count[0] * j->count[1]) {
        check(tenlode_define(at, array_names[i], TENLODE_F64, 2, j->shape, NULL, &err));
        check(tenlode_write(at, array_names[i], &(tenlode_tensor){TENLODE_F64, 2, j->count, values},
                            &options, &err));
    }
    check(j->syncs ? tenlode_commit(file, &err) : tenlode_step_end(file, &err));
}

void close_output(const job *j)
{
    (void)j;
    check(tenlode_close(file, &err));
}
