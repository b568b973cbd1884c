/* Edits the version 1 B-tree of a tensor's chunks, which is the index of all that we define. */
#ifndef TENLODE_STORES_HDF5_FORMAT_CHUNK_BTREE1_H
#define TENLODE_STORES_HDF5_FORMAT_CHUNK_BTREE1_H

#include "stores/hdf5/format/chunk_scan.h"

/* As chunk_index_set(). */
TENLODE_NODISCARD tenlode_status chunk_btree1_set(source *s, stored_tensor *tensor,
                                                  const uint64_t *cell, const chunk_place *place,
                                                  tenlode_error *err);

/* For a tensor that has no index yet: gather its chunks in order, and build the tree at once. */
TENLODE_NODISCARD tenlode_status chunk_btree1_gather(const source *s, const stored_tensor *tensor,
                                                     const uint64_t *cell, const chunk_place *place,
                                                     buffer *records, tenlode_error *err);
TENLODE_NODISCARD tenlode_status chunk_btree1_build(source *s, stored_tensor *tensor,
                                                    buffer *records, tenlode_error *err);

/* Releases the nodes, but not the chunks. */
TENLODE_NODISCARD tenlode_status chunk_btree1_release(source *s, const stored_tensor *tensor,
                                                      tenlode_error *err);

#endif
