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
        (void)list_take(((findings *)context)->metrics,
                        Py_BuildValue("NN", name_object(m->path), values_of(m)));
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

static PyObject *diff(PyObject *Py_UNUSED(module), PyObject *args)
{
    Node *a = NULL;
    Node *b = NULL;
    PyObject *limits = NULL;
    int measures = 0;
    findings found;
    tenlode_diff_options options =
        TENLODE_DIFF_OPTIONS(.context = &found, .difference = keep_difference,
                             .progress = callback_check_signals);
    if (!PyArg_ParseTuple(args, "O!O!ddIO!p", &Node_type, &a, &Node_type, &b, &options.atol,
                          &options.rtol, &options.flags, &PyTuple_Type, &limits, &measures) ||
        limits_from(limits, &options) < 0)
        return NULL;
    options.metrics = measures ? keep_metrics : NULL;
    found = (findings){PyList_New(0), PyList_New(0)};
    call_pair pair;
    tenlode_diff_summary summary;
    if (found.differences && found.metrics && pair_begin(&pair, a, b, CALL_READ) == 0 &&
        pair_end(&pair, tenlode_diff(pair.first, NULL, pair.second, NULL, &options, &summary,
                                     &pair.inner.err)) == 0)
        return Py_BuildValue("NN", found.differences, found.metrics);
    Py_XDECREF(found.differences);
    Py_XDECREF(found.metrics);
    return NULL;
}

PyMethodDef diff_functions[] = {{"diff", diff, METH_VARARGS, NULL}, {NULL}};
