/* What every file of the extension needs: Python, NumPy, errors and names. */
#ifndef TENLODE_PYTHON_NATIVE_H
#define TENLODE_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <structmember.h>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL tenlode_numpy_api
#ifndef IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>
#include <stdbool.h>

#include "tenlode/storage.h"

#if NPY_ABI_VERSION < 0x02000000
#define PyDataType_ELSIZE(descr) ((descr)->elsize)
#define PyDataType_METADATA(descr) ((descr)->metadata)
#define PyDataType_SUBARRAY(descr) ((descr)->subarray)
#endif

#define METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* ---- numpy_api.c ---- */

/* Before any use of NumPy. */
int numpy_import(void);

/* ---- errors.c ---- */

int errors_add(PyObject *module);

/* Sets the exception that suits the error, and returns -1. */
int raise_error(const tenlode_error *err);

/* Likewise for a call that opens a file, where OSError's subclasses stand for most. */
int raise_open_error(const tenlode_error *err);

/* Raises io.UnsupportedOperation, which is both of the classes that h5py raises for this. */
int raise_read_only(const char *file_name);

/* ---- values.c ---- */

/* A name or a path as the library takes it. */
typedef struct name {
    const char *text;
    PyObject *encoded; /* release with Py_XDECREF() */
} name;

/* Takes str or bytes, which must outlive the name. A converter for "O&", with cleanup. */
int name_from(PyObject *object, void *out);

/* str, or bytes for what is not UTF-8, or None for NULL. */
PyObject *name_object(const char *text);

/* The dtype of the host's numbers that `descr` describes, or TENLODE_NO_DTYPE. */
tenlode_dtype dtype_of(const PyArray_Descr *descr);

/* NumPy's number for a dtype, or NPY_NOTYPE. */
int numpy_type(tenlode_dtype dtype);

/* Whether `object` is a dense array of the host's numbers. If so, `out` points to it and `shape`.
 */
bool tensor_from(PyObject *object, tenlode_tensor *out, uint64_t shape[TENLODE_MAX_RANK]);

/* A new array whose elements are not set. It takes over the reference to `descr`. */
PyArrayObject *array_new(PyArray_Descr *descr, uint32_t rank, const uint64_t *shape);

typedef struct extents {
    bool is_given;
    uint32_t rank;
    uint64_t items[TENLODE_MAX_RANK];
} extents;

/* Takes None or a sequence of integers, in which None is TENLODE_UNLIMITED. For "O&". */
int extents_from(PyObject *object, void *out);

/* The reverse. */
PyObject *extents_object(uint32_t rank, const uint64_t *items);

/* A region is (kind, array): uint64 of shape (points, rank), or (slabs, rank, 4). */
PyObject *region_object(const tenlode_region *region);

/* `out` points into `object`. For "O&". */
int region_from(PyObject *object, void *out);

/* Appends `item`, which may be NULL after a failure, and takes over the reference to it. */
int list_take(PyObject *list, PyObject *item);

PyObject *cast_array(PyObject *module, PyObject *args);

#endif
