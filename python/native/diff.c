/* Comparing two trees. */
#include "tenlode/diff.h"

#include "held.h"

typedef struct findings {
    PyObject *differences;
    PyObject *metrics;
} findings;

static int32_t keep_difference(void *context, const tenlode_difference *d)
{
    callback back;
    if (callback_begin(&back))
        (void)list_take(((findings *)context)->differences,
                        Py_BuildValue("iNNNNKKNd", d->kind, name_object(d->path),
                                      name_object(d->attr), name_object(d->field),
                                      name_object(d->what), d->count, d->differing,
                                      extents_object(d->index ? d->rank : 0, d->index), d->error));
    return callback_end(&back);
}

static PyObject *values_of(const tenlode_metrics *m)
{
    PyObject *values = PyList_New(0);
    const char *metric = NULL;
    for (unsigned i = 0; values && (metric = tenlode_metric_name((tenlode_metric)i)); i++)
        if (m->measured >> i & 1 &&
            list_take(values, Py_BuildValue("sd", metric, m->values[i])) < 0)
            Py_CLEAR(values);
    return values;
}

static int32_t keep_metrics(void *context, const tenlode_metrics *m)
{
    callback back;
    if (callback_begin(&back))
        (void)list_take(
            ((findings *)context)->metrics,
            Py_BuildValue("NNN", name_object(m->path), name_object(m->label), values_of(m)));
    return callback_end(&back);
}

/* A tuple of (metric's name, limit). */
static int limits_from(PyObject *tuple, tenlode_diff_options *options)
{
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(tuple); i++) {
        const char *given = NULL;
        const char *known = NULL;
        double limit = 0;
        unsigned metric = 0;
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(tuple, i), "sd", &given, &limit))
            return -1;
        while ((known = tenlode_metric_name((tenlode_metric)metric)) && strcmp(known, given) != 0)
            metric++;
        if (!known) {
            PyErr_Format(PyExc_ValueError, "there is no metric '%s'", given);
            return -1;
        }
        options->limited |= 1U << metric;
        options->limits[metric] = limit;
    }
    return 0;
}

static tenlode_status compare(tenlode_node a, tenlode_node b, const char *model_name,
                              tenlode_diff_options *options, tenlode_error *err)
{
    tenlode_diff_summary summary;
    tenlode_status status =
        model_name ? tenlode_model_open(model_name, &options->model, err) : TENLODE_OK;
    if (status == TENLODE_OK)
        status = tenlode_diff(a, NULL, b, NULL, options, &summary, err);
    tenlode_model_close(options->model);
    return status;
}

/* Both are dense arrays of one length: of float64, and of int64. */
static int scales_from(PyArrayObject *scales, PyArrayObject *points, tenlode_diff_options *options)
{
    if (PyArray_TYPE(scales) != NPY_FLOAT64 || PyArray_TYPE(points) != NPY_INT64 ||
        !PyArray_ISCARRAY_RO(scales) || !PyArray_ISCARRAY_RO(points) ||
        PyArray_SIZE(scales) != PyArray_SIZE(points) || PyArray_SIZE(scales) > INT32_MAX) {
        PyErr_SetString(PyExc_ValueError, "there must be one zero point for each scale");
        return -1;
    }
    options->channel_count = (uint32_t)PyArray_SIZE(scales);
    options->scales = PyArray_DATA(scales);
    options->zero_points = options->channel_count ? PyArray_DATA(points) : NULL;
    return 0;
}

static PyObject *diff(PyObject *Py_UNUSED(module), PyObject *args)
{
    Node *a = NULL;
    Node *b = NULL;
    PyObject *limits = NULL;
    PyArrayObject *scales = NULL;
    PyArrayObject *points = NULL;
    const char *model_name = NULL;
    Py_ssize_t model_name_size = 0;
    int measures = 0;
    findings found;
    tenlode_diff_options options =
        TENLODE_DIFF_OPTIONS(.context = &found, .difference = keep_difference,
                             .progress = callback_check_signals);
    if (!PyArg_ParseTuple(args, "O!O!ddIO!piO!O!iz#z", &Node_type, &a, &Node_type, &b,
                          &options.atol, &options.rtol, &options.flags, &PyTuple_Type, &limits,
                          &measures, &options.class_axis, &PyArray_Type, &scales, &PyArray_Type,
                          &points, &options.channel_axis, &model_name, &model_name_size,
                          &options.model_tensor) ||
        limits_from(limits, &options) < 0 || scales_from(scales, points, &options) < 0)
        return NULL;
    options.metrics = measures ? keep_metrics : NULL;
    found = (findings){PyList_New(0), PyList_New(0)};
    call_pair pair;
    if (found.differences && found.metrics && pair_begin(&pair, a, b, CALL_READ) == 0 &&
        pair_end(&pair, compare(pair.first, pair.second, model_name, &options, &pair.inner.err)) ==
            0)
        return Py_BuildValue("NN", found.differences, found.metrics);
    Py_XDECREF(found.differences);
    Py_XDECREF(found.metrics);
    return NULL;
}

PyMethodDef diff_functions[] = {{"diff", diff, METH_VARARGS, NULL}, {NULL}};
