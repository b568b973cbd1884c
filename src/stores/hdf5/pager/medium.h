/* Where a file's bytes are: behind a descriptor, in memory, or behind the caller's callbacks. */
#ifndef TENLODE_STORES_HDF5_PAGER_MEDIUM_H
#define TENLODE_STORES_HDF5_PAGER_MEDIUM_H

#include "base/io.h"

/* It owns nothing. Memory, and a part of a larger file, can only be read. */
typedef struct medium {
    int fd; /* -1 for the other two */
    const uint8_t *image;
    const tenlode_io *io;
    uint64_t offset; /* where the file starts */
    uint64_t size;   /* 0: to the end, but for an image */
} medium;

TENLODE_NODISCARD tenlode_status medium_size(const medium *m, uint64_t *size, tenlode_error *err);
TENLODE_NODISCARD tenlode_status medium_read(const medium *m, uint64_t offset, void *dst,
                                             size_t size, tenlode_error *err);
TENLODE_NODISCARD tenlode_status medium_write(const medium *m, uint64_t offset, const void *src,
                                              size_t size, tenlode_error *err);
TENLODE_NODISCARD tenlode_status medium_sync(const medium *m, tenlode_error *err);

/* Never to more than it has. */
TENLODE_NODISCARD tenlode_status medium_cut(const medium *m, uint64_t size, tenlode_error *err);

/* Sets the disk to work on what was written. Only a hint: a sync reports any failure. */
void medium_write_back(const medium *m);

/* Whether those bytes surely have no room on disk, and data follows them. */
bool medium_is_hole(const medium *m, uint64_t offset, size_t size);

#endif
