/*
 * An open file, and the bracket around each call of the library on it. The bracket keeps the file
 * open, lets readers in together and anyone else alone, and gives up the GIL. All of this state is
 * guarded by the GIL.
 */
#ifndef TENLODE_PYTHON_CALL_H
#define TENLODE_PYTHON_CALL_H

#include "native.h"

typedef enum handle_state {
    HANDLE_CLOSED,
    HANDLE_OPEN,
    HANDLE_TO_REOPEN,  /* a reader in a forked child, which cannot use its parent's file */
    HANDLE_LEFT_BEHIND /* in a forked child: what only the parent may use */
} handle_state;

typedef struct Handle {
    PyObject_HEAD tenlode_file *file;
    handle_state state;
    bool is_writable; /* it was opened for that */
    bool is_alone;    /* every call needs the file to itself */
    bool is_live;     /* it reads beside a writer */
    bool survives_fork;
    bool has_stepped;
    uint64_t step;
    tenlode_cast_rule cast;
    tenlode_open_options options;
    tenlode_io io;
    PyObject *name;        /* bytes */
    PyObject *full_name;   /* bytes: the same from any working folder */
    PyObject *file_object; /* or NULL */
    PyObject *settings;    /* the package's own, with no way back to the handle */
    struct Node *nodes;
    struct Handle *previous, *next; /* among those that are open */

    /* The handles of one writer use the rest of the first, which the others hold. */
    struct Handle *first;
    uint32_t users;
    bool is_taken_alone;
    bool in_transaction; /* closing a handle then commits nothing */
    uint64_t next_ticket, served_ticket;
    uint64_t generation; /* changes when a path may have come to mean another object */
    uint64_t stamp;      /* changes when a shape may have; never 0 */
    PyObject *history;   /* the package's own record of moves and removals */
} Handle;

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

extern PyTypeObject Handle_type;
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

/* Makes every object catch up before its next use, and gives the new generation. In handle.c. */
PyObject *handle_note_edit(Handle *handle, PyObject *ignored);

/* Opens the file of a reader again, in a forked child. In handle.c. */
int handle_reopen(Handle *handle);

/* Sets `handle->io` to call `handle->file_object`. In file_object.c. */
void handle_use_file_object(Handle *handle);

#endif
