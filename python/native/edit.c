/* Changing the tree: groups, links, moves, removal and copies. Names come as bytes. */
#include "node.h"

static PyObject *none_unless_failed(int status)
{
    return status < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *make_group(Node *self, PyObject *args)
{
    call c;
    const char *path = NULL;
    unsigned order = 0;
    if (!PyArg_ParseTuple(args, "yI", &path, &order))
        return NULL;
    return none_unless_failed(
        RUN_SHORT(&c, self, CALL_WRITE, tenlode_make_new_group(c.at, path, order, NULL, &c.err)));
}

static PyObject *link_by_path(Node *self, PyObject *args)
{
    call c;
    const char *path = NULL;
    const char *target = NULL;
    const char *file = NULL;
    if (!PyArg_ParseTuple(args, "yy|y", &path, &target, &file))
        return NULL;
    return none_unless_failed(
        RUN_SHORT(&c, self, CALL_WRITE,
                  file ? tenlode_link_external(c.at, path, file, target, &c.err)
                       : tenlode_link(c.at, path, target, &c.err)));
}

static PyObject *link_hard(Node *self, PyObject *args)
{
    call c;
    const char *path = NULL;
    PyObject *other = NULL;
    tenlode_node target;
    if (!PyArg_ParseTuple(args, "yO", &path, &other) || node_beside(self, other, &target) < 0)
        return NULL;
    return none_unless_failed(
        RUN_SHORT(&c, self, CALL_WRITE, tenlode_link_hard(c.at, path, target, NULL, &c.err)));
}

static PyObject *move(Node *self, PyObject *args)
{
    call c;
    const char *from = NULL;
    const char *to = NULL;
    if (!PyArg_ParseTuple(args, "yy", &from, &to))
        return NULL;
    return none_unless_failed(
        RUN_SHORT(&c, self, CALL_WRITE, tenlode_move(c.at, from, to, &c.err)));
}

static PyObject *remove_link(Node *self, PyObject *args)
{
    call c;
    const char *path = NULL;
    if (!PyArg_ParseTuple(args, "y", &path))
        return NULL;
    return none_unless_failed(RUN_SHORT(&c, self, CALL_WRITE, tenlode_remove(c.at, path, &c.err)));
}

static PyObject *remove_attr(Node *self, PyObject *args)
{
    call c;
    const char *attr = NULL;
    if (!PyArg_ParseTuple(args, "y", &attr))
        return NULL;
    return none_unless_failed(
        RUN_SHORT(&c, self, CALL_WRITE, tenlode_remove_attr(c.at, NULL, attr, &c.err)));
}

/* ---- Copying ---- */

static int32_t let_signals_in(void *context, uint64_t objects, uint64_t bytes)
{
    (void)context, (void)objects, (void)bytes;
    callback back;
    if (callback_begin(&back))
        (void)PyErr_CheckSignals();
    return callback_end(&back);
}

static void keep_note(void *notes, const tenlode_error *what)
{
    callback back;
    if (callback_begin(&back))
        (void)list_take(notes,
                        PyUnicode_DecodeUTF8(what->message, (Py_ssize_t)strlen(what->message),
                                             "backslashreplace"));
    (void)callback_end(&back);
}

/* Two files are entered in the order of their addresses, so opposite copies cannot deadlock. */
static int copy_between(Node *from, const char *from_path, Node *to, const char *to_path,
                        const tenlode_copy_options *options)
{
    call outer;
    call inner;
    if (node_begin(&outer, from, CALL_READ) < 0 || call_end(&outer, TENLODE_OK) < 0)
        return -1;
    if (!to->handle || from->handle->first == to->handle->first)
        return RUN(&inner, to, CALL_WRITE,
                   tenlode_copy(outer.at, from_path, inner.at, to_path, options, &inner.err));

    const bool is_source_first = (uintptr_t)from->handle->first < (uintptr_t)to->handle->first;
    const call *source = is_source_first ? &outer : &inner;
    const call *target = is_source_first ? &inner : &outer;
    if (node_begin(&outer, is_source_first ? from : to, is_source_first ? CALL_READ : CALL_WRITE) <
        0)
        return -1;
    const int status =
        RUN(&inner, is_source_first ? to : from, is_source_first ? CALL_WRITE : CALL_READ,
            tenlode_copy(source->at, from_path, target->at, to_path, options, &inner.err));
    (void)call_end(&outer, TENLODE_OK);
    return status;
}

/* Returns the library's notes. */
static PyObject *copy(Node *self, PyObject *args)
{
    static const char *const every_name[] = {"*", NULL};
    const char *from_path = NULL;
    const char *to_path = NULL;
    Node *to = NULL;
    int without_attrs = 0;
    tenlode_copy_options options =
        TENLODE_COPY_OPTIONS(.progress = let_signals_in, .note = keep_note);
    if (!PyArg_ParseTuple(args, "yO!yIp", &from_path, &Node_type, &to, &to_path, &options.scope,
                          &without_attrs))
        return NULL;
    PyObject *notes = options.context = PyList_New(0);
    options.exclude_attrs = without_attrs ? every_name : NULL;
    if (notes && copy_between(self, from_path, to, to_path, &options) < 0)
        Py_CLEAR(notes);
    return notes;
}

PyMethodDef edit_methods[] = {{"_make_group", METHOD(make_group), METH_VARARGS, NULL},
                              {"_link", METHOD(link_by_path), METH_VARARGS, NULL},
                              {"_link_hard", METHOD(link_hard), METH_VARARGS, NULL},
                              {"_move", METHOD(move), METH_VARARGS, NULL},
                              {"_remove", METHOD(remove_link), METH_VARARGS, NULL},
                              {"_remove_attr", METHOD(remove_attr), METH_VARARGS, NULL},
                              {"_copy", METHOD(copy), METH_VARARGS, NULL},
                              {NULL}};
