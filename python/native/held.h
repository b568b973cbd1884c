/* What a convention's open call gave, such as a recorder. One thread uses it at a time. */
#ifndef TENLODE_PYTHON_HELD_H
#define TENLODE_PYTHON_HELD_H

#include "node.h"

typedef struct held_kind {
    const char *label;
    tenlode_status (*close)(void *thing, tenlode_error *err);
    void (*discard)(void *thing);
} held_kind;

typedef struct Held {
    PyObject_HEAD const held_kind *kind;
    void *thing; /* NULL once it is closed */
    bool is_busy;
    pid_t writer; /* the only process that may use it, or 0 for any */
} Held;

extern PyTypeObject Held_type;

/* Ends a call that opened `thing`, and wraps that. NULL with an exception if it failed. */
PyObject *held_opened(call *c, tenlode_status status, const held_kind *kind, void *thing,
                      bool is_written);

/* Starts a call on no file, without the GIL. */
void held_begin_opening(call *c);

int held_begin(call *c, Held *self, const held_kind *kind);
int held_end(call *c, Held *self, tenlode_status status);

#define RUN_HELD(c, self, kind, expression)                                                        \
    (held_begin(c, self, kind) < 0 ? -1 : held_end(c, self, (expression)))

/* The functions of each convention. */
extern PyMethodDef minmax_functions[], recorder_functions[], calib_functions[], keras_functions[],
    diff_functions[];

#endif
