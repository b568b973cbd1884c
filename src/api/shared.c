#include "tenlode/shared.h"

#include <errno.h>
#include <libgen.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/file.h"
#include "base/error.h"
#include "base/options.h"

typedef struct writer {
    tenlode_file *file;
    tenlode_format format;
    const void *party;
    pid_t process;
    uint64_t users;
    char *path;
    bool is_resolved; /* until a second file is opened, `path` may end in a symbolic link */
    struct writer *next;
} writer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static writer *writers;

static char *path_in_folder(const char *folder, const char *name)
{
    const char *slash = strrchr(name, '/'), *last = slash ? slash + 1 : name;
    char *path = malloc(strlen(folder) + strlen(last) + 2);

    if (path)
        (void)stpcpy(stpcpy(stpcpy(path, folder[1] ? folder : ""), "/"), last);
    return path;
}

/* The full name of a file that need not exist yet, or NULL. */
static char *full_path(const char *name)
{
    char *path = realpath(name, NULL);
    char *copy = path ? NULL : strdup(name);
    char *folder = copy ? realpath(dirname(copy), NULL) : NULL;

    if (folder)
        path = path_in_folder(folder, name);
    free(folder);
    free(copy);
    return path;
}

static const char *resolved_path(writer *w)
{
    char *path = w->is_resolved ? NULL : realpath(w->path, NULL);

    if (path) {
        free(w->path);
        w->path = path;
        w->is_resolved = true;
    }
    return w->path;
}

/* A copy of the record of that file's writer, which gains `users`; its `file` is NULL if none. */
static writer find_writer(const void *party, const char *name, uint64_t users)
{
    writer found = {0};
    pthread_mutex_lock(&lock);
    char *path = writers ? full_path(name) : NULL;
    for (writer *w = writers; w && path && !found.file; w = w->next)
        if (w->party == party && strcmp(resolved_path(w), path) == 0 && w->process == getpid()) {
            w->users += users;
            found = *w;
        }
    pthread_mutex_unlock(&lock);
    free(path);
    return found;
}

static tenlode_status add_writer(const void *party, const char *name, tenlode_file *file,
                                 tenlode_error *err)
{
    tenlode_file_info info;
    tenlode_describe_file(file, &info);
    const char *folder = file->request.folder;
    char *path = folder && info.format == TENLODE_FORMAT_HDF5 ? path_in_folder(folder, name)
                                                              : full_path(name);
    if (!path)
        return error_system(err, errno, "its full name cannot be found");
    writer *added = malloc(sizeof *added);
    if (!added) {
        free(path);
        return error_memory(err);
    }
    pthread_mutex_lock(&lock);
    *added = (writer){file, info.format, party, getpid(), 1, path, false, writers};
    writers = added;
    pthread_mutex_unlock(&lock);
    return TENLODE_OK;
}

tenlode_status tenlode_open_shared(const void *party, const char *name, tenlode_mode mode,
                                   const tenlode_open_options *options, tenlode_file **out,
                                   tenlode_error *err)
{
    const bool has_io =
        options && options->struct_size > offsetof(tenlode_open_options, io) && options->io;
    if (!name || !out || has_io || (options && options->image))
        return tenlode_open(name, mode, options, out, err);

    const bool is_new = mode_makes_new(mode);
    tenlode_file *known = find_writer(party, name, !is_new).file;
    tenlode_status status = TENLODE_OK;
    *out = is_new ? NULL : known;
    if (!known)
        TRY(tenlode_open(name, mode, options, out, err));
    else if (mode == TENLODE_CREATE)
        status = error_set(err, TENLODE_ERR_EXISTS, "already exists");
    else if (mode == TENLODE_REPLACE)
        status = error_set(err, TENLODE_ERR_BUSY, "cannot be replaced while it is open");

    if (!known && mode != TENLODE_READ && (status = add_writer(party, name, *out, err))) {
        tenlode_discard(*out);
        *out = NULL;
    }
    return error_place(err, status, name, NULL);
}

/* Whether the caller is the file's only user. If so it is forgotten; else it loses `users`. */
static bool take_if_last(const tenlode_file *file, uint64_t users)
{
    pthread_mutex_lock(&lock);
    writer **link = &writers;
    while (*link && (*link)->file != file)
        link = &(*link)->next;
    writer *w = *link;
    const bool is_last = !w || w->users == 1;
    if (!is_last) {
        w->users -= users;
    } else if (w) {
        *link = w->next;
        free(w->path);
        free(w);
    }
    pthread_mutex_unlock(&lock);
    return is_last;
}

tenlode_status tenlode_close_shared(tenlode_file *file, tenlode_error *err)
{
    if (take_if_last(file, 0))
        return tenlode_close(file, err);
    const tenlode_status status = tenlode_commit(file, err);
    tenlode_discard_shared(file);
    return status;
}

void tenlode_discard_shared(tenlode_file *file)
{
    if (take_if_last(file, 1))
        tenlode_discard(file);
}

tenlode_status tenlode_detect_shared(const void *party, const char *name, tenlode_format *format,
                                     tenlode_error *err)
{
    const writer known = name && format ? find_writer(party, name, 0) : (writer){0};
    if (!known.file)
        return tenlode_detect(name, format, err);
    *format = known.format;
    return TENLODE_OK;
}
