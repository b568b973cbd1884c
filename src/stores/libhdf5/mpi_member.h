/* A store's time among the ranks, and what it takes from MPI for that. */
#ifndef TENLODE_STORES_LIBHDF5_MPI_MEMBER_H
#define TENLODE_STORES_LIBHDF5_MPI_MEMBER_H

#include "stores/libhdf5/session.h"

/* Collective: sets the store's `communicator`, `rank` and `ranks`. */
TENLODE_NODISCARD tenlode_status h5_mpi_join(h5_store *s, tenlode_error *err);

/* Collective, once libhdf5 has closed the file. A new one that was never published is removed. */
void h5_mpi_leave(h5_store *s);

#endif
