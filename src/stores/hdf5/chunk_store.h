/* Moves the chunks of open tensors between the cache and the file. */
#ifndef TENLODE_STORES_HDF5_CHUNK_STORE_H
#define TENLODE_STORES_HDF5_CHUNK_STORE_H

#include "stores/hdf5/open_tensor.h"

static inline chunk_key chunk_key_of(open_tensor *t, const uint64_t *cell)
{
    return (chunk_key){&t->chunks, 0, t->value.rank, cell};
}

/* For scattered writes, contiguous storage is cut into bands of about this size, as if chunks. */
#define BAND_BYTES (256 << 10)
uint64_t band_address(const open_tensor *t, const uint64_t *cell);

/* Makes sure of `h->chunks`, which all of these need. */
TENLODE_NODISCARD tenlode_status chunks_prepare(hdf5_store *h, tenlode_error *err);

/* Gives the cache's entry, which has the chunk's place and may have no bytes. */
TENLODE_NODISCARD tenlode_status chunk_get(hdf5_store *h, open_tensor *t, const uint64_t *cell,
                                           cached_chunk **chunk, tenlode_error *err);

/* Gives bytes to a clean chunk that has none, or to one that `is_deferred`. */
TENLODE_NODISCARD tenlode_status chunk_load(hdf5_store *h, cached_chunk *chunk, tenlode_error *err);

/* Stores encoded bytes in place of what the file and the cache have of a chunk. */
TENLODE_NODISCARD tenlode_status chunk_overwrite(hdf5_store *h, open_tensor *t,
                                                 const uint64_t *cell, const store_chunk *stored,
                                                 tenlode_error *err);

/* Stores the dirty chunks of a tensor, or of all if `t` is NULL. */
TENLODE_NODISCARD tenlode_status chunks_store_dirty(hdf5_store *h, open_tensor *t,
                                                    tenlode_error *err);

/* Ends a change to `chunk`, which may then be gone: stores what is due, and keeps to the budget. */
TENLODE_NODISCARD tenlode_status chunks_settle(hdf5_store *h, cached_chunk *chunk,
                                               tenlode_error *err);

/* Precedes a read of a slice (NULL: everything), which would not see writes that are deferred. */
TENLODE_NODISCARD tenlode_status chunks_expose(hdf5_store *h, open_tensor *t,
                                               const tenlode_range *slice, tenlode_error *err);

#endif
