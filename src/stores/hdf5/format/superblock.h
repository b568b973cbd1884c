/* The superblock and its extension (II.A, II.C). */
#ifndef TENLODE_STORES_HDF5_FORMAT_SUPERBLOCK_H
#define TENLODE_STORES_HDF5_FORMAT_SUPERBLOCK_H

#include "stores/hdf5/format/source.h"
#include "stores/store.h"

typedef struct superblock {
    uint64_t root;
    uint64_t shared_table; /* of messages that objects share, or HDF5_UNDEFINED */
    uint32_t shared_indexes;
} superblock;

/* Finds and checks the superblock, and sets up the `file` of a source that is all zeros. */
TENLODE_NODISCARD tenlode_status superblock_read(const store_request *request, source *s,
                                                 superblock *out, tenlode_error *err);

#endif
