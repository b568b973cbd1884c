/* A store's time among the ranks. It ends when the store is closed, or else in MPI_Finalize(). */
#ifndef TENLODE_STORES_LIBHDF5_MPI_MEMBER_H
#define TENLODE_STORES_LIBHDF5_MPI_MEMBER_H

#include "stores/libhdf5/session.h"

/* Collective: sets the store's `communicator`, `rank` and `ranks`. */
TENLODE_NODISCARD tenlode_status h5_mpi_join(h5_store *s, tenlode_error *err);

/* Closes the file without a commit. Collective, if the store has joined and not left. */
void h5_mpi_leave(h5_store *s);

#endif
