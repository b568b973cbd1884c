/* The recorder of min-max files, and the matcher of its model. */
#include "held.h"
#include "minmax_key.h"
#include "tenlode/matcher.h"

typedef struct recording {
    tenlode_recorder *recorder;
    tenlode_model *model; /* NULL if none was given; likewise the matcher */
    tenlode_matcher *matcher;
} recording;

static void discard_recording(void *thing)
{
    recording *r = thing;
    tenlode_recorder_discard(r->recorder);
    tenlode_matcher_close(r->matcher);
    tenlode_model_close(r->model);
    free(r);
}

static tenlode_status close_recording(void *thing, tenlode_error *err)
{
    recording *r = thing;
    const tenlode_status status = tenlode_recorder_close(r->recorder, err);
    r->recorder = NULL;
    discard_recording(r);
    return status;
}

static const held_kind recorder_kind = {"recorder", close_recording, discard_recording};

static tenlode_recorder *recorder_of(const Held *self)
{
    return ((const recording *)self->thing)->recorder;
}

static tenlode_matcher *matcher_of(const Held *self)
{
    return ((const recording *)self->thing)->matcher;
}

static tenlode_status open_matcher(recording *r, const char *model, bool takes_any_shape,
                                   tenlode_error *err)
{
    const tenlode_status status = tenlode_model_open(model, &r->model, err);
    const uint32_t flags = takes_any_shape ? TENLODE_MATCHER_ANY_SHAPE : 0;
    return status == TENLODE_OK ? tenlode_matcher_open(r->model, 0, flags, &r->matcher, err)
                                : status;
}

static PyObject *recorder_open(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *file_name = NULL, *model = NULL;
    Py_ssize_t size = 0;
    int mode = 0, takes_any_shape = 0;
    tenlode_open_options options = {.struct_size = sizeof options};
    if (!PyArg_ParseTuple(args, "yiIz#p", &file_name, &mode, &options.flags, &model, &size,
                          &takes_any_shape))
        return NULL;
    recording *r = calloc(1, sizeof *r);
    if (!r)
        return PyErr_NoMemory();
    call c;
    held_begin_opening(&c);
    tenlode_status status = model ? open_matcher(r, model, takes_any_shape, &c.err) : TENLODE_OK;
    if (status == TENLODE_OK)
        status =
            tenlode_recorder_open(file_name, (tenlode_mode)mode, &options, &r->recorder, &c.err);
    if (status == TENLODE_OK && model)
        status = tenlode_matcher_name_all(r->matcher, r->recorder, &c.err);
    if (status != TENLODE_OK) {
        discard_recording(r);
        r = NULL;
    }
    return held_opened(&c, status, &recorder_kind, r, true);
}

/* The keys for a name or a key, once the array is checked. The recorder must have a model. */
static PyObject *recorder_match(PyObject *Py_UNUSED(module), PyObject *args)
{
    Held *self = NULL;
    PyObject *which = NULL, *array = NULL;
    if (!PyArg_ParseTuple(args, "O!OO", &Held_type, &self, &which, &array))
        return NULL;
    uint64_t shape[TENLODE_MAX_RANK];
    tenlode_tensor values = {0};
    if (!tensor_from(array, &values, shape))
        values.dtype = TENLODE_OTHER;

    char *tensor_name = NULL;
    tenlode_minmax_key key = {0};
    if (PyBytes_Check(which) ? PyBytes_AsStringAndSize(which, &tensor_name, NULL) < 0
                             : !key_from(which, &key))
        return NULL;
    call c;
    const tenlode_minmax_key *keys = &key;
    uint32_t count = 1;
    if (RUN_HELD(&c, self, &recorder_kind,
                 tensor_name ? tenlode_matcher_find(matcher_of(self), tensor_name, &values, &keys,
                                                    &count, &c.err)
                             : tenlode_matcher_check(matcher_of(self), &key, &values, &c.err)) < 0)
        return NULL;
    PyObject *list = PyList_New(0);
    for (uint32_t i = 0; list && i < count; i++)
        if (list_take(list, key_object(&keys[i])) < 0)
            Py_CLEAR(list);
    return list;
}

static PyObject *recorder_add(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c;
    Held *self = NULL;
    tenlode_minmax_key key;
    PyArrayObject *array = NULL;
    if (!PyArg_ParseTuple(args, "O!O&O!", &Held_type, &self, key_from, &key, &PyArray_Type, &array))
        return NULL;
    if (dtype_of(PyArray_DESCR(array)) != TENLODE_F32 || !PyArray_ISCARRAY_RO(array))
        return PyErr_Format(PyExc_TypeError, "the values must be a dense array of float32");
    const float *values = PyArray_DATA(array);
    const uint64_t count = (uint64_t)PyArray_SIZE(array);
    if (RUN_HELD(&c, self, &recorder_kind,
                 tenlode_recorder_add(recorder_of(self), &key, values, count, &c.err)) < 0)
        return NULL;
    Py_RETURN_NONE;
}

/* The number of runs, and all omissions so far. The recorder must have a model. */
static PyObject *recorder_add_file(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c;
    Held *self = NULL;
    const char *file_name = NULL;
    if (!PyArg_ParseTuple(args, "O!y", &Held_type, &self, &file_name) ||
        held_begin(&c, self, &recorder_kind) < 0)
        return NULL;
    uint64_t runs = 0, count = 0;
    const tenlode_status status = tenlode_matcher_record_file(matcher_of(self), recorder_of(self),
                                                              file_name, NULL, &runs, &c.err);
    (void)held_end(&c, self, TENLODE_OK);
    if (status != TENLODE_OK) {
        (void)(access(file_name, F_OK) == 0 ? raise_error(&c.err) : raise_open_error(&c.err));
        return NULL;
    }
    PyObject *list = PyList_New(0);
    const char *message = NULL;
    for (uint64_t i = 0; list && (message = tenlode_matcher_omission(matcher_of(self), i, &count));
         i++)
        if (list_take(list, name_object(message)) < 0)
            Py_CLEAR(list);
    return Py_BuildValue("KN", (unsigned long long)runs, list);
}

static PyObject *recorder_cancel(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c;
    Held *self = NULL;
    if (!PyArg_ParseTuple(args, "O!", &Held_type, &self) ||
        RUN_HELD(&c, self, &recorder_kind,
                 (tenlode_recorder_cancel_run(recorder_of(self)), TENLODE_OK)) < 0)
        return NULL;
    Py_RETURN_NONE;
}

/* Commits, or else ends the run. */
static PyObject *recorder_end(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c;
    Held *self = NULL;
    int commits = 0;
    if (!PyArg_ParseTuple(args, "O!p", &Held_type, &self, &commits) ||
        RUN_HELD(&c, self, &recorder_kind,
                 commits ? tenlode_recorder_commit(recorder_of(self), &c.err)
                         : tenlode_recorder_end_run(recorder_of(self), &c.err)) < 0)
        return NULL;
    Py_RETURN_NONE;
}

PyMethodDef recorder_functions[] = {{"recorder_open", recorder_open, METH_VARARGS, NULL},
                                    {"recorder_match", recorder_match, METH_VARARGS, NULL},
                                    {"recorder_add", recorder_add, METH_VARARGS, NULL},
                                    {"recorder_add_file", recorder_add_file, METH_VARARGS, NULL},
                                    {"recorder_cancel", recorder_cancel, METH_VARARGS, NULL},
                                    {"recorder_end", recorder_end, METH_VARARGS, NULL},
                                    {NULL}};
