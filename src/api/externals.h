/*
 * The other files that a file leads to, by external links or virtual tensors. Each lasts as long as
 * the file that led to it, but only the few that were used last hold a descriptor.
 */
#ifndef TENLODE_API_EXTERNALS_H
#define TENLODE_API_EXTERNALS_H

#include "api/file.h"

/* The real path of the file that `file` calls `name`. Release *real with free(). */
TENLODE_NODISCARD tenlode_status external_locate(const tenlode_file *file, const char *name,
                                                 char **real, tenlode_error *err);

/* Opens the HDF5 file that `file` calls `name`, for reading. It may be `file`'s owner itself. */
TENLODE_NODISCARD tenlode_status file_open_external(tenlode_file *file, const char *name,
                                                    tenlode_file **out, tenlode_error *err);

/* Between these two an external file is open. view_take() and view_return() call them. */
TENLODE_NODISCARD tenlode_status external_pin(tenlode_file *file, tenlode_error *err);
void external_unpin(tenlode_file *file);

/* Visits the files that `owner` led to. None may be in use. */
void externals_visit(tenlode_file *owner, void (*visit)(tenlode_file *file));

/* Each is opened anew, at its last commit, when it is next used. None may be in use. */
void externals_refresh(tenlode_file *owner);

#endif
