/* An open file and the objects in it, which point to one another. */
#ifndef TENLODE_NATIVE_OBJECTS_H
#define TENLODE_NATIVE_OBJECTS_H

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

typedef struct Node {
    PyObject_HEAD Handle *handle; /* NULL until it is bound */
    Handle *first_handle;         /* if it has changed */
    tenlode_node node;
    uint64_t generation;
    uint64_t stamp;   /* the file's, when a subclass last learned about it; or 0 */
    PyObject *parent; /* with `key`, the way that it was reached; or NULL */
    PyObject *key;
    struct Node *previous, *next; /* of its handle */
} Node;

#endif
