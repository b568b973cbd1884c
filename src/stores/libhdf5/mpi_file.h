/* Parallel HDF5: one file that the ranks of a communicator open together, through MPI-IO. */
#ifndef TENLODE_STORES_LIBHDF5_MPI_FILE_H
#define TENLODE_STORES_LIBHDF5_MPI_FILE_H

#include "stores/libhdf5/session.h"

/* Checks the file, names it for libhdf5, and sets up s->file_access and s->transfer. */
TENLODE_NODISCARD tenlode_status h5_mpi_prepare(h5_store *s, bool is_new, tenlode_error *err);

/* Gives a new file, which all ranks have closed, its own name. */
TENLODE_NODISCARD tenlode_status h5_mpi_publish(h5_store *s, tenlode_error *err);

/* Writes the first bytes of a new file, which libhdf5 leaves alone. */
TENLODE_NODISCARD tenlode_status h5_mpi_write_start(h5_store *s, const void *bytes, size_t size,
                                                    tenlode_error *err);

/* Whether this is rank 0, or there is no MPI. */
bool h5_mpi_is_first(const h5_store *s);

/* Each rank keeps its own copy of the metadata, so all must make the same change. */
void h5_mpi_note(h5_store *s, const void *argument, size_t size);
void h5_mpi_note_value(h5_store *s, const store_value *value, const void *elements);

/*
 * Waits for all ranks, and fails on each if `status` is a failure on any, or if they have noted
 * different arguments since the last time. Without MPI: `status`.
 */
TENLODE_NODISCARD tenlode_status h5_mpi_agree(h5_store *s, tenlode_status status,
                                              tenlode_error *err);

/* Collective: replaces the `size` bytes at *elements by rank 0's, until the operation ends. */
TENLODE_NODISCARD tenlode_status h5_mpi_share(h5_store *s, const void **elements, size_t size,
                                              tenlode_error *err);

typedef enum h5_combination { H5_SUM, H5_LARGEST, H5_ANY_BIT } h5_combination;

/* Collective: replaces each word by the combination of all ranks' words at that place. */
void h5_mpi_combine(const h5_store *s, h5_combination how, uint64_t *words, size_t count);

/* Writes elements past libhdf5, which caches none of a parallel file's. */
TENLODE_NODISCARD tenlode_status h5_mpi_write_bytes(h5_store *s, uint64_t offset,
                                                    const uint8_t *bytes, uint64_t size,
                                                    tenlode_error *err);

/* Parallel HDF5 cannot write variable-length strings. This pads them to the longest. */
TENLODE_NODISCARD tenlode_status h5_mpi_fix_strings(h5_store *s, store_value *value,
                                                    const void **elements, tenlode_error *err);

tenlode_status h5_mpi_refuse_strings(tenlode_error *err);
tenlode_status h5_mpi_refuse_difference(tenlode_error *err);

#endif
