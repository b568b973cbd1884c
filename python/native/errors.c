/* The exception for each status: the class that h5py raises in that case. */
#include "native.h"

static PyObject *exists_error;
static PyObject *cast_error;
static PyObject *stale_error;
static PyObject *unsupported_operation;

/* Takes over the reference to `bases`. */
static PyObject *add_class(PyObject *module, const char *full_name, const char *doc,
                           PyObject *bases)
{
    PyObject *made = bases ? PyErr_NewExceptionWithDoc(full_name, doc, bases, NULL) : NULL;
    Py_XDECREF(bases);
    if (made && PyModule_AddObjectRef(module, strchr(full_name, '.') + 1, made) < 0)
        Py_CLEAR(made);
    return made;
}

int errors_add(PyObject *module)
{
    PyObject *io = PyImport_ImportModule("io");
    unsupported_operation = io ? PyObject_GetAttrString(io, "UnsupportedOperation") : NULL;
    Py_XDECREF(io);
    if (!unsupported_operation)
        return -1;
    exists_error =
        add_class(module, "tenlode.ExistsError",
                  "The name is taken. h5py raises one of these three bases, depending on the call.",
                  PyTuple_Pack(3, PyExc_OSError, PyExc_ValueError, PyExc_RuntimeError));
    if (!exists_error)
        return -1;
    cast_error = add_class(module, "tenlode.CastError", "A conversion would change a value.",
                           PyTuple_Pack(2, PyExc_ValueError, PyExc_OverflowError));
    if (!cast_error)
        return -1;
    stale_error = add_class(module, "tenlode.StaleError",
                            "The writer has overtaken this reader: call refresh() and read again.",
                            PyTuple_Pack(1, PyExc_OSError));
    return stale_error ? 0 : -1;
}

static PyObject *class_for(tenlode_status status)
{
    switch (status) {
    case TENLODE_ERR_ARGUMENT:
    case TENLODE_ERR_SHAPE:
    case TENLODE_ERR_LIMIT:
        return PyExc_ValueError;
    case TENLODE_ERR_NOT_FOUND:
        return PyExc_KeyError;
    case TENLODE_ERR_EXISTS:
        return exists_error;
    case TENLODE_ERR_UNSUPPORTED:
        return unsupported_operation;
    case TENLODE_ERR_TYPE:
        return PyExc_TypeError;
    case TENLODE_ERR_RANGE:
        return cast_error;
    case TENLODE_ERR_BUSY:
        return PyExc_BlockingIOError;
    case TENLODE_ERR_MEMORY:
        return PyExc_MemoryError;
    case TENLODE_ERR_OUTSIDE:
        return PyExc_PermissionError;
    case TENLODE_ERR_TIMEOUT:
        return PyExc_TimeoutError;
    case TENLODE_ERR_STALE:
        return stale_error;
    default:
        return PyExc_OSError;
    }
}

static int raise_as(PyObject *class, int number, const tenlode_error *err)
{
    char text[sizeof err->message + 128];
    (void)snprintf(
        text, sizeof text, "%s%s", err->message,
        err->status == TENLODE_ERR_OUTSIDE ? " (File(..., allow_outside=True) allows that)" : "");
    PyObject *message = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
    PyObject *arguments = number ? Py_BuildValue("iN", number, message) : message;
    if (arguments)
        PyErr_SetObject(class, arguments);
    Py_XDECREF(arguments);
    return -1;
}

int raise_error(const tenlode_error *err)
{
    return raise_as(class_for(err->status), err->status == TENLODE_ERR_BUSY ? EAGAIN : 0, err);
}

int raise_open_error(const tenlode_error *err)
{
    if (err->status == TENLODE_ERR_NOT_FOUND)
        return raise_as(PyExc_FileNotFoundError, ENOENT, err);
    if (err->status == TENLODE_ERR_EXISTS)
        return raise_as(PyExc_FileExistsError, EEXIST, err);
    return raise_error(err);
}

int raise_read_only(const char *file_name)
{
    PyErr_Format(unsupported_operation, "%s: the file is open for reading only", file_name);
    return -1;
}
