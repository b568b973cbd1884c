/*
 * The memory in which the ranks hold small tensors. At first each has its own. Ranks on one machine
 * can come to share one, so that their slices need no message.
 */
#ifndef TENLODE_STORES_LIBHDF5_MPI_SHELF_H
#define TENLODE_STORES_LIBHDF5_MPI_SHELF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define H5_SHELF_BYTES ((size_t)1 << 20)

/* All zeros is one without memory. */
typedef struct h5_shelf {
    uint8_t *bytes; /* aligned for words */
    size_t used;
    bool is_shared;
    bool cannot_be_shared;
    int64_t window; /* MPI's, as a Fortran handle */
} h5_shelf;

/* False if there is no memory. */
bool h5_shelf_reserve(h5_shelf *shelf);

/* Collective, on an empty one, which stays as it is if the ranks cannot share memory. */
void h5_shelf_share(h5_shelf *shelf, int64_t communicator);

/* On a shared one, a writer calls this before its message, and a reader after it has come. */
void h5_shelf_sync(const h5_shelf *shelf);

/* Collective if it is shared, unless MPI_Finalize() has come first. */
void h5_shelf_free(h5_shelf *shelf, bool is_mpi_running);

#endif
