/* The superblock and its extension (II.A, II.C), with which a source is opened and committed. */
#ifndef TENLODE_STORES_HDF5_FORMAT_SUPERBLOCK_H
#define TENLODE_STORES_HDF5_FORMAT_SUPERBLOCK_H

#include "stores/hdf5/format/source.h"
#include "stores/store.h"

typedef struct superblock {
    uint64_t root;         /* HDF5_UNDEFINED in a new file, until it is set */
    uint64_t shared_table; /* of messages that objects share, or HDF5_UNDEFINED */
    uint32_t shared_indexes;
    uint32_t version;
    bool has_space_strategy; /* one other than the default, which came with libhdf5 1.10 */
} superblock;

/*
 * Sets up a source that is all zeros, in the request's mode: it reads the superblock, or makes room
 * for a new one. A file whose space we cannot manage is TENLODE_ERR_UNSUPPORTED for an update.
 * Release the source whatever the result.
 */
TENLODE_NODISCARD tenlode_status superblock_open(const store_request *request, source *s,
                                                 superblock *out, tenlode_error *err);

/*
 * Tells a writer's pager where the file ends, before any store has it. A superblock that is
 * damaged, or that another writer has marked, tells nothing: that is for the store to report. Of
 * one with no checksum, an update believes the end only when it commits.
 */
TENLODE_NODISCARD tenlode_status superblock_trim(pager *p, bool is_recovery, tenlode_error *err);

/*
 * Versions 0 and 1 hold a copy of the root's symbol table message. Call this when the root stops
 * being a symbol table, or that message changes.
 */
TENLODE_NODISCARD tenlode_status superblock_forget_root_table(source *s, const superblock *block,
                                                              tenlode_error *err);

/* Stores the root and the end of the file, and commits. With no change, it writes nothing. */
TENLODE_NODISCARD tenlode_status superblock_commit(source *s, const superblock *block,
                                                   tenlode_error *err);

#endif
