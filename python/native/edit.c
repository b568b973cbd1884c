/* Changing the tree: groups, links, moves, removal and copies. Names come as bytes. */
#include "handle.h"
#include "node.h"

static PyObject *none_unless_failed(int status)
{
    return status < 0 ? NULL : Py_NewRef(Py_None);
}

/* No other thread runs between the end of a call and this, so none finds a path out of date. */
static PyObject *generation_unless_failed(int status, Node *self)
{
    return status < 0 ? NULL : handle_note_edit(self->handle, NULL);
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
    return generation_unless_failed(
        RUN_SHORT(&c, self, CALL_WRITE, tenlode_move(c.at, from, to, &c.err)), self);
}

static PyObject *remove_link(Node *self, PyObject *args)
{
    call c;
    const char *path = NULL;
    if (!PyArg_ParseTuple(args, "y", &path))
        return NULL;
    return generation_unless_failed(
        RUN_SHORT(&c, self, CALL_WRITE, tenlode_remove(c.at, path, &c.err)), self);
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

static void keep_note(void *notes, const tenlode_error *what)
{
    callback back;
    if (callback_begin(&back))
        (void)list_take(notes,
                        PyUnicode_DecodeUTF8(what->message, (Py_ssize_t)strlen(what->message),
                                             "backslashreplace"));
    (void)callback_end(&back);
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
        TENLODE_COPY_OPTIONS(.progress = callback_check_signals, .note = keep_note);
    if (!PyArg_ParseTuple(args, "yO!yIp", &from_path, &Node_type, &to, &to_path, &options.scope,
                          &without_attrs))
        return NULL;
    PyObject *notes = options.context = PyList_New(0);
    options.exclude_attrs = without_attrs ? every_name : NULL;
    call_pair pair;
    if (notes && (pair_begin(&pair, self, to, CALL_WRITE) < 0 ||
                  pair_end(&pair, tenlode_copy(pair.first, from_path, pair.second, to_path,
                                               &options, &pair.inner.err)) < 0))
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
