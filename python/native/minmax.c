/* Min-max files. A key is (model, subgraph, kind, index, output). */
#include "tenlode/minmax.h"

#include "held.h"

static PyObject *key_object(const tenlode_minmax_key *key)
{
    return Py_BuildValue("IIiII", key->model, key->subgraph, key->kind, key->index, key->output);
}

/* (mode, min percentile, max percentile, batch, constant). */
static int rule_from(PyObject *tuple, void *out)
{
    tenlode_minmax_rule *rule = out;
    rule->struct_size = sizeof *rule;
    return PyArg_ParseTuple(tuple, "iffIf", &rule->mode, &rule->min_percentile,
                            &rule->max_percentile, &rule->batch, &rule->constant);
}

/* ---- Reading ---- */

static PyObject *vector_of(const void *items, uint64_t count, int type)
{
    PyArrayObject *array = array_new(PyArray_DescrFromType(type), 1, &count);
    if (array && count)
        memcpy(PyArray_DATA(array), items, (size_t)PyArray_NBYTES(array));
    return (PyObject *)array;
}

static PyObject *series_object(const tenlode_minmax_series *s, const tenlode_minmax_rule *rule)
{
    if (!rule->struct_size)
        return Py_BuildValue("NNNNN", key_object(&s->key),
                             vector_of(s->minima, s->count, NPY_FLOAT32),
                             vector_of(s->maxima, s->count, NPY_FLOAT32),
                             vector_of(s->runs, s->count, NPY_UINT32), name_object(s->name));
    tenlode_error err;
    float min = 0;
    float max = 0;
    if (tenlode_minmax_range(s, rule, &min, &max, &err) == TENLODE_OK)
        return Py_BuildValue("Nff", key_object(&s->key), min, max);
    (void)raise_error(&err);
    return NULL;
}

/* A list of series or, with a rule, of ranges; and what the file holds besides, or None. */
static PyObject *load(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *file_name = NULL;
    tenlode_minmax_rule rule = {0};
    if (!PyArg_ParseTuple(args, "y|O&", &file_name, rule_from, &rule))
        return NULL;
    call c;
    tenlode_minmax *set = NULL;
    held_begin_opening(&c);
    const tenlode_status status = tenlode_minmax_load(file_name, NULL, &set, &c.err);
    (void)call_end(&c, TENLODE_OK);
    if (status != TENLODE_OK) {
        (void)raise_open_error(&c.err);
        return NULL;
    }
    tenlode_minmax_info info;
    tenlode_minmax_describe(set, &info);
    PyObject *list = PyList_New(0);
    for (uint64_t i = 0; list && i < info.tensor_count; i++)
        if (list_take(list, series_object(tenlode_minmax_at(set, i), &rule)) < 0)
            Py_CLEAR(list);
    PyObject *result = list ? Py_BuildValue("NN", list, name_object(info.ignored)) : NULL;
    tenlode_minmax_free(set);
    return result;
}

/* ---- Models ---- */

typedef struct embedding {
    const char *model_name, *set_name; /* the latter may be NULL */
    tenlode_minmax_rule rule;
    uint32_t model_index;
    tenlode_model *model;
    tenlode_minmax_plan *plan;
} embedding;

static tenlode_status make_plan(embedding *e, tenlode_error *err)
{
    tenlode_minmax *set = NULL;
    tenlode_status status = tenlode_model_open(e->model_name, &e->model, err);
    if (status == TENLODE_OK && e->set_name)
        status = tenlode_minmax_load(e->set_name, NULL, &set, err);
    if (status == TENLODE_OK)
        status = tenlode_minmax_plan_model(set, &e->rule, e->model, e->model_index, &e->plan, err);
    tenlode_minmax_free(set);
    return status;
}

static void free_embedding(void *thing)
{
    embedding *e = thing;
    tenlode_free(e->plan);
    tenlode_model_close(e->model);
    free(e);
}

static const held_kind plan_kind = {"plan", NULL, free_embedding};

/* The plan, and its matches: (key, outcome, runs, name, type name, min, max). */
static PyObject *plan(PyObject *Py_UNUSED(module), PyObject *args)
{
    embedding *e = calloc(1, sizeof *e);
    Py_ssize_t size = 0;
    if (!e)
        return PyErr_NoMemory();
    if (!PyArg_ParseTuple(args, "yz#O&I", &e->model_name, &e->set_name, &size, rule_from, &e->rule,
                          &e->model_index)) {
        free(e);
        return NULL;
    }
    call c;
    held_begin_opening(&c);
    const tenlode_status status = make_plan(e, &c.err);
    if (status != TENLODE_OK) {
        free_embedding(e);
        return held_opened(&c, status, &plan_kind, NULL, false);
    }
    PyObject *held = held_opened(&c, status, &plan_kind, e, false);
    PyObject *list = held ? PyList_New(0) : NULL;
    for (uint64_t i = 0; list && i < e->plan->match_count; i++) {
        const tenlode_minmax_match *m = &e->plan->matches[i];
        if (list_take(list, Py_BuildValue("NiINsff", key_object(&m->key), m->outcome, m->runs,
                                          name_object(m->name), m->type_name, m->min, m->max)) < 0)
            Py_CLEAR(list);
    }
    return Py_BuildValue("NN", held, list);
}

static tenlode_status save_model(const embedding *e, const char *file_name, tenlode_error *err)
{
    return tenlode_model_save_with_ranges(e->model, e->plan->ranges, e->plan->range_count,
                                          file_name, TENLODE_REPLACE, err);
}

static PyObject *save(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c;
    Held *self = NULL;
    const char *file_name = NULL;
    if (!PyArg_ParseTuple(args, "O!y", &Held_type, &self, &file_name) ||
        RUN_HELD(&c, self, &plan_kind, save_model(self->thing, file_name, &c.err)) < 0)
        return NULL;
    Py_RETURN_NONE;
}

/* ---- Recording ---- */

static tenlode_status close_recorder(void *thing, tenlode_error *err)
{
    return tenlode_recorder_close(thing, err);
}

static void discard_recorder(void *thing)
{
    tenlode_recorder_discard(thing);
}

static const held_kind recorder_kind = {"recorder", close_recorder, discard_recorder};

static PyObject *recorder_open(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *file_name = NULL;
    int mode = 0;
    tenlode_open_options options = {.struct_size = sizeof options};
    if (!PyArg_ParseTuple(args, "yiI", &file_name, &mode, &options.flags))
        return NULL;
    call c;
    tenlode_recorder *recorder = NULL;
    held_begin_opening(&c);
    const tenlode_status status =
        tenlode_recorder_open(file_name, (tenlode_mode)mode, &options, &recorder, &c.err);
    return held_opened(&c, status, &recorder_kind, recorder, true);
}

static PyObject *recorder_add(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c;
    Held *self = NULL;
    tenlode_minmax_key key;
    PyArrayObject *array = NULL;
    if (!PyArg_ParseTuple(args, "O!(IIiII)O!", &Held_type, &self, &key.model, &key.subgraph,
                          &key.kind, &key.index, &key.output, &PyArray_Type, &array))
        return NULL;
    if (dtype_of(PyArray_DESCR(array)) != TENLODE_F32 || !PyArray_ISCARRAY_RO(array))
        return PyErr_Format(PyExc_TypeError, "the values must be a dense array of float32");
    const float *values = PyArray_DATA(array);
    const uint64_t count = (uint64_t)PyArray_SIZE(array);
    if (RUN_HELD(&c, self, &recorder_kind,
                 tenlode_recorder_add(self->thing, &key, values, count, &c.err)) < 0)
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
                 commits ? tenlode_recorder_commit(self->thing, &c.err)
                         : tenlode_recorder_end_run(self->thing, &c.err)) < 0)
        return NULL;
    Py_RETURN_NONE;
}

PyMethodDef minmax_functions[] = {{"minmax_load", load, METH_VARARGS, NULL},
                                  {"minmax_plan", plan, METH_VARARGS, NULL},
                                  {"minmax_save", save, METH_VARARGS, NULL},
                                  {"recorder_open", recorder_open, METH_VARARGS, NULL},
                                  {"recorder_add", recorder_add, METH_VARARGS, NULL},
                                  {"recorder_end", recorder_end, METH_VARARGS, NULL},
                                  {NULL}};
