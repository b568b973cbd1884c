#include "stores/adios2/team.h"

#include <limits.h>

#include "base/error.h"

#ifdef TENLODE_WITH_MPI

tenlode_status team_join(team *t, const tenlode_open_options *options, tenlode_error *err)
{
    *t = (team){.is_leader = true};
    if (!(options->flags & TENLODE_OPEN_MPI))
        return TENLODE_OK;
    int has_started = 0;
    int has_ended = 0;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    if (!has_started || has_ended)
        return error_set(err, TENLODE_ERR_ARGUMENT, "MPI is not running: call MPI_Init() first");
    MPI_Comm given = MPI_Comm_f2c((MPI_Fint)options->mpi_comm);
    if (given == MPI_COMM_NULL || MPI_Comm_dup(given, &t->comm) != MPI_SUCCESS)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the MPI communicator is not valid");
    int rank = 0;
    MPI_Comm_rank(t->comm, &rank);
    t->is_parallel = true;
    t->is_leader = rank == 0;
    return TENLODE_OK;
}

void team_leave(team *t)
{
    if (t->is_parallel)
        MPI_Comm_free(&t->comm);
}

tenlode_status team_agree(const team *t, tenlode_status status, tenlode_error *err)
{
    if (!t->is_parallel)
        return status;
    int failed = INT_MAX;
    if (status != TENLODE_OK)
        MPI_Comm_rank(t->comm, &failed);
    int lowest = INT_MAX;
    MPI_Allreduce(&failed, &lowest, 1, MPI_INT, MPI_MIN, t->comm);
    if (lowest == INT_MAX)
        return TENLODE_OK;
    MPI_Bcast(err, sizeof *err, MPI_BYTE, lowest, t->comm);
    return err->status;
}

int team_highest(const team *t, int own)
{
    int highest = own;
    if (t->is_parallel)
        MPI_Allreduce(&own, &highest, 1, MPI_INT, MPI_MAX, t->comm);
    return highest;
}

void team_share(const team *t, void *bytes, size_t size)
{
    if (t->is_parallel)
        MPI_Bcast(bytes, (int)size, MPI_BYTE, 0, t->comm);
}

adios2_adios *team_start_adios(const team *t)
{
    return t->is_parallel ? adios2_init_mpi(t->comm) : adios2_init_serial();
}

#else

tenlode_status team_join(team *t, const tenlode_open_options *options, tenlode_error *err)
{
    *t = (team){.is_leader = true};
    if (options->flags & TENLODE_OPEN_MPI)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "this build has no MPI");
    return TENLODE_OK;
}

void team_leave(team *t)
{
    (void)t;
}

tenlode_status team_agree(const team *t, tenlode_status status, tenlode_error *err)
{
    (void)t;
    (void)err;
    return status;
}

int team_highest(const team *t, int own)
{
    (void)t;
    return own;
}

void team_share(const team *t, void *bytes, size_t size)
{
    (void)t;
    (void)bytes;
    (void)size;
}

adios2_adios *team_start_adios(const team *t)
{
    (void)t;
    return adios2_init_serial();
}

#endif
