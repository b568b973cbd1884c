/*
 * Sets the changes to unfinished chunks aside in a nameless file when the cache has no room for
 * them. However many chunks are written in turn, each is then encoded and stored only once.
 */
#ifndef TENLODE_STORES_HDF5_CHUNK_SPILL_H
#define TENLODE_STORES_HDF5_CHUNK_SPILL_H

#include "stores/hdf5/open_tensor.h"

/* Leaves a dirty chunk deferred, and almost empty. False if it had better be stored, or must be. */
bool chunk_spill(hdf5_store *h, cached_chunk *chunk);

/*
 * Brings back what was set aside of a chunk that `is_deferred`. The writes join those in memory.
 * If it had bytes before them, they go to `base`, which has room for the chunk, and *base_size
 * counts them; otherwise that is 0. A failure changes nothing.
 */
TENLODE_NODISCARD tenlode_status chunk_unspill(hdf5_store *h, cached_chunk *chunk, uint8_t *base,
                                               size_t *base_size, tenlode_error *err);

#endif
