/*
 * The tensor that ranks define most often: contiguous numbers under a free name, with no options.
 * Its description is known beforehand, which saves more time than libhdf5 takes to create it.
 */
#ifndef TENLODE_STORES_LIBHDF5_MPI_DEFINE_H
#define TENLODE_STORES_LIBHDF5_MPI_DEFINE_H

#include "stores/libhdf5/session.h"

/* *out is the new tensor, open and described, or NULL if this one is not so plain. */
TENLODE_NODISCARD tenlode_status h5_mpi_define_plain(h5_store *s, const char *path,
                                                     const store_definition *definition,
                                                     h5_object **out, tenlode_error *err);

#endif
