/*
 * One file or stream shared by the ranks of an MPI communicator. The library must have been built
 * with TENLODE_MPI, against the same MPI as the caller.
 *
 * Every rank makes the same calls in the same order, with the same arguments, except that:
 * - the slice and the elements of a tenlode_write() are each rank's own, and may be empty;
 * - a reader finds, walks and reads what it likes. Opening, steps and closing stay collective.
 */
#ifndef TENLODE_MPI_H
#define TENLODE_MPI_H

#include <mpi.h>

#include "tenlode/tenlode.h"

/* Makes tenlode_open() with these options collective over `comm`. */
static inline void tenlode_use_mpi(tenlode_open_options *options, MPI_Comm comm)
{
    options->flags |= TENLODE_OPEN_MPI;
    options->mpi_comm = MPI_Comm_c2f(comm);
}

#endif
