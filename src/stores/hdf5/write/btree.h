/* III.A.1: version 1 B-trees, built bottom up from records that are in order. */
#ifndef TENLODE_STORES_HDF5_WRITE_BTREE_H
#define TENLODE_STORES_HDF5_WRITE_BTREE_H

#include "stores/hdf5/write/output.h"

/*
 * `records` holds a key and a child's address in turn, for at least one child, and then the key
 * that ends the last. It is used up. `type` is HDF5_BTREE1_...
 */
TENLODE_NODISCARD tenlode_status btree_write(output *out, uint8_t type, size_t key_size,
                                             packer *records, packer *scratch, uint64_t *root,
                                             tenlode_error *err);

#endif
