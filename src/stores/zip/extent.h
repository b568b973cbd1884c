/* A part of a descriptor, as the file that libzip reads or writes an archive in. */
#ifndef TENLODE_STORES_ZIP_EXTENT_H
#define TENLODE_STORES_ZIP_EXTENT_H

#include <zip.h>

#include "stores/zip/archive.h"

typedef struct extent {
    int fd;
    uint64_t offset;
    uint64_t size;
    uint64_t position;
    uint64_t last_read; /* where in the extent the latest read began */
    zip_error_t error;
    tenlode_error failure; /* ours, which says more than libzip's; TENLODE_OK if there was none */
} extent;

/* `file` must outlive *out. `flags` are those of zip_open(). */
TENLODE_NODISCARD tenlode_status extent_open(extent *file, int flags, zip_t **out,
                                             tenlode_error *err);

/* What a callback returns to libzip once `failure` is set. */
zip_int64_t extent_fail(extent *file);

/* Answers ZIP_SOURCE_ERROR. */
zip_int64_t extent_tell_error(extent *file, void *data, zip_uint64_t size);

/* Sets the error for a call of libzip that failed, and returns its status. */
tenlode_status extent_explain(extent *file, zip_error_t *error, tenlode_error *err);

tenlode_status archive_write(int fd, const archive_addition *additions, size_t count,
                             tenlode_error *err);

#endif
