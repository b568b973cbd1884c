/* Deflated members that are read out of order are inflated once, into a nameless temporary file. */
#ifndef TENLODE_STORES_NUMPY_UNPACKED_H
#define TENLODE_STORES_NUMPY_UNPACKED_H

#include "base/scratch_file.h"
#include "stores/numpy/elements.h"

/*
 * Copies the `size` bytes of `source`, which also compares their checksum, and tells where they
 * lie. If there is no room for them, *fd is -1: that is no error.
 */
TENLODE_NODISCARD tenlode_status unpacked_add(scratch_file *file, const npy_source *source,
                                              uint64_t size, int *fd, uint64_t *offset,
                                              tenlode_error *err);

#endif
