/* tenlode._native, which only the package uses. _native.pyi describes it. */
#include "handle.h"
#include "held.h"
#include "type.h"

/* The classes for a plain node, a group, a dataset, a named type and an attribute. */
static PyObject *use_classes(PyObject *Py_UNUSED(module), PyObject *args)
{
    static const tenlode_kind kinds[] = {TENLODE_KIND_UNKNOWN, TENLODE_KIND_GROUP,
                                         TENLODE_KIND_TENSOR, TENLODE_KIND_TYPE, TENLODE_KIND_ATTR};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(kinds); i++) {
        PyObject *class = PyTuple_GetItem(args, (Py_ssize_t)i);
        const bool is_tensor = kinds[i] == TENLODE_KIND_TENSOR || kinds[i] == TENLODE_KIND_ATTR;
        if (!class || !PyType_Check(class) ||
            !PyType_IsSubtype((PyTypeObject *)class, is_tensor ? &Tensor_type : &Node_type))
            return PyErr_Format(PyExc_TypeError, "class %zu does not suit its kind", i);
        Py_XSETREF(node_classes[kinds[i]], (PyTypeObject *)Py_NewRef(class));
    }
    Py_RETURN_NONE;
}

static PyObject *version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    return PyUnicode_FromString(tenlode_version());
}

static int add_methods(PyTypeObject *class, PyMethodDef *methods)
{
    for (PyMethodDef *method = methods; method->ml_name; method++) {
        PyObject *descriptor = PyDescr_NewMethod(class, method);
        const int status =
            descriptor ? PyDict_SetItemString(class->tp_dict, method->ml_name, descriptor) : -1;
        Py_XDECREF(descriptor);
        if (status < 0)
            return -1;
    }
    PyType_Modified(class);
    return 0;
}

static int fill(PyObject *module)
{
    PyTypeObject *classes[] = {&Handle_type, &Node_type, &Container_type, &Tensor_type,
                               &Type_type,   &Form_type, &Held_type};
    PyMethodDef *node_methods[] = {inspect_methods, edit_methods, define_methods, scale_methods};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(classes); i++)
        if (PyModule_AddType(module, classes[i]) < 0)
            return -1;
    for (size_t i = 0; i < Py_ARRAY_LENGTH(node_methods); i++)
        if (add_methods(&Node_type, node_methods[i]) < 0)
            return -1;
    PyMethodDef *conventions[] = {minmax_functions, recorder_functions, calib_functions,
                                  keras_functions, diff_functions};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(conventions); i++)
        if (PyModule_AddFunctions(module, conventions[i]) < 0)
            return -1;
    return errors_add(module) < 0 ? -1 : calls_prepare();
}

static PyMethodDef functions[] = {
    {"use_classes", use_classes, METH_VARARGS, NULL}, {"version", version, METH_NOARGS, NULL},
    {"cast", cast_array, METH_VARARGS, NULL},         {"writers", list_writers, METH_NOARGS, NULL},
    {"detect", detect_format, METH_VARARGS, NULL},    {NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tenlode._native", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    if (numpy_import() < 0)
        return NULL;
    PyObject *module = PyModule_Create(&definition);
    if (module && fill(module) < 0)
        Py_CLEAR(module);
    return module;
}
