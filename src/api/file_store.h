/* Gives a file its store, and takes it away. */
#ifndef TENLODE_API_FILE_STORE_H
#define TENLODE_API_FILE_STORE_H

#include "api/file.h"

/* Makes `s` the file's store; NULL closes all its handles. */
void views_set_store(tenlode_file *file, store *s);

/* Closes all its handles, and the fallback. */
void file_close_store(tenlode_file *file);

/* Makes every later change and commit fail with this error. */
void file_break(tenlode_file *file, const tenlode_error *why);

#endif
