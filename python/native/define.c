/* Making datasets, attributes and named types. */
#include "type.h"

int define_plain(Node *self, const char *path, const char *attr, PyObject *value)
{
    uint64_t shape[TENLODE_MAX_RANK];
    tenlode_tensor tensor;
    if (!tensor_from(value, &tensor, shape) ||
        PyDataType_METADATA(PyArray_DESCR((PyArrayObject *)value)))
        return 0;
    call c;
    return RUN_SHORT(&c, self, CALL_WRITE,
                     attr ? tenlode_write_attr(c.at, path, attr, &tensor, NULL, &c.err)
                          : tenlode_write(c.at, path, &tensor,
                                          &TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_NEW),
                                          &c.err)) < 0
               ? -1
               : 1;
}

static PyObject *set_plain_attr(Node *self, PyObject *args)
{
    name attr = {0};
    PyObject *array = NULL;
    if (!PyArg_ParseTuple(args, "O&O!", name_from, &attr, &PyArray_Type, &array))
        return NULL;
    const int status = define_plain(self, NULL, attr.text, array);
    Py_XDECREF(attr.encoded);
    return status < 0 ? NULL : PyBool_FromLong(status);
}

/* Each is (id, is_optional, parameters as the bytes of uint32). */
static int filter_from(PyObject *item, void *out)
{
    tenlode_filter *filter = out;
    Py_ssize_t size = 0;
    const int is_parsed = PyArg_ParseTuple(item, "Ipy#", &filter->id, &filter->is_optional,
                                           &filter->parameters, &size);
    filter->parameter_count = (uint32_t)((size_t)size / sizeof(uint32_t));
    return is_parsed;
}

/* Each is (file, path, source, target). */
static int mapping_from(PyObject *item, void *out)
{
    tenlode_mapping *m = out;
    return PyArg_ParseTuple(item, "yyO&O&", &m->file, &m->path, region_from, &m->source,
                            region_from, &m->target);
}

/* One struct of `size` bytes for each item of `tuple`. Release them with PyMem_Free(). */
static void *structs_from(PyObject *tuple, size_t size, int (*convert)(PyObject *, void *))
{
    const size_t count = tuple ? (size_t)PyTuple_GET_SIZE(tuple) : 0;
    char *structs = PyMem_Calloc(count + 1, size);
    if (!structs)
        return PyErr_NoMemory();
    for (size_t i = 0; i < count; i++)
        if (!convert(PyTuple_GET_ITEM(tuple, (Py_ssize_t)i), structs + i * size)) {
            PyMem_Free(structs);
            return NULL;
        }
    return structs;
}

typedef struct definition {
    name name;
    int is_attr;
    Form *form;
    extents shape, chunk, max_shape;
    PyObject *data, *fill, *filters, *mappings;
    Type *stored;
    tenlode_write_options options;
} definition;

static tenlode_status store(tenlode_node at, const definition *d, const void *data,
                            const tenlode_mapping *mappings, tenlode_error *err)
{
    const tenlode_elements elements = {d->form->type->type, d->shape.rank, d->shape.items, data};
    if (d->is_attr)
        return tenlode_write_attr_typed(at, NULL, d->name.text, &elements, &d->options, err);
    if (d->mappings)
        return tenlode_define_virtual(at, d->name.text, &elements, mappings,
                                      (uint64_t)PyTuple_GET_SIZE(d->mappings), &d->options, err);
    return tenlode_write_typed(at, d->name.text, &elements, &d->options, err);
}

static int pack_and_store(Node *self, definition *d, PyObject *kept)
{
    tenlode_write_options *o = &d->options;
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < d->shape.rank; axis++)
        if (__builtin_mul_overflow(count, d->shape.items[axis], &count))
            count = UINT64_MAX;
    const void *data = NULL;
    if ((d->data != Py_None && !(data = form_pack(d->form, self, d->data, count, kept))) ||
        (d->fill != Py_None && !(o->fill = form_pack(d->form, self, d->fill, 1, kept))))
        return -1;
    if ((d->chunk.is_given && d->chunk.rank != d->shape.rank) ||
        (d->max_shape.is_given && d->max_shape.rank != d->shape.rank)) {
        PyErr_SetString(PyExc_ValueError, "`chunks` and `maxshape` need a size for each axis");
        return -1;
    }
    tenlode_filter *filters = structs_from(d->filters, sizeof *filters, filter_from);
    tenlode_mapping *mappings =
        filters ? structs_from(d->mappings, sizeof *mappings, mapping_from) : NULL;
    o->flags |= (d->is_attr ? 0 : TENLODE_WRITE_NEW) | (d->shape.is_given ? 0 : TENLODE_WRITE_NULL);
    o->cast = self->handle ? self->handle->cast : 0;
    o->stored_type = o->type_path ? NULL : d->stored->type;
    o->chunk = d->chunk.is_given ? d->chunk.items : NULL;
    o->max_shape = d->max_shape.is_given ? d->max_shape.items : NULL;
    o->filter_count = d->filters ? (uint32_t)PyTuple_GET_SIZE(d->filters) : 0;
    o->filters = o->filter_count ? filters : NULL;
    call c;
    const int status =
        mappings ? RUN_SHORT(&c, self, CALL_WRITE, store(c.at, d, data, mappings, &c.err)) : -1;
    PyMem_Free(filters);
    PyMem_Free(mappings);
    return status;
}

static PyObject *define(Node *self, PyObject *args, PyObject *kwargs)
{
    static char *keywords[] = {"name",      "form",      "shape",    "data",  "stored",
                               "is_attr",   "type_path", "layout",   "chunk", "max_shape",
                               "filters",   "filter",    "codec",    "flags", "fill",
                               "fill_time", "order",     "mappings", NULL};
    definition d = {.fill = Py_None, .options.struct_size = sizeof d.options};
    tenlode_write_options *o = &d.options;
    Py_ssize_t path_size = 0;
    if (!PyArg_ParseTupleAndKeywords(
            args, kwargs, "O&O!O&OO!|$pz#iO&O&O!zzIOiIO!", keywords, name_from, &d.name, &Form_type,
            &d.form, extents_from, &d.shape, &d.data, &Type_type, &d.stored, &d.is_attr,
            &o->type_path, &path_size, &o->layout, extents_from, &d.chunk, extents_from,
            &d.max_shape, &PyTuple_Type, &d.filters, &o->filter, &o->codec, &o->flags, &d.fill,
            &o->fill_time, &o->order, &PyTuple_Type, &d.mappings))
        return NULL;
    PyObject *kept = PyList_New(0);
    const int status = kept ? pack_and_store(self, &d, kept) : -1;
    Py_XDECREF(kept);
    Py_XDECREF(d.name.encoded);
    return status < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *commit_type(Node *self, PyObject *args)
{
    call c;
    name path = {0};
    Type *type = NULL;
    if (!PyArg_ParseTuple(args, "O&O!", name_from, &path, &Type_type, &type))
        return NULL;
    const int status =
        RUN(&c, self, CALL_WRITE, tenlode_commit_type(c.at, path.text, type->type, &c.err));
    Py_XDECREF(path.encoded);
    return status < 0 ? NULL : Py_NewRef(Py_None);
}

PyMethodDef define_methods[] = {{"_define", METHOD(define), METH_VARARGS | METH_KEYWORDS, NULL},
                                {"_set_plain_attr", METHOD(set_plain_attr), METH_VARARGS, NULL},
                                {"_commit_type", METHOD(commit_type), METH_VARARGS, NULL},
                                {NULL}};
