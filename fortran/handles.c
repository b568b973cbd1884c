/*
 * The files that Fortran programs have open. Such programs rely on three habits of libhdf5:
 * a copy of a closed handle is harmless, a file that is being written can be opened again, and
 * a file that is still open at exit keeps what was written.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tenlode/shared.h"

/* Slots are reused and never freed, so a stale handle can still compare its ticket. */
typedef struct slot {
    uint64_t ticket;    /* changes at each close. handle.f90 mirrors the first two fields */
    tenlode_file *file; /* NULL if the slot is free */
    bool is_written;
    bool is_collective;
    pid_t process;
    bool is_taken;
    struct slot *next;
} slot;

int h5fortran_open(const char *name, tenlode_mode mode, const tenlode_open_options *given,
                   const int *kept_steps, slot **out, tenlode_error *err);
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
        if (!s->is_written || s->process != getpid())
            continue;
        if (s->is_collective) {
            /* MPI has ended, or the other ranks are not here. */
            tenlode_file_info info;
            tenlode_describe_file(s->file, &info);
            (void)fprintf(stderr,
                          "ERROR:h5fortran: %s: not closed before MPI_Finalize, so what was "
                          "written since its last commit is lost\n",
                          info.name);
            is_lost = true;
        } else if (h5fortran_close(s, &err) != TENLODE_OK) {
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

static tenlode_status refuse(tenlode_status status, const char *name, const char *cause,
                             tenlode_error *err)
{
    (void)snprintf(err->message, sizeof err->message, "%s: %s", name, cause);
    return status;
}

/* Ranks share a writer with no other handle, whose commit would be one rank's alone. */
static tenlode_status open_as(const char *name, tenlode_mode mode,
                              const tenlode_open_options *options, tenlode_file **out,
                              tenlode_error *err)
{
    if (options->flags & TENLODE_OPEN_MPI)
        return tenlode_open(name, mode, options, out, err);
    return tenlode_open_shared(&party, name, mode, options, out, err);
}

/* A folder with fewer steps than that is not the one that the checkpoint belongs to. */
static tenlode_status check_kept_steps(const char *name, tenlode_open_options options, int kept,
                                       tenlode_error *err)
{
    tenlode_file *file = NULL;
    options.flags |= TENLODE_OPEN_IGNORE_WRITER;
    options.parameters = NULL;
    tenlode_status status = open_as(name, TENLODE_READ, &options, &file, err);
    if (status != TENLODE_OK)
        return status;

    tenlode_file_info info;
    uint64_t count = 0;
    tenlode_describe_file(file, &info);
    if (info.mode != TENLODE_READ)
        status = refuse(TENLODE_ERR_BUSY, name, "cannot lose steps while it is open", err);
    else if (!(info.capabilities & TENLODE_HAS_STEPS))
        status = refuse(TENLODE_ERR_UNSUPPORTED, name,
                        "keep_steps is for ADIOS2 folders: cut a dataset with %resize", err);
    else
        status = tenlode_step_count(file, &count, err);
    tenlode_discard_shared(file);
    if (status != TENLODE_OK || count >= (uint64_t)kept)
        return status;
    char cause[80];
    (void)snprintf(cause, sizeof cause, "cannot keep %d steps, as it has %d", kept, (int)count);
    return refuse(TENLODE_ERR_NOT_FOUND, name, cause, err);
}

static tenlode_status open_after_steps(const char *name, tenlode_mode mode,
                                       tenlode_open_options options, int kept, tenlode_file **out,
                                       tenlode_error *err)
{
    if (kept < 0 || (mode != TENLODE_UPDATE && mode != TENLODE_UPDATE_OR_CREATE))
        return refuse(TENLODE_ERR_ARGUMENT, name,
                      "keep_steps needs the action 'r+' or 'a', and cannot be negative", err);
    tenlode_status status = check_kept_steps(name, options, kept, err);
    if (status == TENLODE_ERR_NOT_FOUND && kept == 0)
        return open_as(name, mode, &options, out, err);
    if (status != TENLODE_OK)
        return status;

    char *parameters = NULL;
    const char *others = options.parameters ? options.parameters : "";
    if (asprintf(&parameters, "%s%sAppendAfterSteps=%d", others, *others ? "," : "", kept) < 0)
        return refuse(TENLODE_ERR_MEMORY, name, "out of memory", err);
    options.parameters = parameters;
    status = open_as(name, mode, &options, out, err);
    free(parameters);
    return status;
}

/* `kept_steps` may be NULL. */
int h5fortran_open(const char *name, tenlode_mode mode, const tenlode_open_options *given,
                   const int *kept_steps, slot **out, tenlode_error *err)
{
    static bool has_adios2;
    slot *s = take_slot();
    if (!s)
        return refuse(TENLODE_ERR_MEMORY, name, "out of memory", err);

    tenlode_open_options options = {0};
    memcpy(&options, given, given->struct_size); /* Fortran declares only its start */
    tenlode_file *file = NULL;
    const tenlode_status status =
        kept_steps ? open_after_steps(name, mode, options, *kept_steps, &file, err)
                   : open_as(name, mode, &options, &file, err);
    tenlode_file_info info;
    tenlode_describe_file(file, &info);

    pthread_mutex_lock(&lock);
    s->is_taken = status == TENLODE_OK;
    s->file = file;
    s->is_written = file && info.mode != TENLODE_READ;
    s->is_collective = options.flags & TENLODE_OPEN_MPI;
    s->process = getpid();
    /* The last handler runs first, and ours must run before those that ADIOS2 has just added. */
    if (s->is_written && info.capabilities & TENLODE_HAS_STEPS && !has_adios2)
        has_adios2 = atexit(close_all_writers) == 0;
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
