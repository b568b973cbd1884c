/* A new file that appears under its name whole, or not at all. */
#ifndef TENLODE_BASE_STAGED_FILE_H
#define TENLODE_BASE_STAGED_FILE_H

#include <stdbool.h>

#include "tenlode/tenlode.h"

typedef struct staged_file {
    int fd; /* read and write; it stays open after publishing */
    int folder_fd;
    int old_fd; /* holds the lock on the file that is being replaced */
    bool replace;
    bool is_published;
    char *name;         /* within the folder */
    char temporary[48]; /* empty while the file has no name at all */
} staged_file;

/* Without `replace`, a name that is taken is TENLODE_ERR_EXISTS, now or when publishing. */
TENLODE_NODISCARD tenlode_status staged_open(staged_file *staged, const char *name, bool replace,
                                             tenlode_error *err);

TENLODE_NODISCARD tenlode_status staged_publish(staged_file *staged, bool sync, tenlode_error *err);

/* Closes it. If it was not published, nothing is left. */
void staged_close(staged_file *staged);

/* All three, for a file that is whole in memory. */
TENLODE_NODISCARD tenlode_status staged_save(const char *name, bool replace, const void *bytes,
                                             size_t size, tenlode_error *err);

#endif
