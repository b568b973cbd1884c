/* group[name] and group[name] = array. What is rarer goes to the package's own methods. */
#include "node.h"

static tenlode_status find(tenlode_node at, const char *path, tenlode_node *found, facts *f,
                           tenlode_error *err)
{
    const tenlode_status status = tenlode_find(at, path, found, err);
    return status == TENLODE_OK ? facts_gather(*found, f, err) : status;
}

static PyObject *get_item(Node *self, PyObject *key)
{
    name path;
    if (!PyUnicode_Check(key) && !PyBytes_Check(key))
        return node_call(self, "_get_other", key, NULL);
    if (!name_from(key, &path))
        return NULL;
    call c;
    facts f;
    tenlode_node found;
    int status = -1;
    if (path.text[0])
        status = RUN_SHORT(&c, self, CALL_READ, find(c.at, path.text, &found, &f, &c.err));
    else
        PyErr_SetString(PyExc_KeyError, "no object has an empty name");
    Py_XDECREF(path.encoded);
    if (status < 0)
        return NULL;

    const uint64_t stamp = self->handle->first->stamp;
    Node *made =
        (Node *)node_new(f.info.kind, self->handle, &found, self->handle->first->generation);
    if (!made)
        return NULL;
    made->parent = Py_NewRef(self);
    made->key = Py_NewRef(key);
    if (f.info.kind == TENLODE_KIND_TENSOR) {
        tensor_learn((Tensor *)made, &f);
        ((Node *)made)->stamp = stamp;
    }
    return (PyObject *)made;
}

static int set_item(Node *self, PyObject *key, PyObject *value)
{
    if (value && PyArray_CheckExact(value) && PyUnicode_CheckExact(key)) {
        name path;
        if (!name_from(key, &path))
            return -1;
        const int status = path.text[0] ? define_plain(self, path.text, NULL, value) : 0;
        Py_XDECREF(path.encoded);
        if (status)
            return status < 0 ? -1 : 0;
    }
    PyObject *result =
        value ? node_call(self, "_set_other", key, value) : node_call(self, "_delete", key, NULL);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static PyMappingMethods mapping = {NULL, (binaryfunc)get_item, (objobjargproc)set_item};

PyTypeObject Container_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "tenlode._native.Container",
    .tp_base = &Node_type,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_as_mapping = &mapping,
    .tp_methods = batch_methods,
};
