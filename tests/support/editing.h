/* An HDF5 file that is open for editing below the store, for tests of its structures. */
#ifndef TENLODE_TESTS_EDITING_H
#define TENLODE_TESTS_EDITING_H

#include "stores/hdf5/format/superblock.h"

typedef struct edited_file {
    store_request request;
    superblock superblock;
    source source;
} edited_file;

/* TENLODE_REPLACE makes a file with no root yet; TENLODE_UPDATE and TENLODE_READ open one. */
edited_file *editing_open(const char *name, tenlode_mode mode);

void editing_commit(edited_file *file);

/* Abandons what was not committed. */
void editing_close(edited_file *file);

#endif
