/* Reading and writing the elements of a dataset or an attribute. */
#include "subscript.h"
#include "type.h"

/* Below this, a call is short. */
#define SHORT_BYTES 16384

/* A read stops after about this much for each of its threads, to let Ctrl-C in. */
#define PIECE_BYTES (UINT64_C(32) << 20)

/* ---- What it is ---- */

static bool is_plain(const tenlode_type *t)
{
    if (t->big_endian != (NPY_BYTE_ORDER == NPY_BIG_ENDIAN) && t->size > 1)
        return false;
    if (t->type_class == TENLODE_CLASS_COMPLEX)
        return !t->part_names ||
               (strcmp(t->part_names[0], "r") == 0 && strcmp(t->part_names[1], "i") == 0);
    return t->type_class == TENLODE_CLASS_INTEGER || t->type_class == TENLODE_CLASS_FLOAT ||
           (t->type_class == TENLODE_CLASS_ENUM && t->dtype == TENLODE_BOOL);
}

tenlode_status facts_gather(tenlode_node node, facts *out, tenlode_error *err)
{
    tenlode_status status = tenlode_describe(node, NULL, &out->info, err);
    if (status != TENLODE_OK || out->info.kind == TENLODE_KIND_GROUP ||
        out->info.kind == TENLODE_KIND_TYPE)
        return status;
    tenlode_type *type = NULL;
    status = tenlode_describe_type(node, NULL, &type, err);
    if (status == TENLODE_OK) {
        out->type_rank = type->rank;
        out->plain = is_plain(type) && numpy_type(type->dtype) != NPY_NOTYPE ? type->dtype
                                                                             : TENLODE_NO_DTYPE;
    }
    tenlode_free(type);
    return status;
}

void tensor_learn(Tensor *self, const facts *f)
{
    const tenlode_info *info = &f->info;
    self->plain = f->plain;
    self->is_null = info->is_null;
    self->rank = (uint8_t)(info->rank > f->type_rank ? info->rank - f->type_rank : 0);
    memcpy(self->shape, info->shape, self->rank * sizeof *self->shape);
}

int tensor_describe(Tensor *self)
{
    const Handle *handle = self->base.handle;
    if (handle && self->base.stamp == handle->first->stamp && handle->state == HANDLE_OPEN)
        return 0;
    call c;
    facts f;
    if (RUN_SHORT(&c, &self->base, CALL_READ, facts_gather(c.at, &f, &c.err)) < 0)
        return -1;
    if (f.info.kind == TENLODE_KIND_GROUP || f.info.kind == TENLODE_KIND_TYPE) {
        PyErr_SetString(PyExc_KeyError, "the object at this path is no longer a dataset");
        return -1;
    }
    tensor_learn(self, &f);
    self->base.stamp = c.handle->first->stamp;
    return 0;
}

static PyObject *get_shape(Tensor *self, void *Py_UNUSED(closure))
{
    if (tensor_describe(self) < 0)
        return NULL;
    return self->is_null ? Py_NewRef(Py_None) : extents_object(self->rank, self->shape);
}

static PyObject *get_plain_dtype(Tensor *self, void *Py_UNUSED(closure))
{
    if (tensor_describe(self) < 0)
        return NULL;
    return self->plain ? (PyObject *)PyArray_DescrFromType(numpy_type(self->plain))
                       : Py_NewRef(Py_None);
}

/* ---- Reading ---- */

static uint64_t count_of(const subscript *s)
{
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < s->rank; axis++)
        if (__builtin_mul_overflow(count, s->ranges[axis].count, &count))
            count = UINT64_MAX;
    return count;
}

typedef struct reading {
    tenlode_dtype plain; /* if there is no form */
    const Form *form;
    tenlode_cast_rule cast;
} reading;

static int read_piece(Tensor *self, const reading *r, const subscript *s, char *dst)
{
    const Form *form = r->form;
    const uint64_t count = count_of(s);
    const size_t size = form ? form->type->type->size : tenlode_dtype_size(r->plain);
    const bool has_objects = form && form->kind != FORM_SAME;
    char *elements = has_objects ? PyMem_Calloc((size_t)count, size) : dst;
    if (!elements) {
        PyErr_NoMemory();
        return -1;
    }
    void *memory = NULL;
    call c;
    int status = node_begin(&c, &self->base, CALL_READ);
    if (status == 0) {
        /* Another thread may have resized it while this one waited for its turn. */
        const bool is_whole = s->is_whole && (s->stamp == c.handle->first->stamp || !s->rank);
        const tenlode_read_options options =
            TENLODE_READ_OPTIONS(.cast = r->cast, .slice = is_whole ? NULL : s->ranges,
                                 .slice_rank = is_whole ? 0 : s->rank,
                                 .indices = s->list_count ? s->lists : NULL,
                                 .flags = s->list_count && s->are_points ? TENLODE_READ_POINTS : 0);
        (count * size < SHORT_BYTES ? call_offer_gil : call_release_gil)(&c);
        status = call_end(
            &c, form ? tenlode_read_typed(c.at, NULL, form->type->type, elements, count, &options,
                                          &memory, &c.err)
                     : tenlode_read(c.at, NULL, r->plain, elements, count, &options, &c.err));
    }
    if (has_objects) {
        if (status == 0)
            status = form_unpack(form, &self->base, elements, dst, (size_t)count);
        PyMem_Free(elements);
    }
    tenlode_free(memory);
    return status;
}

static tenlode_status describe_with_file(tenlode_node at, tenlode_info *info,
                                         tenlode_file_info *file, tenlode_error *err)
{
    tenlode_describe_file(at.file, file);
    return tenlode_describe(at, NULL, info, err);
}

/* Cuts along the first axis that has several indices, between chunks, so none is decoded twice. */
static int read_in_pieces(Tensor *self, const reading *r, subscript *s, PyArrayObject *array)
{
    call c;
    tenlode_info info;
    tenlode_file_info file;
    uint32_t axis = 0;
    while (axis < s->rank && s->ranges[axis].count == 1)
        axis++;
    if (axis == s->rank || (s->list_count && s->lists[axis].items))
        return read_piece(self, r, s, PyArray_DATA(array));
    if (RUN(&c, &self->base, CALL_READ, describe_with_file(c.at, &info, &file, &c.err)) < 0)
        return -1;
    const tenlode_range all = s->ranges[axis];
    const uint64_t row_bytes = (uint64_t)PyArray_NBYTES(array) / all.count;
    const uint64_t unit = info.layout == TENLODE_LAYOUT_CHUNKED ? Py_MAX(info.chunk[axis], 1) : 1;
    s->is_whole = false;
    for (uint64_t done = 0; done < all.count; done += s->ranges[axis].count) {
        const uint64_t start = all.start + done * all.step;
        const uint64_t wanted =
            Py_MIN(PIECE_BYTES * file.threads / row_bytes, all.count - done - 1);
        const uint64_t end = ((start + wanted * all.step) / unit + 1) * unit;
        const uint64_t rows = Py_MIN((end - start - 1) / all.step + 1, all.count - done);
        s->ranges[axis] = (tenlode_range){start, rows, all.step};
        if (PyErr_CheckSignals() < 0 ||
            read_piece(self, r, s, PyArray_BYTES(array) + done * row_bytes) < 0)
            return -1;
    }
    return 0;
}

/* `out`, if not NULL, is a dense array of the right dtype. This releases the selection. */
static PyArrayObject *read_array(Tensor *self, const reading *r, subscript *s, PyArrayObject *out)
{
    PyArray_Descr *descr = r->form ? (PyArray_Descr *)Py_NewRef(r->form->descr)
                                   : PyArray_DescrFromType(numpy_type(r->plain));
    PyArrayObject *array = NULL;
    if (!out) {
        array = array_new(descr, s->result_rank, s->result_shape);
        if (array && r->form && PyDataType_HASFIELDS(PyArray_DESCR(array)) &&
            r->form->kind == FORM_SAME)
            memset(PyArray_DATA(array), 0, (size_t)PyArray_NBYTES(array));
    } else {
        if (PyArray_ISCARRAY(out) && PyArray_EquivTypes(PyArray_DESCR(out), descr) &&
            (uint64_t)PyArray_SIZE(out) == count_of(s))
            array = (PyArrayObject *)Py_NewRef(out);
        else
            PyErr_SetString(PyExc_TypeError, "the array does not suit the selection");
        Py_DECREF(descr);
    }
    const uint64_t bytes = array ? (uint64_t)PyArray_NBYTES(array) : 0;
    if (bytes && (bytes > PIECE_BYTES ? read_in_pieces(self, r, s, array)
                                      : read_piece(self, r, s, PyArray_DATA(array))) < 0)
        Py_CLEAR(array);
    subscript_release(s);
    return array;
}

static PyObject *get_item(Tensor *self, PyObject *key)
{
    subscript s;
    if (tensor_describe(self) < 0)
        return NULL;
    const reading r = {.plain = self->plain, .cast = self->base.handle->cast};
    const int status = r.plain && !self->is_null ? subscript_parse(&s, self, key, 1) : 0;
    if (status <= 0)
        return status < 0 ? NULL : node_call(self, "_get_other", key, NULL);
    PyArrayObject *array = read_array(self, &r, &s, NULL);
    /* As in h5py, only an Ellipsis on a scalar gives an array without axes. */
    const bool stays_array = !s.rank && (key == Py_Ellipsis || PyTuple_GET_SIZE(key));
    return !array || s.result_rank || stays_array ? (PyObject *)array : PyArray_Return(array);
}

static int parse_or_raise(subscript *s, Tensor *self, PyObject *key, uint32_t most_lists)
{
    const int status = tensor_describe(self) < 0 ? -1 : subscript_parse(s, self, key, most_lists);
    if (status == 0)
        PyErr_Format(PyExc_ValueError, "the index %R does not suit this dataset", key);
    return status == 1 ? 0 : -1;
}

static PyObject *read_key(Tensor *self, PyObject *args, uint32_t most_lists)
{
    reading r = {0};
    PyObject *key = NULL;
    PyArrayObject *out = NULL;
    subscript s;
    if (!PyArg_ParseTuple(args, "O!Oi|O!", &Form_type, &r.form, &key, &r.cast, &PyArray_Type,
                          &out) ||
        parse_or_raise(&s, self, key, most_lists) < 0)
        return NULL;
    return (PyObject *)read_array(self, &r, &s, out);
}

static PyObject *tensor_read(Tensor *self, PyObject *args)
{
    return read_key(self, args, TENLODE_MAX_RANK);
}

static PyObject *tensor_read_points(Tensor *self, PyObject *args)
{
    return read_key(self, args, SELECTION_POINTS);
}

static PyObject *tensor_read_fill(Tensor *self, PyObject *args)
{
    Form *form = NULL;
    if (!PyArg_ParseTuple(args, "O!", &Form_type, &form))
        return NULL;
    const tenlode_type *type = form->type->type;
    char *element = PyMem_Calloc(1, type->size);
    if (!element)
        return PyErr_NoMemory();
    call c;
    void *memory = NULL;
    PyArrayObject *array = NULL;
    if (RUN(&c, &self->base, CALL_READ,
            tenlode_read_fill(c.at, NULL, type, element, &memory, &c.err)) == 0)
        array = array_new((PyArray_Descr *)Py_NewRef(form->descr), 0, NULL);
    if (array && form_unpack(form, &self->base, element, PyArray_DATA(array), 1) < 0)
        Py_CLEAR(array);
    tenlode_free(memory);
    PyMem_Free(element);
    return (PyObject *)array;
}

/* ---- Writing ---- */

static int write_elements(Tensor *self, const subscript *s, const tenlode_type *type,
                          tenlode_dtype plain, const void *data)
{
    uint64_t shape[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < s->rank; axis++)
        shape[axis] = s->ranges[axis].count;
    const uint64_t count = count_of(s);
    const tenlode_write_options options =
        TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_IN_PLACE, .cast = self->base.handle->cast,
                              .slice = s->rank ? s->ranges : NULL, .slice_rank = s->rank);
    call c;
    if (node_begin(&c, &self->base, CALL_WRITE) < 0)
        return -1;
    if (!count)
        return call_end(&c, TENLODE_OK);
    call_offer_gil(&c);
    return call_end(
        &c, plain ? tenlode_write(c.at, NULL, &(tenlode_tensor){plain, s->rank, shape, data},
                                  &options, &c.err)
                  : tenlode_write_typed(c.at, NULL, &(tenlode_elements){type, s->rank, shape, data},
                                        &options, &c.err));
}

/* 1 if it was written, and 0 if it needs converting or broadcasting first. */
static int set_plain(Tensor *self, PyObject *key, PyArrayObject *array)
{
    subscript s;
    const tenlode_dtype dtype = dtype_of(PyArray_DESCR(array));
    if (!dtype || !PyArray_ISCARRAY_RO(array))
        return 0;
    const int status = subscript_parse(&s, self, key, 0);
    if (status <= 0 || PyArray_NDIM(array) != (int)s.result_rank)
        return Py_MIN(status, 0);
    for (uint32_t axis = 0; axis < s.result_rank; axis++)
        if ((uint64_t)PyArray_DIM(array, (int)axis) != s.result_shape[axis])
            return 0;
    return write_elements(self, &s, NULL, dtype, PyArray_DATA(array)) < 0 ? -1 : 1;
}

static int set_item(Tensor *self, PyObject *key, PyObject *value)
{
    if (!value) {
        PyErr_SetString(PyExc_TypeError, "elements cannot be deleted: use resize()");
        return -1;
    }
    if (tensor_describe(self) < 0)
        return -1;
    if (self->plain && !self->is_null &&
        (PyArray_CheckExact(value) || PyFloat_CheckExact(value) || PyLong_CheckExact(value) ||
         PyArray_IsScalar(value, Number))) {
        PyArrayObject *array = (PyArrayObject *)PyArray_FROM_O(value);
        const int status = array ? set_plain(self, key, array) : -1;
        Py_XDECREF(array);
        if (status)
            return Py_MIN(status, 0);
    }
    PyObject *result = node_call(self, "_set_other", key, value);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static PyObject *tensor_write(Tensor *self, PyObject *args)
{
    Form *form = NULL;
    PyObject *key = NULL;
    PyObject *array = NULL;
    subscript s;
    if (!PyArg_ParseTuple(args, "O!OO", &Form_type, &form, &key, &array) ||
        parse_or_raise(&s, self, key, 0) < 0)
        return NULL;
    PyObject *kept = PyList_New(0);
    const void *data = kept ? form_pack(form, &self->base, array, count_of(&s), kept) : NULL;
    const int status = data ? write_elements(self, &s, form->type->type, 0, data) : -1;
    Py_XDECREF(kept);
    return status < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *tensor_resize(Tensor *self, PyObject *sizes)
{
    call c;
    extents shape;
    if (!extents_from(sizes, &shape) || node_begin(&c, &self->base, CALL_WRITE) < 0)
        return NULL;
    c.handle->first->stamp++;
    call_offer_gil(&c);
    if (call_end(&c, tenlode_resize(c.at, NULL, shape.rank, shape.items, &c.err)) < 0)
        return NULL;
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {{"_read", METHOD(tensor_read), METH_VARARGS, NULL},
                                {"_read_points", METHOD(tensor_read_points), METH_VARARGS, NULL},
                                {"_read_fill", METHOD(tensor_read_fill), METH_VARARGS, NULL},
                                {"_write", METHOD(tensor_write), METH_VARARGS, NULL},
                                {"_resize", METHOD(tensor_resize), METH_O, NULL},
                                {NULL}};

static PyGetSetDef properties[] = {{"_shape", (getter)get_shape, NULL, NULL, NULL},
                                   {"_plain_dtype", (getter)get_plain_dtype, NULL, NULL, NULL},
                                   {NULL}};

/* With this it is a sequence to reversed(), and to extensions that ask PySequence_Check(). */
static PyObject *get_row(Tensor *self, Py_ssize_t index)
{
    /* A negative index has had the length added already. */
    if (index < 0)
        return PyErr_Format(PyExc_IndexError, "the index is out of range");
    PyObject *key = PyLong_FromSsize_t(index);
    PyObject *row = key ? get_item(self, key) : NULL;
    Py_XDECREF(key);
    return row;
}

static PySequenceMethods sequence = {.sq_item = (ssizeargfunc)get_row};
static PyMappingMethods mapping = {NULL, (binaryfunc)get_item, (objobjargproc)set_item};

PyTypeObject Tensor_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "tenlode._native.Tensor",
    .tp_base = &Node_type,
    .tp_basicsize = sizeof(Tensor),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_as_sequence = &sequence,
    .tp_as_mapping = &mapping,
    .tp_methods = methods,
    .tp_getset = properties,
};
