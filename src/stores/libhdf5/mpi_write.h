/*
 * How ranks write the elements of a tensor in a parallel file.
 *
 * A new tensor must read as zeros, but its space may hold old bytes. Filling it would double the
 * cost of the usual case, in which the first slices cover it. So it is noted as blank, and zeroed
 * only if something else comes first: fewer slices, a read, a removal or a commit.
 */
#ifndef TENLODE_STORES_LIBHDF5_MPI_WRITE_H
#define TENLODE_STORES_LIBHDF5_MPI_WRITE_H

#include "stores/libhdf5/session.h"

/* Collective. `tensor` is new, contiguous and not filled. */
TENLODE_NODISCARD tenlode_status h5_mpi_note_blank(h5_store *s, hid_t tensor, uint64_t size,
                                                   tenlode_error *err);

/*
 * Collective: writes the ranks' slices, of `count` elements each, if each is one run of bytes.
 * Unless *is_done, which is the same on all ranks, a collective H5Dwrite() must follow.
 */
TENLODE_NODISCARD tenlode_status h5_mpi_write_runs(h5_store *s, hid_t tensor,
                                                   const store_value *value,
                                                   const tenlode_range *slice, uint64_t count,
                                                   const void *elements, bool *is_done,
                                                   tenlode_error *err);

/* Comes before a rank reads, on its own. */
TENLODE_NODISCARD tenlode_status h5_mpi_begin_read(h5_store *s, hid_t tensor, tenlode_error *err);

/* Collective: comes before a commit, and before space is freed. Without MPI it does nothing. */
TENLODE_NODISCARD tenlode_status h5_mpi_zero_blanks(h5_store *s, tenlode_error *err);

#endif
