/*
 * An open file, and the bracket around each call of the library on it. The bracket keeps the file
 * open, lets readers in together and anyone else alone, and gives up the GIL. All of this state is
 * guarded by the GIL.
 */
#ifndef TENLODE_PYTHON_CALL_H
#define TENLODE_PYTHON_CALL_H

#include "objects.h"

typedef enum call_access {
    CALL_READ,
    CALL_ALONE, /* no other thread may be in the file */
    CALL_WRITE
} call_access;

typedef struct call {
    Handle *handle;
    struct call *outer;
    PyThreadState *released; /* not NULL while the GIL is given up */
    PyObject *raised;        /* by a callback */
    tenlode_node at;
    tenlode_error err;
} call;

extern Handle *open_handles;

int calls_prepare(void);

/* Waits for its turn. `handle` is NULL for a call that needs no open file. */
int call_begin(call *c, Handle *handle, call_access access);

/* Whether this thread is in the middle of a call on that file. */
bool call_is_within(const Handle *handle);

void call_release_gil(call *c);

/* For a short call: it keeps the GIL if no other thread could want it. */
void call_offer_gil(call *c);

/* Returns whether the GIL had been given up. */
bool call_retake_gil(call *c);

/* Takes the GIL back, lets others in, and raises for a failure. */
int call_end(call *c, tenlode_status status);

/* Gives -1 with an exception set, or 0. `expression` may use (c)->err, and nothing of Python. */
#define RUN_ON_FILE(c, handle, access, expression)                                                 \
    (call_begin(c, handle, access) < 0 ? -1 : (call_release_gil(c), call_end(c, (expression))))

/* A callback of the library runs Python code between these two. */
typedef struct callback {
    call *call;
    bool was_released;
} callback;

/* False if an earlier callback has raised, in which case only what cleans up should run. */
bool callback_begin(callback *back);

/* Keeps the first exception for call_end() to raise, and returns whether there has been one. */
bool callback_end(callback *back);

/* A callback for progress, which cancels the call at a Ctrl-C. */
int32_t callback_check_signals(void *context, uint64_t objects, uint64_t bytes);

/* Sets `handle->io` to call `handle->file_object`. In file_object.c. */
void handle_use_file_object(Handle *handle);

#endif
