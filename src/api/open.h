/* The store of a file whose bytes are at hand. */
#ifndef TENLODE_API_OPEN_H
#define TENLODE_API_OPEN_H

#include "api/file.h"

TENLODE_NODISCARD tenlode_status file_open_store(tenlode_file *file, tenlode_error *err);

/* Closes all its handles, and the fallback. */
void file_close_store(tenlode_file *file);

#endif
