/*
 * A new file that appears under its name whole, or not at all. One that replaces another is private
 * until then, and takes over the old one's access. staged_folder.h does the same for a folder.
 */
#ifndef TENLODE_BASE_STAGED_FILE_H
#define TENLODE_BASE_STAGED_FILE_H

#include <stdbool.h>

#include "base/scratch_file.h"
#include "tenlode/tenlode.h"

typedef struct staged_file {
    int fd; /* read and write; it stays open after publishing */
    int folder_fd;
    int old_fd; /* holds the lock on the file that is being replaced */
    bool replace;
    bool replaces_only_empty; /* the caller may set it: a file with bytes then counts as taken */
    bool is_published;
    char *name;                       /* within the folder */
    char temporary[HIDDEN_NAME_SIZE]; /* empty while the file has no name at all */
    char *path;                       /* of the temporary name, if other processes are to open it */
    /* If the caller sets it, its `cancel` is asked just before the name is taken. */
    const tenlode_open_options *options;
} staged_file;

/* What staged_close() leaves, and accepts. */
#define STAGED_NONE ((staged_file){.fd = -1, .folder_fd = -1, .old_fd = -1})

/* Without `replace`, a name that is taken is TENLODE_ERR_EXISTS, now or when publishing. */
TENLODE_NODISCARD tenlode_status staged_open(staged_file *staged, const char *name, bool replace,
                                             tenlode_error *err);

/*
 * The same for a file that other processes fill. It is empty, has no lock, and is at `path` until
 * it is published. They may truncate it, but must not delete it.
 */
TENLODE_NODISCARD tenlode_status staged_open_shared(staged_file *staged, const char *name,
                                                    bool replace, tenlode_error *err);

TENLODE_NODISCARD tenlode_status staged_publish(staged_file *staged, bool sync, tenlode_error *err);

/* Closes it. If it was not published, nothing is left. An error is that of io_close(). */
tenlode_status staged_close(staged_file *staged, tenlode_error *err);

/*
 * All three, around `fill`, which writes the file. `mode` and `options` are a user's, and
 * unchecked: of the options, `cancel` and TENLODE_OPEN_NO_SYNC count. An error has its place.
 */
typedef tenlode_status staged_filler(const void *context, int fd, tenlode_error *err);
TENLODE_NODISCARD tenlode_status staged_save(const char *name, tenlode_mode mode,
                                             const tenlode_open_options *options,
                                             staged_filler *fill, const void *context,
                                             tenlode_error *err);

/* For staged_folder.c. The first opens the folder, and says whether the name is taken. */
TENLODE_NODISCARD tenlode_status staged_begin(staged_file *staged, const char *name, bool replace,
                                              bool *is_taken, tenlode_error *err);
TENLODE_NODISCARD tenlode_status staged_settle_path(staged_file *staged, tenlode_error *err);

#endif
