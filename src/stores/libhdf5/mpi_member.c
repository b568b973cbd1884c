#include "stores/libhdf5/mpi_member.h"

#include "stores/libhdf5/mpi_file.h"
#include "stores/libhdf5/operations.h"

static void close_file(h5_store *s)
{
    if (!s->is_cut_off)
        H5_QUIETLY(h5_close_file(s));
    s->is_cut_off = true;
    h5_mpi_abandon(s);
    h5_shelf_free(&s->shelf);
}

#ifdef HAVE_PARALLEL_HDF5

/* MPI_Finalize() calls this before it closes libhdf5, which knows nothing of what we hold. */
static int on_leaving(MPI_Comm self, int key, void *member, void *unused)
{
    (void)self, (void)unused;
    h5_store *s = member;
    MPI_Comm own = MPI_Comm_f2c((MPI_Fint)s->communicator);
    close_file(s);
    s->has_joined = false;
    MPI_Comm_free_keyval(&key);
    return MPI_Comm_free(&own);
}

tenlode_status h5_mpi_join(h5_store *s, tenlode_error *err)
{
    int has_started, has_ended;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    if (!has_started || has_ended)
        return error_set(err, TENLODE_ERR_ARGUMENT, "MPI is not running: call MPI_Init() first");
    MPI_Comm given = MPI_Comm_f2c((MPI_Fint)s->request->options.mpi_comm), own;
    if (given == MPI_COMM_NULL)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the communicator is MPI_COMM_NULL");
    if (MPI_Comm_dup(given, &own) != MPI_SUCCESS)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the MPI communicator is not valid");
    s->communicator = MPI_Comm_c2f(own);
    MPI_Comm_rank(own, &s->rank);
    MPI_Comm_size(own, &s->ranks);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_leaving, &s->leaving_key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, s->leaving_key, s);
    s->has_joined = true;
    return TENLODE_OK;
}

void h5_mpi_leave(h5_store *s)
{
    if (s->has_joined)
        MPI_Comm_delete_attr(MPI_COMM_SELF, s->leaving_key);
    else
        close_file(s);
}

#else

tenlode_status h5_mpi_join(h5_store *s, tenlode_error *err)
{
    (void)s;
    return error_set(err, TENLODE_ERR_UNSUPPORTED, "this build has no parallel HDF5");
}

void h5_mpi_leave(h5_store *s)
{
    close_file(s);
}

#endif
