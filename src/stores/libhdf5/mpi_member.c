#include "stores/libhdf5/mpi_member.h"

#include "stores/libhdf5/mpi_file.h"
#include "stores/libhdf5/mpi_pending.h"

#ifdef HAVE_PARALLEL_HDF5

/*
 * MPI_Finalize() calls this before it closes libhdf5, which knows nothing of what we hold. The file
 * stays open, for a callback of the program's own may yet commit it.
 */
static int on_finalizing(MPI_Comm self, int key, void *member, void *unused)
{
    (void)self, (void)key, (void)unused;
    h5_store *s = member;
    if (!s->is_cut_off && !s->is_unpublished)
        H5_QUIETLY(h5_mpi_settle_quietly(s));
    s->watches_finalizing = false;
    return MPI_SUCCESS;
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
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalizing, &s->finalizing_key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, s->finalizing_key, s);
    s->has_joined = s->watches_finalizing = true;
    return TENLODE_OK;
}

void h5_mpi_leave(h5_store *s)
{
    int has_ended = 0;
    tenlode_error ignored;
    (void)staged_close(&s->staged, NULL);
    if (!s->has_joined || MPI_Finalized(&has_ended) != MPI_SUCCESS || has_ended) {
        h5_shelf_free(&s->shelf, false);
        return;
    }
    /* No rank returns before the file is gone. */
    if (s->is_unpublished)
        (void)!h5_mpi_agree(s, TENLODE_OK, &ignored);
    s->is_cut_off = true;
    if (s->watches_finalizing)
        MPI_Comm_delete_attr(MPI_COMM_SELF, s->finalizing_key);
    MPI_Comm_free_keyval(&s->finalizing_key);
    h5_shelf_free(&s->shelf, true);
    MPI_Comm_free(&(MPI_Comm){MPI_Comm_f2c((MPI_Fint)s->communicator)});
}

#else

tenlode_status h5_mpi_join(h5_store *s, tenlode_error *err)
{
    (void)s;
    return error_set(err, TENLODE_ERR_UNSUPPORTED, "this build has no parallel HDF5");
}

void h5_mpi_leave(h5_store *s)
{
    (void)s;
}

#endif
