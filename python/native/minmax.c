/* Min-max files. */
#include "held.h"
#include "minmax_key.h"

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

/* Frees a set, which may be NULL, and returns what its file holds besides, or None. */
static PyObject *ignored_in(tenlode_minmax *set)
{
    tenlode_minmax_info info = {0};
    if (set)
        tenlode_minmax_describe(set, &info);
    PyObject *message = name_object(info.ignored);
    tenlode_minmax_free(set);
    return message;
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
    if (list)
        return Py_BuildValue("NN", list, ignored_in(set));
    tenlode_minmax_free(set);
    return NULL;
}

static PyObject *plot(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *file_name = NULL, *title = NULL, *output = NULL;
    tenlode_minmax_rule rule;
    if (!PyArg_ParseTuple(args, "yO&yy", &file_name, rule_from, &rule, &title, &output))
        return NULL;
    call c;
    tenlode_minmax *set = NULL;
    held_begin_opening(&c);
    tenlode_status status = tenlode_minmax_load(file_name, NULL, &set, &c.err);
    if (status == TENLODE_OK)
        status = tenlode_minmax_save_plot(set, &rule, title, output, TENLODE_REPLACE, NULL, &c.err);
    (void)call_end(&c, TENLODE_OK);
    if (status == TENLODE_OK)
        return ignored_in(set);
    tenlode_minmax_free(set);
    (void)raise_open_error(&c.err);
    return NULL;
}

/* ---- Models ---- */

typedef struct embedding {
    const char *model_name, *set_name; /* the latter may be NULL */
    tenlode_minmax_rule rule;
    uint32_t model_index;
    uint32_t flags; /* for loading */
    tenlode_model *model;
    tenlode_minmax *set;
    tenlode_minmax_plan *plan;
} embedding;

static tenlode_status make_plan(embedding *e, tenlode_error *err)
{
    const tenlode_minmax_options options = TENLODE_MINMAX_OPTIONS(.flags = e->flags);
    tenlode_status status = tenlode_model_open(e->model_name, &e->model, err);
    if (status == TENLODE_OK && e->set_name)
        status = tenlode_minmax_load(e->set_name, &options, &e->set, err);
    if (status == TENLODE_OK)
        status =
            tenlode_minmax_plan_model(e->set, &e->rule, e->model, e->model_index, &e->plan, err);
    return status;
}

static void free_embedding(void *thing)
{
    embedding *e = thing;
    tenlode_free(e->plan);
    tenlode_minmax_free(e->set);
    tenlode_model_close(e->model);
    free(e);
}

static const held_kind plan_kind = {"plan", NULL, free_embedding};

/* Each is (key, outcome, runs, name, type name, min, max, tensor, has a scale, recorded name). */
static PyObject *matches_object(const tenlode_minmax_plan *plan)
{
    PyObject *list = PyList_New(0);
    for (uint64_t i = 0; list && i < plan->match_count; i++) {
        const tenlode_minmax_match *m = &plan->matches[i];
        PyObject *has_scale = m->tensor_flags & TENLODE_MODEL_HAS_SCALE ? Py_True : Py_False;
        if (list_take(list, Py_BuildValue("NiINsffION", key_object(&m->key), m->outcome, m->runs,
                                          name_object(m->name), m->type_name, m->min, m->max,
                                          m->tensor, has_scale, name_object(m->recorded_name))) < 0)
            Py_CLEAR(list);
    }
    return list;
}

/* Each is (key, cause). */
static PyObject *gaps_object(const tenlode_minmax_plan *plan)
{
    PyObject *list = PyList_New(0);
    for (uint64_t i = 0; list && i < plan->gap_count; i++)
        if (list_take(list,
                      Py_BuildValue("Ns", key_object(&plan->gaps[i].key), plan->gaps[i].cause)) < 0)
            Py_CLEAR(list);
    return list;
}

/* The plan, its matches, its gaps, and what the min-max file holds besides. */
static PyObject *plan(PyObject *Py_UNUSED(module), PyObject *args)
{
    embedding *e = calloc(1, sizeof *e);
    Py_ssize_t size = 0;
    int ignores_names = 0;
    if (!e)
        return PyErr_NoMemory();
    if (!PyArg_ParseTuple(args, "yz#O&Ip", &e->model_name, &e->set_name, &size, rule_from, &e->rule,
                          &e->model_index, &ignores_names)) {
        free(e);
        return NULL;
    }
    e->flags = ignores_names ? TENLODE_MINMAX_NO_NAMES : 0;
    call c;
    held_begin_opening(&c);
    const tenlode_status status = make_plan(e, &c.err);
    if (status != TENLODE_OK) {
        free_embedding(e);
        return held_opened(&c, status, &plan_kind, NULL, false);
    }
    PyObject *held = held_opened(&c, status, &plan_kind, e, false);
    PyObject *matches = held ? matches_object(e->plan) : NULL;
    PyObject *gaps = matches ? gaps_object(e->plan) : NULL;
    PyObject *ignored = gaps ? ignored_in(e->set) : NULL;
    if (gaps)
        e->set = NULL;
    return Py_BuildValue("NNNN", held, matches, gaps, ignored);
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

PyMethodDef minmax_functions[] = {{"minmax_load", load, METH_VARARGS, NULL},
                                  {"minmax_plot", plot, METH_VARARGS, NULL},
                                  {"minmax_plan", plan, METH_VARARGS, NULL},
                                  {"minmax_save", save, METH_VARARGS, NULL},
                                  {NULL}};
