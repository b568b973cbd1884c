/* Names, shapes, regions and numbers, between Python's forms and the library's. */
#include "native.h"

int name_from(PyObject *object, void *out)
{
    name *n = out;
    if (!object) {
        Py_CLEAR(n->encoded);
        return 0;
    }
    Py_ssize_t size = 0;
    *n = (name){0};
    if (PyUnicode_Check(object)) {
        n->text = PyUnicode_AsUTF8AndSize(object, &size);
        if (!n->text) {
            PyErr_Clear();
            object = n->encoded = PyUnicode_AsEncodedString(object, "utf-8", "surrogateescape");
            if (!object)
                return 0;
        }
    } else if (!PyBytes_Check(object)) {
        PyErr_Format(PyExc_TypeError, "a name must be str or bytes, not %s",
                     Py_TYPE(object)->tp_name);
        return 0;
    }
    if (!n->text) {
        n->text = PyBytes_AS_STRING(object);
        size = PyBytes_GET_SIZE(object);
    }
    if (strlen(n->text) != (size_t)size) {
        PyErr_Format(PyExc_ValueError, "a name cannot hold a NUL: %R", object);
        Py_CLEAR(n->encoded);
        return 0;
    }
    return Py_CLEANUP_SUPPORTED;
}

PyObject *name_object(const char *text)
{
    if (!text)
        Py_RETURN_NONE;
    PyObject *decoded = PyUnicode_FromString(text);
    if (decoded || !PyErr_ExceptionMatches(PyExc_UnicodeDecodeError))
        return decoded;
    PyErr_Clear();
    return PyBytes_FromString(text);
}

tenlode_dtype dtype_of(const PyArray_Descr *descr)
{
    const int number = descr->type_num;
    if (!PyTypeNum_ISNUMBER(number) || !PyArray_ISNBO(descr->byteorder))
        return TENLODE_NO_DTYPE;
    if (PyTypeNum_ISINTEGER(number))
        return (tenlode_dtype)((PyTypeNum_ISSIGNED(number) ? TENLODE_I8 : TENLODE_U8) +
                               __builtin_ctz((unsigned)PyDataType_ELSIZE(descr)));
    for (tenlode_dtype dtype = TENLODE_C128; dtype; dtype--)
        if (numpy_type(dtype) == number)
            return dtype;
    return TENLODE_NO_DTYPE;
}

int numpy_type(tenlode_dtype dtype)
{
    static const int numbers[] = {
        NPY_NOTYPE,  NPY_BOOL,    NPY_INT8,       NPY_INT16,     NPY_INT32,     NPY_INT64,
        NPY_UINT8,   NPY_UINT16,  NPY_UINT32,     NPY_UINT64,    NPY_HALF,      NPY_NOTYPE,
        NPY_FLOAT32, NPY_FLOAT64, NPY_LONGDOUBLE, NPY_COMPLEX64, NPY_COMPLEX128};
    return (unsigned)dtype <= TENLODE_C128 ? numbers[dtype] : NPY_NOTYPE;
}

bool tensor_from(PyObject *object, tenlode_tensor *out, uint64_t shape[TENLODE_MAX_RANK])
{
    PyArrayObject *array = (PyArrayObject *)object;
    if (!PyArray_Check(object) || !PyArray_ISCARRAY_RO(array) ||
        PyArray_NDIM(array) > TENLODE_MAX_RANK)
        return false;
    *out = (tenlode_tensor){dtype_of(PyArray_DESCR(array)), (uint32_t)PyArray_NDIM(array), shape,
                            PyArray_DATA(array)};
    for (uint32_t axis = 0; axis < out->rank; axis++)
        shape[axis] = (uint64_t)PyArray_DIM(array, (int)axis);
    return out->dtype != TENLODE_NO_DTYPE;
}

PyArrayObject *array_new(PyArray_Descr *descr, uint32_t rank, const uint64_t *shape)
{
    npy_intp sizes[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < rank; axis++)
        sizes[axis] = shape[axis] > NPY_MAX_INTP ? NPY_MAX_INTP : (npy_intp)shape[axis];
    return (PyArrayObject *)PyArray_NewFromDescr(&PyArray_Type, descr, (int)rank, sizes, NULL, NULL,
                                                 0, NULL);
}

static int extent_from(PyObject *object, uint64_t *out)
{
    *out = TENLODE_UNLIMITED;
    if (object == Py_None)
        return 0;
    PyObject *number = PyNumber_Index(object);
    if (!number)
        return -1;
    *out = PyLong_AsUnsignedLongLong(number);
    Py_DECREF(number);
    if (!PyErr_Occurred())
        return 0;
    PyErr_Format(PyExc_ValueError, "an axis cannot have the size %S", object);
    return -1;
}

int extents_from(PyObject *object, void *out)
{
    extents *e = out;
    e->is_given = object != Py_None;
    e->rank = 0;
    if (!e->is_given)
        return 1;
    PyObject *items = PySequence_Tuple(object);
    if (!items)
        return 0;
    int status = 0;
    if (PyTuple_GET_SIZE(items) > TENLODE_MAX_RANK) {
        PyErr_Format(PyExc_ValueError, "a shape can have %d axes at most", TENLODE_MAX_RANK);
        status = -1;
    }
    for (; status == 0 && e->rank < PyTuple_GET_SIZE(items); e->rank++)
        status = extent_from(PyTuple_GET_ITEM(items, e->rank), &e->items[e->rank]);
    Py_DECREF(items);
    return status == 0;
}

PyObject *extents_object(uint32_t rank, const uint64_t *items)
{
    PyObject *tuple = PyTuple_New(rank);
    for (uint32_t axis = 0; tuple && axis < rank; axis++) {
        PyObject *size = items[axis] == TENLODE_UNLIMITED
                             ? Py_NewRef(Py_None)
                             : PyLong_FromUnsignedLongLong(items[axis]);
        if (size)
            PyTuple_SET_ITEM(tuple, axis, size);
        else
            Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *region_object(const tenlode_region *region)
{
    if (!region)
        Py_RETURN_NONE;
    const bool has_points = region->kind == TENLODE_REGION_POINTS;
    const bool has_items = has_points || region->kind == TENLODE_REGION_SLABS;
    const uint64_t shape[] = {has_items ? region->count : 0, region->rank, 4};
    PyArrayObject *items = array_new(PyArray_DescrFromType(NPY_UINT64), has_points ? 2 : 3, shape);
    if (items && PyArray_SIZE(items))
        memcpy(PyArray_DATA(items), has_points ? (const void *)region->points : region->spans,
               (size_t)PyArray_NBYTES(items));
    return Py_BuildValue("iN", region->kind, items);
}

int region_from(PyObject *object, void *out)
{
    int kind = 0;
    PyArrayObject *items = NULL;
    if (!PyArg_ParseTuple(object, "iO!", &kind, &PyArray_Type, &items))
        return 0;
    const bool has_points = kind == TENLODE_REGION_POINTS;
    if (dtype_of(PyArray_DESCR(items)) != TENLODE_U64 || !PyArray_ISCARRAY_RO(items) ||
        PyArray_NDIM(items) != (has_points ? 2 : 3) ||
        (!has_points && PyArray_DIM(items, 2) != 4)) {
        PyErr_SetString(PyExc_ValueError, "this array is no region");
        return 0;
    }
    *(tenlode_region *)out = (tenlode_region){
        (tenlode_region_kind)kind, (uint32_t)PyArray_DIM(items, 1), (uint64_t)PyArray_DIM(items, 0),
        has_points ? PyArray_DATA(items) : NULL, has_points ? NULL : PyArray_DATA(items)};
    return 1;
}

int list_take(PyObject *list, PyObject *item)
{
    const int status = item ? PyList_Append(list, item) : -1;
    Py_XDECREF(item);
    return status;
}

PyObject *cast_array(PyObject *module, PyObject *args)
{
    (void)module;
    PyArrayObject *from = NULL;
    PyArrayObject *to = NULL;
    int rule = 0;
    if (!PyArg_ParseTuple(args, "O!O!i", &PyArray_Type, &from, &PyArray_Type, &to, &rule))
        return NULL;
    if (!PyArray_ISCARRAY_RO(from) || !PyArray_ISCARRAY(to) ||
        PyArray_SIZE(from) != PyArray_SIZE(to))
        return PyErr_Format(PyExc_ValueError, "the arrays must be dense, and of one size");
    tenlode_error err;
    if (tenlode_cast(dtype_of(PyArray_DESCR(from)), PyArray_DATA(from), dtype_of(PyArray_DESCR(to)),
                     PyArray_DATA(to), (uint64_t)PyArray_SIZE(to), (tenlode_cast_rule)rule, &err)) {
        raise_error(&err);
        return NULL;
    }
    Py_RETURN_NONE;
}
