/*
 * In a file that is open for writing, parallel HDF5 gives a tensor its space when it is opened. A
 * rank must not do that alone, so all ranks do it at the start, for each tensor that has none.
 */
#ifndef TENLODE_STORES_LIBHDF5_MPI_UPDATE_H
#define TENLODE_STORES_LIBHDF5_MPI_UPDATE_H

#include "stores/libhdf5/session.h"

/* Collective: opens an existing file for writing, as s->file. */
TENLODE_NODISCARD tenlode_status h5_mpi_open_for_update(h5_store *s, tenlode_error *err);

#endif
