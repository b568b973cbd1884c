/*
 * ADIOS2 at its best: variables are defined once, deferred puts copy no large block, and the
 * buffers have the size that tenlode chooses.
 */
#include <adios2_c.h>
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "jobs.h"

static adios2_adios *adios;
static adios2_engine *engine;
static adios2_variable *variables[MOST_ARRAYS];

static void check(bool is_ok)
{
    require(is_ok, "ADIOS2 failed");
}

/* ADIOS2 never syncs. On one machine, one rank can do it for all. */
static void sync_folder(const job *j)
{
    MPI_Barrier(MPI_COMM_WORLD);
    DIR *folder = j->rank == 0 ? opendir(j->name) : NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const int fd = openat(dirfd(folder), entry->d_name, O_RDONLY);
        require(fd >= 0 && fsync(fd) == 0 && close(fd) == 0, "cannot sync");
    }
    if (folder)
        closedir(folder);
    MPI_Barrier(MPI_COMM_WORLD);
}

void open_output(const job *j)
{
    adios = adios2_init_mpi(MPI_COMM_WORLD);
    adios2_io *io = adios2_declare_io(adios, "bench");
    check(!adios2_set_engine(io, "BP5") && !adios2_set_parameter(io, "Profile", "Off"));
    check(!adios2_set_parameter(io, "BufferChunkSize", "16Mb"));
    for (size_t i = 0; i < j->arrays; i++)
        check((variables[i] =
                   adios2_define_variable(io, array_names[i], adios2_type_double, 2, j->shape,
                                          j->start, j->count, adios2_constant_dims_true)));
    check((engine = adios2_open(io, j->name, adios2_mode_write)));
}

void write_step(const job *j, const char *group, const double *values)
{
    (void)group;
    adios2_step_status status;
    check(!adios2_begin_step(engine, adios2_step_mode_append, -1, &status));
    for (size_t i = 0; i < j->arrays; i++, values += j->count[0] * j->count[1])
        check(!adios2_put(engine, variables[i], values, adios2_mode_deferred));
    check(!adios2_end_step(engine));
    if (j->syncs)
        sync_folder(j);
}

void close_output(const job *j)
{
    check(!adios2_close(engine) && !adios2_finalize(adios));
    if (j->syncs)
        sync_folder(j);
}
