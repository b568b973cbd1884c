/*
 * The new tensors of a parallel file whose bytes are not in it yet. All ranks keep the same list.
 *
 * A new tensor must read as zeros, but its space may hold old bytes. Filling it would double the
 * cost of the usual case, in which the first slices cover it. So it is noted as blank, and zeroed
 * only if something else comes first: fewer slices, a read, a removal, a commit or a full list.
 *
 * A small tensor that the slices do cover is then held where every rank has it, to be written in
 * one piece with its neighbours.
 */
#ifndef TENLODE_STORES_LIBHDF5_MPI_PENDING_H
#define TENLODE_STORES_LIBHDF5_MPI_PENDING_H

#include "stores/libhdf5/session.h"

typedef struct h5_pending {
    uint64_t offset;
    uint64_t size;
    const uint8_t *held; /* NULL for a blank */
    hid_t defined_as;    /* which may be closed by now */
} h5_pending;

/* Collective. `tensor` is new, contiguous and not filled. */
TENLODE_NODISCARD tenlode_status h5_mpi_note_blank(h5_store *s, hid_t tensor, uint64_t size,
                                                   tenlode_error *err);

/* As H5Dget_offset(), but quick for the tensor that was defined last. */
haddr_t h5_mpi_offset_of(const h5_store *s, hid_t tensor);

/* That of the tensor at this offset in the file, or NULL. */
h5_pending *h5_mpi_find_pending(const h5_store *s, haddr_t offset);

/* Whether it is a small blank. */
bool h5_mpi_can_hold(const h5_pending *pending);

/* Where the elements of such a one can be put, in whole words. */
static inline void *h5_mpi_next_room(const h5_store *s)
{
    return s->shelf.bytes + s->shelf.used;
}

/* Collective, once they are there. */
TENLODE_NODISCARD tenlode_status h5_mpi_hold(h5_store *s, h5_pending *blank, tenlode_error *err);

/* Collective: takes it off the list, and writes it unless slices are about to cover it. */
TENLODE_NODISCARD tenlode_status h5_mpi_settle(h5_store *s, h5_pending *pending, bool is_covered,
                                               tenlode_error *err);

/* Collective, unless the list is empty: comes before a commit, and before space is freed. */
TENLODE_NODISCARD tenlode_status h5_mpi_settle_all(h5_store *s, tenlode_error *err);

/* Likewise before a discard, but with no message, since a rank may have failed. */
void h5_mpi_settle_quietly(h5_store *s);

/* Comes before a rank reads, on its own. */
TENLODE_NODISCARD tenlode_status h5_mpi_begin_read(h5_store *s, hid_t tensor, tenlode_error *err);

#endif
