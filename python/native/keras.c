/* The weights of Keras models. */
#include "tenlode/keras.h"

#include "held.h"

static void close_model(void *thing)
{
    tenlode_keras_close(thing);
}

static const held_kind model_kind = {"Keras model", NULL, close_model};

/* The model; its version, configuration and count of own weights; whether it is ordered; and the
 * key, variable and is_guess of every weight. */
static PyObject *open_model(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *file_name = NULL;
    if (!PyArg_ParseTuple(args, "y", &file_name))
        return NULL;
    call c;
    tenlode_keras *model = NULL;
    held_begin_opening(&c);
    const tenlode_status status = tenlode_keras_open(file_name, NULL, &model, &c.err);
    PyObject *held = held_opened(&c, status, &model_kind, model, false);
    if (!held)
        return NULL;
    tenlode_keras_info info;
    tenlode_keras_describe(model, &info);
    PyObject *list = PyList_New(0);
    const tenlode_keras_weight *w = NULL;
    for (uint64_t i = 0; list && (w = tenlode_keras_weight_at(model, i)); i++)
        if (list_take(list, Py_BuildValue("NNN", name_object(w->key), name_object(w->variable),
                                          PyBool_FromLong(w->is_guess))) < 0)
            Py_CLEAR(list);
    return Py_BuildValue("NNyKNN", held, name_object(info.version), info.config, info.weight_count,
                         PyBool_FromLong(info.is_ordered), list);
}

/* Weight number `index`; bfloat16, which NumPy lacks, as float32. */
static PyObject *read_weight(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c;
    Held *self = NULL;
    unsigned long long index = 0;
    if (!PyArg_ParseTuple(args, "O!K", &Held_type, &self, &index) ||
        held_begin(&c, self, &model_kind) < 0)
        return NULL;
    (void)call_retake_gil(&c);
    const tenlode_keras_weight *w = tenlode_keras_weight_at(self->thing, index);
    const tenlode_dtype dtype = w && numpy_type(w->dtype) != NPY_NOTYPE ? w->dtype : TENLODE_F32;
    PyArrayObject *array =
        w ? array_new(PyArray_DescrFromType(numpy_type(dtype)), w->rank, w->shape)
          : (PyArrayObject *)PyErr_Format(PyExc_IndexError, "there is no weight %llu", index);
    tenlode_status status = TENLODE_OK;
    if (w && array) {
        call_release_gil(&c);
        status = tenlode_keras_read(w, dtype, PyArray_DATA(array), w->count, &c.err);
    }
    if (held_end(&c, self, status) < 0)
        Py_CLEAR(array);
    return (PyObject *)array;
}

PyMethodDef keras_functions[] = {{"keras_open", open_model, METH_VARARGS, NULL},
                                 {"keras_read", read_weight, METH_VARARGS, NULL},
                                 {NULL}};
