/* Calibration sets. */
#include "tenlode/calib.h"

#include "held.h"

static tenlode_status close_set(void *thing, tenlode_error *err)
{
    return tenlode_calib_close(thing, err);
}

static void discard_set(void *thing)
{
    tenlode_calib_discard(thing);
}

static const held_kind set_kind = {"calibration set", close_set, discard_set};

static PyObject *open_set(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *file_name = NULL;
    int mode = 0;
    tenlode_open_options open = {.struct_size = sizeof open};
    tenlode_write_options write = {.struct_size = sizeof write};
    tenlode_calib_options options = TENLODE_CALIB_OPTIONS(.open = &open, .write = &write);
    if (!PyArg_ParseTuple(args, "yiIII", &file_name, &mode, &open.flags, &options.flags,
                          &write.deflate))
        return NULL;
    call c;
    tenlode_calib *set = NULL;
    held_begin_opening(&c);
    const tenlode_status status =
        tenlode_calib_open(file_name, (tenlode_mode)mode, &options, &set, &c.err);
    return held_opened(&c, status, &set_kind, set, mode != TENLODE_READ);
}

/* The number of its records, and whether it is raw. */
static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c;
    Held *self = NULL;
    if (!PyArg_ParseTuple(args, "O!", &Held_type, &self) || held_begin(&c, self, &set_kind) < 0)
        return NULL;
    const uint64_t count = tenlode_calib_record_count(self->thing);
    const int32_t is_raw = tenlode_calib_is_raw(self->thing);
    (void)held_end(&c, self, TENLODE_OK);
    return Py_BuildValue("KN", count, PyBool_FromLong(is_raw));
}

static PyObject *read_input(Held *self, uint64_t record, uint32_t input)
{
    call c;
    tenlode_info info;
    if (RUN_HELD(&c, self, &set_kind,
                 tenlode_calib_describe(self->thing, record, input, &info, &c.err)) < 0)
        return NULL;
    /* What NumPy lacks is asked for as float32, for the library to widen or to refuse. */
    const tenlode_dtype dtype = numpy_type(info.dtype) == NPY_NOTYPE ? TENLODE_F32 : info.dtype;
    PyArrayObject *array =
        array_new(PyArray_DescrFromType(numpy_type(dtype)), info.rank, info.shape);
    void *dst = array ? PyArray_DATA(array) : NULL;
    if (array && RUN_HELD(&c, self, &set_kind,
                          tenlode_calib_read(self->thing, record, input, dtype, dst,
                                             info.is_null ? 1 : info.count, &c.err)) < 0)
        Py_CLEAR(array);
    return (PyObject *)array;
}

static PyObject *read_record(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c;
    Held *self = NULL;
    unsigned long long record = 0;
    uint32_t count = 0;
    if (!PyArg_ParseTuple(args, "O!K", &Held_type, &self, &record) ||
        RUN_HELD(&c, self, &set_kind,
                 tenlode_calib_input_count(self->thing, record, &count, &c.err)) < 0)
        return NULL;
    PyObject *list = PyList_New(0);
    for (uint32_t input = 0; list && input < count; input++)
        if (list_take(list, read_input(self, record, input)) < 0)
            Py_CLEAR(list);
    return list;
}

static PyObject *append(PyObject *Py_UNUSED(module), PyObject *args)
{
    Held *self = NULL;
    PyObject *arrays = NULL;
    const char *description = NULL;
    if (!PyArg_ParseTuple(args, "O!O!z", &Held_type, &self, &PyTuple_Type, &arrays, &description))
        return NULL;
    const size_t count = (size_t)PyTuple_GET_SIZE(arrays);
    tenlode_tensor *inputs = PyMem_New(tenlode_tensor, count + 1);
    uint64_t *shapes = PyMem_New(uint64_t, count * TENLODE_MAX_RANK + 1);
    int status = inputs && shapes ? 0 : -1;
    if (status < 0)
        PyErr_NoMemory();
    for (size_t i = 0; i < count && status == 0; i++)
        if (!tensor_from(PyTuple_GET_ITEM(arrays, (Py_ssize_t)i), &inputs[i],
                         shapes + i * TENLODE_MAX_RANK)) {
            PyErr_Format(PyExc_TypeError, "input %zu is no array of numbers", i);
            status = -1;
        }
    call c;
    if (status == 0)
        status = RUN_HELD(
            &c, self, &set_kind,
            tenlode_calib_append(self->thing, inputs, (uint32_t)count, description, &c.err));
    PyMem_Free(inputs);
    PyMem_Free(shapes);
    return status < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *commit(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c;
    Held *self = NULL;
    if (!PyArg_ParseTuple(args, "O!", &Held_type, &self) ||
        RUN_HELD(&c, self, &set_kind, tenlode_commit(tenlode_calib_file(self->thing), &c.err)) < 0)
        return NULL;
    Py_RETURN_NONE;
}

static void keep_problem(void *list, const tenlode_calib_problem *p)
{
    callback back;
    if (callback_begin(&back))
        (void)list_take(list, Py_BuildValue("iKNN", p->fault, p->count, name_object(p->path),
                                            name_object(p->cause)));
    (void)callback_end(&back);
}

static tenlode_status check_set(tenlode_calib *set, const char *model_name, PyObject *list,
                                tenlode_error *err)
{
    tenlode_model *model = NULL;
    tenlode_status status = model_name ? tenlode_model_open(model_name, &model, err) : TENLODE_OK;
    if (status == TENLODE_OK)
        status = tenlode_calib_check(set, model, keep_problem, list, err);
    tenlode_model_close(model);
    return status;
}

/* A list of (fault, count, path, cause). */
static PyObject *check(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c;
    Held *self = NULL;
    const char *model_name = NULL;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(args, "O!z#", &Held_type, &self, &model_name, &size))
        return NULL;
    PyObject *list = PyList_New(0);
    if (list && RUN_HELD(&c, self, &set_kind, check_set(self->thing, model_name, list, &c.err)) < 0)
        Py_CLEAR(list);
    return list;
}

static void keep_warning(void *list, const char *message)
{
    callback back;
    if (callback_begin(&back))
        (void)list_take(list, name_object(message));
    (void)callback_end(&back);
}

typedef struct array_source {
    const char *file_name;
    const char *path; /* or NULL */
    tenlode_file *file;
} array_source;

typedef struct array_sources {
    uint32_t count;
    array_source *items;
    tenlode_node *nodes;
    tenlode_dtype *dtypes;
} array_sources;

/* A tuple of (file's name, path or None, dtype or None). */
static int sources_from(PyObject *tuple, array_sources *sources)
{
    const size_t count = (size_t)PyTuple_GET_SIZE(tuple);
    sources->items = PyMem_Calloc(count, sizeof *sources->items);
    sources->nodes = PyMem_Calloc(count, sizeof *sources->nodes);
    sources->dtypes = PyMem_Calloc(count, sizeof *sources->dtypes);
    if (!sources->items || !sources->nodes || !sources->dtypes) {
        PyErr_NoMemory();
        return -1;
    }
    for (uint32_t i = 0; i < count; sources->count = ++i) {
        array_source *item = &sources->items[i];
        const char *dtype = NULL;
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(tuple, i), "yzz", &item->file_name, &item->path,
                              &dtype))
            return -1;
        if (dtype && !(sources->dtypes[i] = tenlode_dtype_named(dtype))) {
            PyErr_Format(PyExc_TypeError, "samples cannot be cast to %s", dtype);
            return -1;
        }
    }
    return 0;
}

static tenlode_status build_set(array_sources *sources, const char *file_name, tenlode_mode mode,
                                tenlode_calib_build_options *options, tenlode_error *err)
{
    tenlode_status status = TENLODE_OK;
    for (uint32_t i = 0; status == TENLODE_OK && i < sources->count; i++) {
        array_source *item = &sources->items[i];
        status = tenlode_open(item->file_name, TENLODE_READ, NULL, &item->file, err);
        if (status == TENLODE_OK)
            status = tenlode_find(tenlode_root(item->file), item->path, &sources->nodes[i], err);
    }
    options->dtypes = sources->dtypes;
    options->dtype_count = sources->count;
    if (status == TENLODE_OK)
        status = tenlode_calib_build_from_arrays(sources->nodes, sources->count, file_name, mode,
                                                 options, err);
    for (uint32_t i = 0; i < sources->count; i++)
        tenlode_discard(sources->items[i].file);
    return status;
}

/* Gives the list of warnings. */
static PyObject *build(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *file_name = NULL;
    int mode = 0;
    PyObject *tuple = NULL;
    tenlode_open_options open = {.struct_size = sizeof open};
    tenlode_write_options write = {.struct_size = sizeof write};
    tenlode_calib_options set = TENLODE_CALIB_OPTIONS(.open = &open, .write = &write);
    tenlode_calib_build_options options =
        TENLODE_CALIB_BUILD_OPTIONS(.set = &set, .warn = keep_warning,
                                    .progress = callback_check_signals);
    if (!PyArg_ParseTuple(args, "yiIIIIO!", &file_name, &mode, &open.flags, &set.flags,
                          &write.deflate, &options.flags, &PyTuple_Type, &tuple))
        return NULL;
    array_sources sources = {0};
    call c;
    PyObject *warnings = options.context = sources_from(tuple, &sources) < 0 ? NULL : PyList_New(0);
    if (warnings &&
        RUN_ON_FILE(&c, NULL, CALL_READ,
                    build_set(&sources, file_name, (tenlode_mode)mode, &options, &c.err)) < 0)
        Py_CLEAR(warnings);
    PyMem_Free(sources.items);
    PyMem_Free(sources.nodes);
    PyMem_Free(sources.dtypes);
    return warnings;
}

PyMethodDef calib_functions[] = {{"calib_build", build, METH_VARARGS, NULL},
                                 {"calib_open", open_set, METH_VARARGS, NULL},
                                 {"calib_describe", describe, METH_VARARGS, NULL},
                                 {"calib_read", read_record, METH_VARARGS, NULL},
                                 {"calib_append", append, METH_VARARGS, NULL},
                                 {"calib_commit", commit, METH_VARARGS, NULL},
                                 {"calib_check", check, METH_VARARGS, NULL},
                                 {NULL}};
