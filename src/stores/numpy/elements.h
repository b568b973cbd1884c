/* Delivers the elements of one .npy array, wherever its bytes are. */
#ifndef TENLODE_STORES_NUMPY_ELEMENTS_H
#define TENLODE_STORES_NUMPY_ELEMENTS_H

#include "stores/numpy/header.h"
#include "stores/zip/archive.h"

/* A whole .npy file: in memory, else a member that is inflated as it is read, else in `fd`. */
typedef struct npy_source {
    const uint8_t *memory;
    const archive_services *zip;
    archive *archive;
    uint64_t member;
    int fd;
    uint64_t offset;
    uint32_t threads;
} npy_source;

TENLODE_NODISCARD tenlode_status npy_source_read(const npy_source *source, uint64_t position,
                                                 void *dst, size_t size, tenlode_error *err);

/* Rows of an array in Fortran order that were read ahead. Without a `count` it is empty. */
typedef struct npy_band {
    uint64_t first, count;
    uint64_t most_bytes;
    buffer elements;
} npy_band;

/* As store_ops.read(). Fortran order needs a source that can go back cheaply. */
TENLODE_NODISCARD tenlode_status npy_deliver(const npy_source *source, const npy_header *header,
                                             npy_band *band, const tenlode_range *slice,
                                             store_sink *sink, tenlode_error *err);

#endif
