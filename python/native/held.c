#include "held.h"

#include <unistd.h>

void held_begin_opening(call *c)
{
    (void)call_begin(c, NULL, CALL_READ);
    call_release_gil(c);
}

PyObject *held_opened(call *c, tenlode_status status, const held_kind *kind, void *thing,
                      bool is_written)
{
    (void)call_end(c, TENLODE_OK);
    if (status != TENLODE_OK) {
        (void)raise_open_error(&c->err);
        return NULL;
    }
    Held *self = PyObject_New(Held, &Held_type);
    if (!self) {
        kind->discard(thing);
        return NULL;
    }
    self->kind = kind;
    self->thing = thing;
    self->is_busy = false;
    self->writer = is_written ? getpid() : 0;
    return (PyObject *)self;
}

static bool is_left_behind(const Held *self)
{
    return self->writer && self->writer != getpid();
}

int held_begin(call *c, Held *self, const held_kind *kind)
{
    if (self->kind != kind || !self->thing) {
        PyErr_Format(PyExc_ValueError, "the %s is closed", kind->label);
        return -1;
    }
    if (self->is_busy || is_left_behind(self)) {
        PyErr_Format(PyExc_RuntimeError, "the %s is in use by another %s", kind->label,
                     self->is_busy ? "thread" : "process");
        return -1;
    }
    self->is_busy = true;
    held_begin_opening(c);
    return 0;
}

int held_end(call *c, Held *self, tenlode_status status)
{
    const int result = call_end(c, status);
    self->is_busy = false;
    return result;
}

static PyObject *held_close(Held *self, PyObject *commits)
{
    call c;
    if (!self->thing || is_left_behind(self))
        Py_RETURN_NONE;
    if (held_begin(&c, self, self->kind) < 0)
        return NULL;
    tenlode_status status = TENLODE_OK;
    if (commits == Py_True && self->kind->close)
        status = self->kind->close(self->thing, &c.err);
    else
        self->kind->discard(self->thing);
    const int result = held_end(&c, self, status);
    self->thing = NULL;
    return result < 0 ? NULL : Py_NewRef(Py_None);
}

/* The package has committed by now, if it is to. */
static void held_dealloc(Held *self)
{
    if (self->thing && !is_left_behind(self))
        self->kind->discard(self->thing);
    PyObject_Free(self);
}

static PyMethodDef methods[] = {{"close", METHOD(held_close), METH_O, NULL}, {NULL}};

PyTypeObject Held_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "tenlode._native.Held",
    .tp_basicsize = sizeof(Held),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = (destructor)held_dealloc,
    .tp_methods = methods,
};
