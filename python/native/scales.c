/* Dimension scales. Names and labels come as bytes. */
#include "tenlode/scales.h"

#include "node.h"

static PyObject *take_text(int status, char *text)
{
    PyObject *result = status < 0 ? NULL : name_object(text);
    tenlode_free(text);
    return result;
}

static PyObject *make_scale(Node *self, PyObject *args)
{
    call c;
    const char *text = NULL;
    if (!PyArg_ParseTuple(args, "y", &text) ||
        RUN(&c, self, CALL_WRITE, tenlode_scale_make(c.at, NULL, text, &c.err)) < 0)
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *scale_name(Node *self, PyObject *Py_UNUSED(ignored))
{
    call c;
    char *text = NULL;
    const int status = RUN(&c, self, CALL_READ, tenlode_scale_name(c.at, NULL, &text, &c.err));
    return take_text(status, text);
}

static PyObject *attach_scale(Node *self, PyObject *args)
{
    call c;
    unsigned axis = 0;
    PyObject *other = NULL;
    int attaches = 0;
    tenlode_node scale;
    if (!PyArg_ParseTuple(args, "IOp", &axis, &other, &attaches) ||
        node_beside(self, other, &scale) < 0 ||
        RUN(&c, self, CALL_WRITE,
            attaches ? tenlode_scale_attach(c.at, NULL, axis, scale, &c.err)
                     : tenlode_scale_detach(c.at, NULL, axis, scale, &c.err)) < 0)
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *list_scales(Node *self, PyObject *args)
{
    call c;
    unsigned axis = 0;
    tenlode_node *scales = NULL;
    uint64_t count = 0;
    PyObject *list = NULL;
    if (PyArg_ParseTuple(args, "I", &axis) &&
        RUN(&c, self, CALL_READ, tenlode_scale_list(c.at, NULL, axis, &scales, &count, &c.err)) ==
            0)
        list = PyList_New(0);
    for (uint64_t i = 0; list && i < count; i++)
        if (list_take(list, node_new(TENLODE_KIND_TENSOR, self->handle, &scales[i],
                                     self->generation)) < 0)
            Py_CLEAR(list);
    tenlode_free(scales);
    return list;
}

static PyObject *axis_label(Node *self, PyObject *args)
{
    call c;
    unsigned axis = 0;
    char *text = NULL;
    if (!PyArg_ParseTuple(args, "I", &axis))
        return NULL;
    const int status =
        RUN(&c, self, CALL_READ, tenlode_axis_label(c.at, NULL, axis, &text, &c.err));
    return take_text(status, text);
}

static PyObject *set_axis_label(Node *self, PyObject *args)
{
    call c;
    unsigned axis = 0;
    const char *text = NULL;
    if (!PyArg_ParseTuple(args, "Iy", &axis, &text) ||
        RUN(&c, self, CALL_WRITE, tenlode_set_axis_label(c.at, NULL, axis, text, &c.err)) < 0)
        return NULL;
    Py_RETURN_NONE;
}

PyMethodDef scale_methods[] = {{"_make_scale", METHOD(make_scale), METH_VARARGS, NULL},
                               {"_scale_name", METHOD(scale_name), METH_NOARGS, NULL},
                               {"_attach_scale", METHOD(attach_scale), METH_VARARGS, NULL},
                               {"_list_scales", METHOD(list_scales), METH_VARARGS, NULL},
                               {"_axis_label", METHOD(axis_label), METH_VARARGS, NULL},
                               {"_set_axis_label", METHOD(set_axis_label), METH_VARARGS, NULL},
                               {NULL}};
