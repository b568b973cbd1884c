/* Where an HDF5 file starts. */
#ifndef TENLODE_STORES_HDF5_PAGER_SIGNATURE_H
#define TENLODE_STORES_HDF5_PAGER_SIGNATURE_H

#include "tenlode/tenlode.h"

#define HDF5_SIGNATURE "\x89HDF\r\n\x1a\n"
#define HDF5_SIGNATURE_SIZE 8

/* Set in the superblock's version, the byte after the signature, while a commit overwrites data. */
#define HDF5_FENCE_BIT 0x80

/*
 * Looks for the superblock in the `size` bytes from `offset`: at 0, or after a user block at 512,
 * 1024, 2048, ... *found counts from `offset`. TENLODE_ERR_FORMAT if there is none.
 */
TENLODE_NODISCARD tenlode_status hdf5_find_superblock(int fd, uint64_t offset, uint64_t size,
                                                      uint64_t *found, tenlode_error *err);

#endif
