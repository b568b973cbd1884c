/*
 * The files that Fortran programs have open. Such programs rely on three habits of libhdf5:
 * a copy of a closed handle is harmless, a file that is being written can be opened again, and
 * a file that is still open at exit keeps what was written.
 */
#include <libgen.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tenlode/tenlode.h"

/* Slots are reused and never freed, so a stale handle can still compare its ticket. */
typedef struct slot {
    uint64_t ticket;    /* changes at each close. handle.f90 mirrors the first two fields */
    tenlode_file *file; /* NULL if the slot is free */
    char *written_path; /* the full name of a file that is open for writing, else NULL */
    pthread_t thread;
    pid_t process;
    bool is_taken;
    struct slot *next;
} slot;

int h5fortran_open(const char *name, tenlode_mode mode, uint32_t flags, slot **out,
                   tenlode_error *err);
int h5fortran_close(slot *handle, tenlode_error *err);
bool h5fortran_is_hdf5(const char *name);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static slot *slots;

static tenlode_status refuse(tenlode_error *err, tenlode_status status, const char *name,
                             const char *cause)
{
    (void)snprintf(err->message, sizeof err->message, "%s: %s", name, cause);
    return status;
}

/* The full name of a file that need not exist yet, or NULL. */
static char *full_path(const char *name)
{
    char *path = realpath(name, NULL);
    char *copy = path ? NULL : strdup(name);
    char *folder = copy ? realpath(dirname(copy), NULL) : NULL;
    const char *slash = strrchr(name, '/');

    if (folder && asprintf(&path, "%s/%s", folder[1] ? folder : "", slash ? slash + 1 : name) < 0)
        path = NULL;
    free(folder);
    free(copy);
    return path;
}

/* The file at `path` that this thread is writing, or NULL. */
static tenlode_file *open_writer(const char *path)
{
    tenlode_file *file = NULL;

    pthread_mutex_lock(&lock);
    for (const slot *s = slots; s && path && !file; s = s->next)
        if (s->written_path && strcmp(s->written_path, path) == 0 && s->process == getpid() &&
            pthread_equal(s->thread, pthread_self()))
            file = s->file;
    pthread_mutex_unlock(&lock);
    return file;
}

static void close_all_writers(void)
{
    bool is_lost = false;

    for (slot *s = slots; s; s = s->next) {
        tenlode_error err;
        if (s->written_path && s->process == getpid() && h5fortran_close(s, &err) != TENLODE_OK) {
            (void)fprintf(stderr, "ERROR:h5fortran: closing at exit: %s\n", err.message);
            is_lost = true;
        }
    }
    if (is_lost) {
        (void)fflush(NULL);
        _Exit(EXIT_FAILURE);
    }
}

static slot *take_slot(void)
{
    pthread_mutex_lock(&lock);
    slot *s = slots;
    while (s && s->is_taken)
        s = s->next;
    if (!s && (slots || atexit(close_all_writers) == 0) && (s = calloc(1, sizeof *s))) {
        s->next = slots;
        slots = s;
    }
    if (s)
        s->is_taken = true;
    pthread_mutex_unlock(&lock);
    return s;
}

int h5fortran_open(const char *name, tenlode_mode mode, uint32_t flags, slot **out,
                   tenlode_error *err)
{
    slot *s = take_slot();
    if (!s)
        return refuse(err, TENLODE_ERR_MEMORY, name, "out of memory");

    char *path = full_path(name);
    tenlode_file *file = open_writer(path);
    tenlode_status status = TENLODE_OK;
    bool is_written = file || mode != TENLODE_READ;
    tenlode_format format = is_written ? TENLODE_FORMAT_HDF5 : TENLODE_FORMAT_AUTO;

    if (!file)
        status = tenlode_open(name, mode, &TENLODE_OPEN_OPTIONS(.flags = flags, .format = format),
                              &file, err);
    else if (mode == TENLODE_REPLACE)
        status = refuse(err, TENLODE_ERR_BUSY, name, "cannot be replaced while it is open");
    if (status == TENLODE_OK && is_written && !path) {
        tenlode_discard(file);
        status = refuse(err, TENLODE_ERR_IO, name, "its full name cannot be found");
    }
    if (status != TENLODE_OK || !is_written) {
        free(path);
        path = NULL;
    }

    pthread_mutex_lock(&lock);
    s->is_taken = status == TENLODE_OK;
    s->file = s->is_taken ? file : NULL;
    s->written_path = path;
    s->thread = pthread_self();
    s->process = getpid();
    *out = s->is_taken ? s : NULL;
    pthread_mutex_unlock(&lock);
    return status;
}

/* Commits, and closes the file unless another handle shares it. */
int h5fortran_close(slot *handle, tenlode_error *err)
{
    bool is_shared = false;

    pthread_mutex_lock(&lock);
    tenlode_file *file = handle->file;
    free(handle->written_path);
    *handle = (slot){.ticket = handle->ticket + 1, .next = handle->next};
    for (const slot *s = slots; s; s = s->next)
        is_shared = is_shared || s->file == file;
    pthread_mutex_unlock(&lock);
    return is_shared ? tenlode_commit(file, err) : tenlode_close(file, err);
}

/* A new file has no name on disk until its first commit. */
bool h5fortran_is_hdf5(const char *name)
{
    char *path = full_path(name);
    bool is_written = open_writer(path) != NULL;
    tenlode_format format;

    free(path);
    return is_written ||
           (tenlode_detect(name, &format, NULL) == TENLODE_OK && format == TENLODE_FORMAT_HDF5);
}
