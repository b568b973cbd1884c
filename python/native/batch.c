/* Many tensors in one call. Paths come as a tuple, which no other thread can change. */
#include "tenlode/batch.h"

#include "node.h"

/* A batch stops after this many tensors or bytes, to let Ctrl-C in. */
#define PIECE_PATHS 65536
#define PIECE_BYTES ((size_t)256 << 20)

/* Release the result with PyMem_Free(). What had to be encoded goes in `kept`. */
static const char **paths_from(PyObject *tuple, PyObject *kept)
{
    const char **paths = PyMem_New(const char *, (size_t)PyTuple_GET_SIZE(tuple) + 1);
    if (!paths)
        return (const char **)PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(tuple); i++) {
        name path;
        if (!name_from(PyTuple_GET_ITEM(tuple, i), &path) ||
            (path.encoded && list_take(kept, path.encoded) < 0)) {
            PyMem_Free(paths);
            return NULL;
        }
        paths[i] = path.text;
    }
    return paths;
}

/* None for what NumPy has no plain dtype for. */
static PyObject *array_of(const tenlode_tensor *tensor)
{
    if (!tensor->data || numpy_type(tensor->dtype) == NPY_NOTYPE)
        Py_RETURN_NONE;
    PyArrayObject *array =
        array_new(PyArray_DescrFromType(numpy_type(tensor->dtype)), tensor->rank, tensor->shape);
    if (!array)
        return NULL;
    memcpy(PyArray_DATA(array), tensor->data, (size_t)PyArray_NBYTES(array));
    return tensor->rank ? (PyObject *)array : PyArray_Return(array);
}

static int add_arrays(Node *self, const char **paths, size_t count, tenlode_dtype dtype,
                      const tenlode_batch_options *options, PyObject *list)
{
    call c;
    tenlode_batch *batch = NULL;
    int status = RUN(&c, self, CALL_READ,
                     tenlode_read_batch(c.at, paths, count, dtype, options, &batch, &c.err));
    for (size_t i = 0; status == 0 && i < count; i++)
        status = list_take(list, array_of(&batch->items[i]));
    tenlode_batch_free(batch);
    return status < 0 ? -1 : PyErr_CheckSignals();
}

static PyObject *read_batch(Node *self, PyObject *args)
{
    PyObject *tuple = NULL;
    PyArray_Descr *descr = NULL;
    tenlode_batch_options options = {.struct_size = sizeof options};
    if (!PyArg_ParseTuple(args, "O!iI|O!", &PyTuple_Type, &tuple, &options.cast, &options.threads,
                          &PyArrayDescr_Type, &descr))
        return NULL;
    const tenlode_dtype dtype = descr ? dtype_of(descr) : TENLODE_NO_DTYPE;
    if (descr && !dtype)
        return PyErr_Format(PyExc_TypeError, "%R is no dtype of the host's numbers", descr);
    const size_t count = (size_t)PyTuple_GET_SIZE(tuple);
    PyObject *kept = PyList_New(0);
    const char **paths = kept ? paths_from(tuple, kept) : NULL;
    PyObject *list = paths ? PyList_New(0) : NULL;
    for (size_t done = 0; list && done < count; done += PIECE_PATHS)
        if (add_arrays(self, paths + done, Py_MIN(count - done, PIECE_PATHS), dtype, &options,
                       list))
            Py_CLEAR(list);
    PyMem_Free(paths);
    Py_XDECREF(kept);
    return list;
}

static PyObject *read_stacked(Node *self, PyObject *args)
{
    PyObject *tuple = NULL;
    PyArrayObject *out = NULL;
    tenlode_batch_options options = {.struct_size = sizeof options};
    if (!PyArg_ParseTuple(args, "O!iIO!", &PyTuple_Type, &tuple, &options.cast, &options.threads,
                          &PyArray_Type, &out))
        return NULL;
    const tenlode_dtype dtype = dtype_of(PyArray_DESCR(out));
    const size_t count = (size_t)PyTuple_GET_SIZE(tuple);
    const uint32_t rank = (uint32_t)PyArray_NDIM(out) - 1;
    if (!dtype || !PyArray_ISCARRAY(out) || rank > TENLODE_MAX_RANK ||
        (size_t)PyArray_DIM(out, 0) != count)
        return PyErr_Format(PyExc_TypeError,
                            "a stack is a dense, writable array of the host's numbers, with one "
                            "row for each of the %zu names",
                            count);
    uint64_t shape[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < rank; axis++)
        shape[axis] = (uint64_t)PyArray_DIM(out, (int)axis + 1);
    const size_t row = count ? (size_t)PyArray_NBYTES(out) / count : 0;
    const size_t piece = Py_MIN(PIECE_PATHS, PIECE_BYTES / (row + 1) + 1);
    char *dst = PyArray_DATA(out);
    PyObject *kept = PyList_New(0);
    const char **paths = kept ? paths_from(tuple, kept) : NULL;
    int status = paths ? 0 : -1;
    for (size_t done = 0; status == 0 && done < count; done += piece) {
        call c;
        status = RUN(&c, self, CALL_READ,
                     tenlode_read_stacked(c.at, paths + done, Py_MIN(count - done, piece), dtype,
                                          rank, shape, dst + done * row, &options, &c.err));
        status = status < 0 ? -1 : PyErr_CheckSignals();
    }
    PyMem_Free(paths);
    Py_XDECREF(kept);
    return status < 0 ? NULL : Py_NewRef(Py_None);
}

PyMethodDef batch_methods[] = {{"_read_batch", METHOD(read_batch), METH_VARARGS, NULL},
                               {"_read_stacked", METHOD(read_stacked), METH_VARARGS, NULL},
                               {NULL}};
