#include "node.h"

#include "handle.h"

PyTypeObject *node_classes[TENLODE_KIND_ATTR + 1];

static void unbind(Node *self)
{
    if (!self->handle)
        return;
    *(self->previous ? &self->previous->next : &self->handle->nodes) = self->next;
    if (self->next)
        self->next->previous = self->previous;
    self->previous = self->next = NULL;
    Py_CLEAR(self->handle);
}

static void bind(Node *self, Handle *handle, const tenlode_node *node, uint64_t generation)
{
    self->node = *node;
    self->generation = generation;
    if (self->handle == handle)
        return;
    self->handle = (Handle *)Py_NewRef(handle);
    self->next = handle->nodes;
    if (self->next)
        self->next->previous = self;
    handle->nodes = self;
}

PyObject *node_new(tenlode_kind kind, Handle *handle, const tenlode_node *node, uint64_t generation)
{
    PyTypeObject *class = node_classes[kind];
    if (!class)
        return PyErr_Format(PyExc_RuntimeError, "the package has not been imported");
    Node *self = (Node *)class->tp_alloc(class, 0);
    if (self)
        bind(self, handle, node, generation);
    return (PyObject *)self;
}

/* The name is interned, as the interpreter's cache of methods goes by its address. */
PyObject *node_call(void *self, const char *method, PyObject *first, PyObject *second)
{
    PyObject *word = PyUnicode_InternFromString(method);
    PyObject *result = word ? PyObject_CallMethodObjArgs(self, word, first, second, NULL) : NULL;
    Py_XDECREF(word);
    return result;
}

static int raise_unbound(void)
{
    PyErr_SetString(PyExc_ValueError, "the object belongs to no file");
    return -1;
}

int node_begin(call *c, Node *self, call_access access)
{
    if (!self->handle)
        return raise_unbound();
    for (;;) {
        if (call_begin(c, self->handle, access) < 0)
            return -1;
        if (self->generation == self->handle->first->generation)
            break;
        (void)call_end(c, TENLODE_OK);
        PyObject *result = node_call(self, "_catch_up", NULL, NULL);
        if (!result)
            return -1;
        Py_DECREF(result);
    }
    c->at = self->node;
    return 0;
}

/* Two files are entered in the order of their addresses, so opposite calls cannot deadlock. */
int pair_begin(call_pair *pair, Node *first, Node *second, call_access to_second)
{
    if (!first->handle || !second->handle)
        return raise_unbound();
    const bool is_swapped = (uintptr_t)first->handle->first > (uintptr_t)second->handle->first;
    pair->has_outer = first->handle->first != second->handle->first;
    if (node_begin(&pair->outer, is_swapped ? second : first, is_swapped ? to_second : CALL_READ) <
        0)
        return -1;
    if (!pair->has_outer)
        (void)call_end(&pair->outer, TENLODE_OK);
    if (node_begin(&pair->inner, is_swapped ? first : second, is_swapped ? CALL_READ : to_second) <
        0) {
        if (pair->has_outer)
            (void)call_end(&pair->outer, TENLODE_OK);
        return -1;
    }
    pair->first = is_swapped ? pair->inner.at : pair->outer.at;
    pair->second = is_swapped ? pair->outer.at : pair->inner.at;
    call_release_gil(&pair->inner);
    return 0;
}

int pair_end(call_pair *pair, tenlode_status status)
{
    const int result = call_end(&pair->inner, status);
    if (pair->has_outer)
        (void)call_end(&pair->outer, TENLODE_OK);
    return result;
}

int node_beside(Node *self, PyObject *other, tenlode_node *out)
{
    call c;
    if (!PyObject_TypeCheck(other, &Node_type)) {
        PyErr_Format(PyExc_TypeError, "a %s is no object of a file", Py_TYPE(other)->tp_name);
        return -1;
    }
    if (node_begin(&c, (Node *)other, CALL_READ) < 0 || call_end(&c, TENLODE_OK) < 0)
        return -1;
    if (!self->handle || c.handle->first != self->handle->first || c.at.file != self->node.file) {
        PyErr_SetString(PyExc_OSError, "the objects are in different files");
        return -1;
    }
    *out = c.at;
    return 0;
}

/*
 * Makes it the object at `path` in `handle`, as of `generation`; without a path it stays what it
 * is. Only an object without a name changes its handle, and it holds on to the first, which a call
 * in another thread may be using.
 */
static PyObject *node_bind(Node *self, PyObject *args)
{
    Handle *handle = NULL;
    unsigned long long generation = 0;
    name path = {0};
    if (!PyArg_ParseTuple(args, "O!K|O&", &Handle_type, &handle, &generation, name_from, &path))
        return NULL;
    call c;
    tenlode_node found = self->node;
    int status = 0;
    if (self->handle != handle && (!path.text || self->first_handle)) {
        PyErr_SetString(PyExc_ValueError, "an object cannot change its file");
        status = -1;
    } else if (path.text && (status = call_begin(&c, handle, CALL_READ)) == 0) {
        found = tenlode_root(handle->file);
        call_offer_gil(&c);
        status = call_end(&c, strcmp(path.text, "/") == 0
                                  ? TENLODE_OK
                                  : tenlode_find(found, path.text, &found, &c.err));
    }
    Py_XDECREF(path.encoded);
    if (status < 0)
        return NULL;
    if (self->handle && self->handle != handle) {
        Py_XSETREF(self->first_handle, (Handle *)Py_NewRef(self->handle));
        unbind(self);
    }
    self->stamp = 0;
    bind(self, handle, &found, generation);
    Py_RETURN_NONE;
}

/* Its path when it was last used, with no link but hard ones on the way. */
static PyObject *node_last_path(Node *self, PyObject *Py_UNUSED(ignored))
{
    call c;
    if ((self->handle ? call_begin(&c, self->handle, CALL_READ) : raise_unbound()) < 0)
        return NULL;
    const size_t size = tenlode_node_path(self->node, NULL, 0);
    char *text = PyMem_Malloc(size + 1);
    if (text)
        (void)tenlode_node_path(self->node, text, size + 1);
    (void)call_end(&c, TENLODE_OK);
    PyObject *path =
        text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)size, "surrogateescape") : PyErr_NoMemory();
    PyMem_Free(text);
    return path;
}

static PyObject *node_path(Node *self, PyObject *Py_UNUSED(ignored))
{
    call c;
    if (node_begin(&c, self, CALL_READ) < 0 || call_end(&c, TENLODE_OK) < 0)
        return NULL;
    return node_last_path(self, NULL);
}

static PyObject *get_handle(Node *self, void *Py_UNUSED(closure))
{
    if (!self->handle)
        (void)raise_unbound();
    return Py_XNewRef(self->handle);
}

static PyObject *get_is_foreign(Node *self, void *Py_UNUSED(closure))
{
    return PyBool_FromLong(self->handle && self->node.file != self->handle->file);
}

static int node_traverse(Node *self, visitproc visit, void *arg)
{
    Py_VISIT(self->parent);
    Py_VISIT(self->key);
    return 0;
}

static int node_clear(Node *self)
{
    Py_CLEAR(self->parent);
    Py_CLEAR(self->key);
    return 0;
}

static void node_dealloc(Node *self)
{
    PyObject_GC_UnTrack(self);
    unbind(self);
    Py_XDECREF(self->first_handle);
    (void)node_clear(self);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef methods[] = {{"_bind", METHOD(node_bind), METH_VARARGS, NULL},
                                {"_last_path", METHOD(node_last_path), METH_NOARGS, NULL},
                                {"_path", METHOD(node_path), METH_NOARGS, NULL},
                                {NULL}};

static PyMemberDef members[] = {
    {"_parent", T_OBJECT, offsetof(Node, parent), 0, NULL},
    {"_key", T_OBJECT, offsetof(Node, key), 0, NULL},
    {"_generation", T_ULONGLONG, offsetof(Node, generation), READONLY, NULL},
    {NULL}};

static PyGetSetDef properties[] = {{"_handle", (getter)get_handle, NULL, NULL, NULL},
                                   {"_is_foreign", (getter)get_is_foreign, NULL, NULL, NULL},
                                   {NULL}};

PyTypeObject Node_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "tenlode._native.Node",
    .tp_basicsize = sizeof(Node),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_new = PyType_GenericNew,
    .tp_dealloc = (destructor)node_dealloc,
    .tp_traverse = (traverseproc)node_traverse,
    .tp_clear = (inquiry)node_clear,
    .tp_methods = methods,
    .tp_members = members,
    .tp_getset = properties,
};
