/* From the ids of objects, which references hold, to their paths. It is built on first need. */
#ifndef TENLODE_API_IDS_H
#define TENLODE_API_IDS_H

#include "api/file.h"

/* A writer has made or moved an object at `path`. This costs nothing before the first need. */
void ids_note(tenlode_file *file, const char *path);

/* Drops all that is known. No other thread may use the file. */
void ids_forget(tenlode_file *file);

#endif
