#include "subscript.h"

void subscript_release(subscript *s)
{
    for (uint32_t axis = 0; s->list_count && axis < s->rank; axis++)
        PyMem_Free((void *)s->lists[axis].items);
    s->list_count = 0;
}

static int raise_out_of_range(PyObject *index, uint32_t axis, uint64_t extent)
{
    if (index)
        PyErr_Format(PyExc_IndexError, "index %S is out of range for axis %u of size %llu", index,
                     axis, (unsigned long long)extent);
    Py_XDECREF(index);
    return -1;
}

static int take_integer(subscript *s, uint32_t axis, uint64_t extent, PyObject *item)
{
    const Py_ssize_t given = PyNumber_AsSsize_t(item, PyExc_IndexError);
    if (given == -1 && PyErr_Occurred())
        return -1;
    const uint64_t index = (uint64_t)given + (given < 0 ? extent : 0);
    if (index >= extent)
        return raise_out_of_range(Py_NewRef(item), axis, extent);
    s->ranges[axis] = (tenlode_range){index, 1, 1};
    return 1;
}

static int take_slice(subscript *s, uint32_t axis, uint64_t extent, PyObject *item)
{
    Py_ssize_t start = 0;
    Py_ssize_t stop = 0;
    Py_ssize_t step = 0;
    if (PySlice_Unpack(item, &start, &stop, &step) < 0)
        return -1;
    if (step < 1) {
        PyErr_Format(PyExc_ValueError, "the step of a slice must be 1 or more, not %zd", step);
        return -1;
    }
    const Py_ssize_t count =
        PySlice_AdjustIndices((Py_ssize_t)Py_MIN(extent, PY_SSIZE_T_MAX), &start, &stop, step);
    s->ranges[axis] = (tenlode_range){count ? (uint64_t)start : 0, (uint64_t)count,
                                      count > 1 ? (uint64_t)step : 1};
    s->result_shape[s->result_rank++] = (uint64_t)count;
    return 1;
}

/* The indices are copied, as another thread could change them once the GIL is given up. */
static int copy_list(subscript *s, uint32_t axis, uint64_t extent, PyArrayObject *given)
{
    const bool is_signed = PyArray_ISSIGNED(given);
    PyArrayObject *wide = (PyArrayObject *)PyArray_FromArray(
        given, PyArray_DescrFromType(is_signed ? NPY_INT64 : NPY_UINT64), NPY_ARRAY_IN_ARRAY);
    if (!wide)
        return -1;
    const size_t count = (size_t)PyArray_SIZE(wide);
    const int64_t *from = PyArray_DATA(wide);
    uint64_t *to = PyMem_New(uint64_t, count + 1);
    size_t i = 0;
    for (; to && i < count; i++)
        if ((to[i] = (uint64_t)from[i] + (is_signed && from[i] < 0 ? extent : 0)) >= extent)
            break;
    if (!s->list_count++)
        memset(s->lists, 0, s->rank * sizeof *s->lists);
    s->lists[axis] = (tenlode_indices){to, count};
    const bool is_paired = s->are_points && s->list_count > 1;
    s->ranges[axis] = (tenlode_range){0, is_paired ? 1 : count, 1};
    if (!is_paired)
        s->result_shape[s->result_rank++] = count;
    int status = 1;
    if (!to)
        status = PyErr_NoMemory() ? 0 : -1;
    else if (i < count)
        status = raise_out_of_range(PyArray_GETITEM(wide, (const char *)&from[i]), axis, extent);
    Py_DECREF(wide);
    return status;
}

static int take_list(subscript *s, uint32_t axis, uint64_t extent, PyObject *item)
{
    PyArrayObject *array = (PyArrayObject *)PyArray_FROM_O(item);
    if (!array)
        return -1;
    const bool is_list = PyArray_NDIM(array) == 1 && PyArray_ISINTEGER(array);
    const int status = is_list ? copy_list(s, axis, extent, array) : 0;
    Py_DECREF(array);
    return status;
}

static uint32_t take_whole_axes(subscript *s, const uint64_t *shape, uint32_t axis, uint32_t end)
{
    for (; axis < end; axis++) {
        s->ranges[axis] = (tenlode_range){0, shape[axis], 1};
        s->result_shape[s->result_rank++] = shape[axis];
    }
    return axis;
}

int subscript_parse(subscript *s, const Tensor *tensor, PyObject *key, uint32_t most_lists)
{
    const bool is_tuple = PyTuple_Check(key);
    PyObject **items = is_tuple ? &PyTuple_GET_ITEM(key, 0) : &key;
    const Py_ssize_t count = is_tuple ? PyTuple_GET_SIZE(key) : 1;
    Py_ssize_t ellipses = 0;
    for (Py_ssize_t i = 0; i < count; i++)
        ellipses += items[i] == Py_Ellipsis;
    s->rank = tensor->rank;
    s->stamp = tensor->base.stamp;
    s->result_rank = s->list_count = 0;
    s->are_points = most_lists == SELECTION_POINTS;
    s->is_whole = count == ellipses;
    if (ellipses > 1 || count - ellipses > (Py_ssize_t)s->rank)
        return 0;

    uint32_t axis = 0;
    int status = 1;
    for (Py_ssize_t i = 0; i < count && status == 1; i++) {
        PyObject *item = items[i];
        if (item == Py_Ellipsis) {
            axis = take_whole_axes(s, tensor->shape, axis, s->rank - (uint32_t)(count - 1 - i));
            continue;
        }
        const uint64_t extent = tensor->shape[axis];
        if (PyLong_CheckExact(item) || PyArray_IsScalar(item, Integer))
            status = take_integer(s, axis, extent, item);
        else if (PySlice_Check(item))
            status = take_slice(s, axis, extent, item);
        else if (s->list_count < most_lists && (PyArray_Check(item) || PyList_Check(item)))
            status = take_list(s, axis, extent, item);
        else
            status = 0;
        axis++;
    }
    if (status == 1)
        (void)take_whole_axes(s, tensor->shape, axis, s->rank);
    else
        subscript_release(s);
    return status;
}
