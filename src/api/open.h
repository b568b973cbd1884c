/* The store of a file whose bytes are at hand. */
#ifndef TENLODE_API_OPEN_H
#define TENLODE_API_OPEN_H

#include "api/file.h"

TENLODE_NODISCARD tenlode_status file_open_store(tenlode_file *file, tenlode_error *err);

/* A reader lets go of its store and its descriptor, and gets them again. Its nodes stay. */
void file_suspend(tenlode_file *file);
TENLODE_NODISCARD tenlode_status file_resume(tenlode_file *file, tenlode_error *err);

/* The last step of tenlode_discard(), and all of it for a file that was never used. NULL is fine.
 */
void file_free(tenlode_file *file);

#endif
