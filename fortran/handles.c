/*
 * The files that Fortran programs have open. Such programs rely on three habits of libhdf5:
 * a copy of a closed handle is harmless, a file that is being written can be opened again, and
 * a file that is still open at exit keeps what was written.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tenlode/shared.h"

/* Slots are reused and never freed, so a stale handle can still compare its ticket. */
typedef struct slot {
    uint64_t ticket;    /* changes at each close. handle.f90 mirrors the first two fields */
    tenlode_file *file; /* NULL if the slot is free */
    bool is_written;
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
/* Its address stands for this thread, which shares a writer with no other. */
static _Thread_local char party;

static void close_all_writers(void)
{
    bool is_lost = false;

    for (slot *s = slots; s; s = s->next) {
        tenlode_error err;
        if (s->is_written && s->process == getpid() && h5fortran_close(s, &err) != TENLODE_OK) {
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
    if (!s) {
        (void)snprintf(err->message, sizeof err->message, "%s: out of memory", name);
        return TENLODE_ERR_MEMORY;
    }

    tenlode_file *file = NULL;
    const tenlode_format format = mode == TENLODE_READ ? TENLODE_FORMAT_AUTO : TENLODE_FORMAT_HDF5;
    const tenlode_status status = tenlode_open_shared(
        &party, name, mode, &TENLODE_OPEN_OPTIONS(.flags = flags, .format = format), &file, err);
    tenlode_file_info info;
    tenlode_describe_file(file, &info);

    pthread_mutex_lock(&lock);
    s->is_taken = status == TENLODE_OK;
    s->file = file;
    s->is_written = file && info.mode != TENLODE_READ;
    s->process = getpid();
    *out = s->is_taken ? s : NULL;
    pthread_mutex_unlock(&lock);
    return status;
}

/* Commits, and closes the file unless another handle shares it. */
int h5fortran_close(slot *handle, tenlode_error *err)
{
    pthread_mutex_lock(&lock);
    tenlode_file *file = handle->file;
    *handle = (slot){.ticket = handle->ticket + 1, .next = handle->next};
    pthread_mutex_unlock(&lock);
    return tenlode_close_shared(file, err);
}

/* A new file has no name on disk until its first commit. */
bool h5fortran_is_hdf5(const char *name)
{
    tenlode_format format;
    return tenlode_detect_shared(&party, name, &format, NULL) == TENLODE_OK &&
           format == TENLODE_FORMAT_HDF5;
}
