/* Getting at a file's bytes: its descriptor and lock, or its memory or callbacks, and its pager. */
#ifndef TENLODE_API_ACQUIRE_H
#define TENLODE_API_ACQUIRE_H

#include "api/file.h"

/* Settles the format, and fills in the request. Call file_release() whatever the result. */
TENLODE_NODISCARD tenlode_status file_acquire(tenlode_file *file, tenlode_error *err);

/* The store is closed already. */
tenlode_status file_release(tenlode_file *file, tenlode_error *err);

/* To a caller who would have updated the file, one that appears meanwhile is busy. */
TENLODE_NODISCARD tenlode_status file_explain_rival(const tenlode_file *file, tenlode_status status,
                                                    tenlode_error *err);

/* Whether the name now leads to another file than the open one. */
bool file_is_replaced(const tenlode_file *file);

/*
 * Tries to open the name as a file that needs a descriptor, and leaves that for file_acquire().
 * Success spares the caller a look at whether it exists, or is a folder.
 */
bool file_opens_as_regular(store_request *request);

#endif
