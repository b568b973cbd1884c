/* How ranks write the elements of a tensor in a parallel file. */
#ifndef TENLODE_STORES_LIBHDF5_MPI_WRITE_H
#define TENLODE_STORES_LIBHDF5_MPI_WRITE_H

#include "stores/libhdf5/session.h"

/*
 * Collective: compares what the ranks have noted, and begins the change. Writes their slices if the
 * tensor is compact, or new and small, or if each is one run of bytes. Unless *is_done, which is
 * the same on all ranks, a collective H5Dwrite() must follow.
 */
TENLODE_NODISCARD tenlode_status h5_mpi_write_slices(h5_store *s, const h5_target *target,
                                                     const tenlode_range *slice,
                                                     const void *elements, bool *is_done,
                                                     tenlode_error *err);

/* Collective: the smallest box that has the slices of all ranks. False if they are all empty. */
bool h5_mpi_enclose(const h5_store *s, uint32_t rank, const tenlode_range *slice,
                    tenlode_range *box);

#endif
