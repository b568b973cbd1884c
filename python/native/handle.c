/* Opening and closing, and the calls that concern a whole file. */
#include "handle.h"

#include "tenlode/shared.h"

/* All of Python is one party: its threads take turns by call_begin(). */
#define PARTY (&open_handles)

static void join_open_handles(Handle *self)
{
    for (Handle *h = open_handles; h && self->is_alone && self->first == self; h = h->next)
        if (h->file == self->file && h->state != HANDLE_LEFT_BEHIND)
            self->first = (Handle *)Py_NewRef(h->first);
    self->next = open_handles;
    if (open_handles)
        open_handles->previous = self;
    open_handles = self;
}

static void leave_open_handles(Handle *self)
{
    if (!self->previous && open_handles != self)
        return;
    *(self->previous ? &self->previous->next : &open_handles) = self->next;
    if (self->next)
        self->next->previous = self->previous;
    self->previous = self->next = NULL;
}

static int open_file(Handle *self, tenlode_mode mode)
{
    call c;
    (void)call_begin(&c, NULL, CALL_READ);
    call_release_gil(&c);
    const tenlode_status status = tenlode_open_shared(PARTY, PyBytes_AS_STRING(self->name), mode,
                                                      &self->options, &self->file, &c.err);
    if (status == TENLODE_OK && c.raised)
        tenlode_discard_shared(self->file);
    if (call_end(&c, TENLODE_OK) < 0)
        return -1;
    if (status != TENLODE_OK)
        return raise_open_error(&c.err);

    /* What follows is fixed at the opening, so a writer that is in use can be asked too. */
    tenlode_file_info info = {.mode = TENLODE_UPDATE};
    bool is_known = false;
    for (const Handle *h = open_handles; h && !is_known; h = h->next)
        is_known = h->file == self->file && h->state == HANDLE_OPEN;
    if (!is_known)
        tenlode_describe_file(self->file, &info);
    const bool is_reader = info.mode == TENLODE_READ;
    self->is_live = is_reader && self->options.flags & TENLODE_OPEN_IGNORE_WRITER;
    self->is_writable = mode != TENLODE_READ;
    self->is_alone = !is_reader || self->file_object;
    self->survives_fork =
        is_reader &&
        (self->file_object || (info.capabilities & TENLODE_HAS_PARALLEL && !self->is_live));
    if (!is_reader || self->file_object || info.format == TENLODE_FORMAT_SST)
        Py_SETREF(self->full_name, Py_NewRef(Py_None));
    self->state = HANDLE_OPEN;
    join_open_handles(self);
    return 0;
}

static PyObject *handle_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    static char *keywords[] = {"name",        "full_name",    "mode",       "flags",
                               "threads",     "format",       "backend",    "timeout",
                               "cast",        "root_order",   "user_block", "parameters",
                               "file_object", "cache_memory", NULL};
    Handle *self = (Handle *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    self->first = self;
    self->stamp = 1;
    tenlode_open_options *o = &self->options;
    o->struct_size = sizeof *o;
    PyObject *file_name = NULL;
    PyObject *full_name = NULL;
    PyObject *file_object = Py_None;
    int mode = 0;
    int status = -1;
    if (PyArg_ParseTupleAndKeywords(
            args, kwargs, "SSi|$IIiidiIKzOK", keywords, &file_name, &full_name, &mode, &o->flags,
            &o->threads, &o->format, &o->backend, &o->timeout, &self->cast, &o->root_order,
            &o->user_block_size, &o->parameters, &file_object, &o->cache_memory)) {
        self->name = Py_NewRef(file_name);
        self->full_name = Py_NewRef(full_name);
        if (file_object != Py_None) {
            self->file_object = Py_NewRef(file_object);
            handle_use_file_object(self);
        }
        status = open_file(self, (tenlode_mode)mode);
        o->parameters = NULL;
    }
    if (status < 0)
        Py_CLEAR(self);
    return (PyObject *)self;
}

static tenlode_status release(tenlode_file *file, bool commits, tenlode_error *err)
{
    if (commits)
        return tenlode_close_shared(file, err);
    tenlode_discard_shared(file);
    return TENLODE_OK;
}

static int close_file(Handle *self, bool commits)
{
    int status = 0;
    if (self->state == HANDLE_OPEN) {
        call c;
        if (call_begin(&c, self, CALL_ALONE) < 0) {
            if (self->state != HANDLE_CLOSED)
                return -1;
            PyErr_Clear(); /* another thread was first */
            return 0;
        }
        self->state = HANDLE_CLOSED;
        commits = commits && self->is_writable && !self->first->in_transaction;
        call_release_gil(&c);
        status = call_end(&c, release(self->file, commits, &c.err));
    } else if (self->state == HANDLE_CLOSED) {
        return 0;
    }
    self->state = HANDLE_CLOSED;
    leave_open_handles(self);
    Py_CLEAR(self->file_object);
    return status;
}

static PyObject *handle_close(Handle *self, PyObject *commits)
{
    return close_file(self, commits == Py_True) < 0 ? NULL : Py_NewRef(Py_None);
}

static void handle_finalize(Handle *self)
{
    PyObject *class = NULL;
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&class, &value, &traceback);
    /* Another handle of this writer is then in a call, and will commit in its turn. */
    const bool is_within = self->state == HANDLE_OPEN && call_is_within(self);
    if (is_within)
        tenlode_discard_shared(self->file);
    else if (close_file(self, true) < 0)
        PyErr_WriteUnraisable(self->name);
    self->state = HANDLE_CLOSED;
    leave_open_handles(self);
    PyErr_Restore(class, value, traceback);
}

static void handle_dealloc(Handle *self)
{
    if (PyObject_CallFinalizerFromDealloc((PyObject *)self) < 0)
        return;
    Py_XDECREF(self->name);
    Py_XDECREF(self->full_name);
    Py_XDECREF(self->file_object);
    Py_XDECREF(self->settings);
    Py_XDECREF(self->history);
    if (self->first != self)
        Py_DECREF(self->first);
    Py_TYPE(self)->tp_free(self);
}

/* For what changes the shapes that a file shows, whether or not it succeeds. */
#define RUN_CHANGING_VIEW(c, self, access, expression)                                             \
    (call_begin(c, self, access) < 0                                                               \
         ? -1                                                                                      \
         : ((self)->first->stamp++, call_release_gil(c), call_end(c, (expression))))

static PyObject *handle_commit(Handle *self, PyObject *Py_UNUSED(ignored))
{
    call c;
    if (RUN_ON_FILE(&c, self, CALL_WRITE, tenlode_commit(self->file, &c.err)) < 0)
        return NULL;
    /* Here, since a Ctrl-C during the commit is raised before Python's next line. */
    self->first->in_transaction = false;
    Py_RETURN_NONE;
}

static PyObject *handle_rollback(Handle *self, PyObject *Py_UNUSED(ignored))
{
    call c;
    if (RUN_CHANGING_VIEW(&c, self, CALL_WRITE, tenlode_rollback(self->file, &c.err)) < 0)
        return NULL;
    self->first->generation++;
    Py_RETURN_NONE;
}

static PyObject *handle_refresh(Handle *self, PyObject *args)
{
    call c;
    double timeout = 0;
    tenlode_refresh_state state = TENLODE_UNCHANGED;
    if (!PyArg_ParseTuple(args, "d", &timeout) ||
        RUN_CHANGING_VIEW(&c, self, CALL_ALONE,
                          tenlode_refresh(self->file, timeout, &state, &c.err)) < 0)
        return NULL;
    return PyLong_FromLong(state);
}

static PyObject *handle_step_begin(Handle *self, PyObject *args)
{
    call c;
    double timeout = 0;
    tenlode_step_state state = TENLODE_STEP_END;
    if (!PyArg_ParseTuple(args, "d", &timeout) ||
        RUN_CHANGING_VIEW(&c, self, CALL_ALONE,
                          tenlode_step_begin(self->file, timeout, &state, &c.err)) < 0)
        return NULL;
    if (state == TENLODE_STEP_READY) {
        self->step += self->has_stepped;
        self->has_stepped = true;
    }
    return PyLong_FromLong(state);
}

static PyObject *handle_step_end(Handle *self, PyObject *Py_UNUSED(ignored))
{
    call c;
    if (RUN_CHANGING_VIEW(&c, self, CALL_ALONE, tenlode_step_end(self->file, &c.err)) < 0)
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *handle_step_seek(Handle *self, PyObject *args)
{
    call c;
    unsigned long long index = 0;
    if (!PyArg_ParseTuple(args, "K", &index) ||
        RUN_CHANGING_VIEW(&c, self, CALL_ALONE, tenlode_step_seek(self->file, index, &c.err)) < 0)
        return NULL;
    self->step = index;
    self->has_stepped = true;
    Py_RETURN_NONE;
}

static PyObject *handle_step_count(Handle *self, PyObject *Py_UNUSED(ignored))
{
    call c;
    uint64_t count = 0;
    if (RUN_ON_FILE(&c, self, CALL_ALONE, tenlode_step_count(self->file, &count, &c.err)) < 0)
        return NULL;
    return PyLong_FromUnsignedLongLong(count);
}

static PyObject *handle_user_block(Handle *self, PyObject *Py_UNUSED(ignored))
{
    call c;
    void *bytes = NULL;
    uint64_t size = 0;
    const int status = RUN_ON_FILE(&c, self, CALL_READ,
                                   tenlode_read_user_block(self->file, &bytes, &size, &c.err));
    PyObject *block = status < 0 ? NULL : PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size);
    tenlode_free(bytes);
    return block;
}

PyObject *handle_note_edit(Handle *self, PyObject *Py_UNUSED(ignored))
{
    self->first->stamp++;
    return PyLong_FromUnsignedLongLong(++self->first->generation);
}

static PyObject *handle_nodes(Handle *self, PyObject *Py_UNUSED(ignored))
{
    PyObject *list = PyList_New(0);
    for (const Handle *h = open_handles; h; h = h->next)
        for (Node *n = h->first == self->first ? h->nodes : NULL; n && list; n = n->next)
            if (Py_REFCNT(n) && PyList_Append(list, (PyObject *)n) < 0)
                Py_CLEAR(list);
    return list;
}

static PyObject *get_is_open(Handle *self, void *Py_UNUSED(closure))
{
    return PyBool_FromLong(self->state == HANDLE_OPEN || self->state == HANDLE_TO_REOPEN);
}

static PyObject *get_generation(Handle *self, void *Py_UNUSED(closure))
{
    return PyLong_FromUnsignedLongLong(self->first->generation);
}

static PyObject *get_first(Handle *self, void *Py_UNUSED(closure))
{
    return Py_NewRef(self->first);
}

PyObject *list_writers(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    PyObject *list = PyList_New(0);
    for (Handle *h = open_handles; h && list; h = h->next)
        if (h->is_writable && h->state == HANDLE_OPEN && PyList_Append(list, (PyObject *)h) < 0)
            Py_CLEAR(list);
    return list;
}

PyObject *detect_format(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *file_name = NULL;
    tenlode_format format = TENLODE_FORMAT_AUTO;
    if (!PyArg_ParseTuple(args, "y", &file_name))
        return NULL;
    const tenlode_status status = tenlode_detect_shared(PARTY, file_name, &format, NULL);
    return PyLong_FromLong(status == TENLODE_OK ? format : TENLODE_FORMAT_AUTO);
}

static PyMethodDef methods[] = {{"close", METHOD(handle_close), METH_O, NULL},
                                {"commit", METHOD(handle_commit), METH_NOARGS, NULL},
                                {"rollback", METHOD(handle_rollback), METH_NOARGS, NULL},
                                {"refresh", METHOD(handle_refresh), METH_VARARGS, NULL},
                                {"step_begin", METHOD(handle_step_begin), METH_VARARGS, NULL},
                                {"step_end", METHOD(handle_step_end), METH_NOARGS, NULL},
                                {"step_seek", METHOD(handle_step_seek), METH_VARARGS, NULL},
                                {"step_count", METHOD(handle_step_count), METH_NOARGS, NULL},
                                {"user_block", METHOD(handle_user_block), METH_NOARGS, NULL},
                                {"note_edit", METHOD(handle_note_edit), METH_NOARGS, NULL},
                                {"nodes", METHOD(handle_nodes), METH_NOARGS, NULL},
                                {NULL}};

static PyMemberDef members[] = {
    {"settings", T_OBJECT, offsetof(Handle, settings), 0, NULL},
    {"history", T_OBJECT, offsetof(Handle, history), 0, NULL},
    {"is_writable", T_BOOL, offsetof(Handle, is_writable), READONLY, NULL},
    {"is_live", T_BOOL, offsetof(Handle, is_live), READONLY, NULL},
    {"in_transaction", T_BOOL, offsetof(Handle, in_transaction), 0, NULL},
    {"cast", T_INT, offsetof(Handle, cast), READONLY, NULL},
    {"step", T_ULONGLONG, offsetof(Handle, step), READONLY, NULL},
    {NULL}};

static PyGetSetDef properties[] = {{"is_open", (getter)get_is_open, NULL, NULL, NULL},
                                   {"generation", (getter)get_generation, NULL, NULL, NULL},
                                   {"first", (getter)get_first, NULL, NULL, NULL},
                                   {NULL}};

/* It is hidden from the collector, which might else close its file object before the commit. */
PyTypeObject Handle_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "tenlode._native.Handle",
    .tp_basicsize = sizeof(Handle),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = handle_new,
    .tp_finalize = (destructor)handle_finalize,
    .tp_dealloc = (destructor)handle_dealloc,
    .tp_methods = methods,
    .tp_members = members,
    .tp_getset = properties,
};
