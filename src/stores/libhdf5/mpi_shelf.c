#include "stores/libhdf5/mpi_shelf.h"

#include <hdf5.h>
#include <stdlib.h>

bool h5_shelf_reserve(h5_shelf *shelf)
{
    if (!shelf->bytes)
        shelf->bytes = malloc(H5_SHELF_BYTES);
    return shelf->bytes;
}

#ifdef HAVE_PARALLEL_HDF5

static MPI_Win window_of(const h5_shelf *shelf)
{
    return MPI_Win_f2c((MPI_Fint)shelf->window);
}

/* Gives NULL on every rank if it fails on any. Those that have a window then cannot free it. */
static uint8_t *make_window(MPI_Comm ranks, MPI_Win *window)
{
    int rank, unit;
    MPI_Aint size = 0;
    void *bytes = NULL;

    MPI_Comm_rank(ranks, &rank);
    MPI_Comm_set_errhandler(ranks, MPI_ERRORS_RETURN);
    int is_made = MPI_Win_allocate_shared(rank ? 0 : (MPI_Aint)H5_SHELF_BYTES, 1, MPI_INFO_NULL,
                                          ranks, (void *)&bytes, window) == MPI_SUCCESS &&
                  MPI_Win_shared_query(*window, 0, &size, &unit, (void *)&bytes) == MPI_SUCCESS &&
                  size >= (MPI_Aint)H5_SHELF_BYTES &&
                  MPI_Win_lock_all(MPI_MODE_NOCHECK, *window) == MPI_SUCCESS;
    MPI_Allreduce(MPI_IN_PLACE, &is_made, 1, MPI_INT, MPI_MIN, ranks);
    return is_made ? bytes : NULL;
}

void h5_shelf_share(h5_shelf *shelf, int64_t communicator)
{
    if (shelf->is_shared || shelf->cannot_be_shared)
        return;
    MPI_Comm all = MPI_Comm_f2c((MPI_Fint)communicator), near;
    MPI_Win window;
    int all_count, near_count;

    shelf->cannot_be_shared = true;
    if (MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &near) != MPI_SUCCESS)
        return;
    MPI_Comm_size(all, &all_count);
    MPI_Comm_size(near, &near_count);
    uint8_t *bytes = near_count == all_count ? make_window(near, &window) : NULL;
    MPI_Comm_free(&near);
    if (!bytes)
        return;
    free(shelf->bytes);
    *shelf = (h5_shelf){.bytes = bytes, .is_shared = true, .window = MPI_Win_c2f(window)};
}

void h5_shelf_sync(const h5_shelf *shelf)
{
    MPI_Win_sync(window_of(shelf));
}

static void free_window(const h5_shelf *shelf)
{
    MPI_Win window = window_of(shelf);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

#else

void h5_shelf_share(h5_shelf *shelf, int64_t communicator)
{
    (void)shelf, (void)communicator;
}

void h5_shelf_sync(const h5_shelf *shelf)
{
    (void)shelf;
}

static void free_window(const h5_shelf *shelf)
{
    (void)shelf;
}

#endif

void h5_shelf_free(h5_shelf *shelf, bool is_mpi_running)
{
    if (!shelf->is_shared)
        free(shelf->bytes);
    else if (is_mpi_running)
        free_window(shelf);
    *shelf = (h5_shelf){0};
}
