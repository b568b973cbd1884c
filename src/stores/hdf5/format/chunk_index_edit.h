/*
 * Changes to chunk indexes of every kind. An index is made with its first chunk, so each of these
 * may change the tensor's `layout`, which its header must then be given.
 */
#ifndef TENLODE_STORES_HDF5_FORMAT_CHUNK_INDEX_EDIT_H
#define TENLODE_STORES_HDF5_FORMAT_CHUNK_INDEX_EDIT_H

#include "stores/hdf5/format/chunk_index.h"

/*
 * Notes where a chunk is; with CHUNK_NOWHERE, that a stored one is gone. The caller allocates and
 * releases chunks. An implicit index has a place for each, and cannot be told another.
 */
TENLODE_NODISCARD tenlode_status chunk_index_set(source *s, stored_tensor *tensor,
                                                 const uint64_t *cell, const chunk_place *place,
                                                 tenlode_error *err);

/* Allocates the places of an implicit index, which a tensor that was always empty may lack. */
TENLODE_NODISCARD tenlode_status chunk_index_reserve(source *s, stored_tensor *tensor,
                                                     tenlode_error *err);

/* Releases the index and its chunks. */
TENLODE_NODISCARD tenlode_status chunk_index_release(source *s, const stored_tensor *tensor,
                                                     tenlode_error *err);

#endif
