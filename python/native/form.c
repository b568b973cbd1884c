/* Elements with Python objects in them, to and from the library's strings, sequences and nodes. */
#include "type.h"

static size_t numpy_size(const Form *form)
{
    return (size_t)PyDataType_ELSIZE(form->descr);
}

static size_t library_size(const Form *form)
{
    return form->type->type->size;
}

/* ---- To Python ---- */

static PyObject *sequence_object(const Form *form, Node *owner, const char *src)
{
    tenlode_sequence sequence;
    memcpy(&sequence, src, sizeof sequence);
    const Form *item = form->parts[0].form;
    PyArrayObject *array = array_new((PyArray_Descr *)Py_NewRef(item->descr), 1, &sequence.count);
    if (array &&
        form_unpack(item, owner, sequence.items, PyArray_DATA(array), (size_t)sequence.count) < 0)
        Py_CLEAR(array);
    return (PyObject *)array;
}

static PyObject *reference_object(const Form *form, Node *owner, const char *src)
{
    tenlode_reference reference;
    memcpy(&reference, src, sizeof reference);
    PyObject *target = reference.node.file ? node_new(TENLODE_KIND_UNKNOWN, owner->handle,
                                                      &reference.node, owner->generation)
                                           : Py_NewRef(Py_None);
    return PyObject_CallFunction(form->to_python, "NNN", target, region_object(reference.region),
                                 PyBool_FromLong(reference.is_dangling));
}

static PyObject *object_of(const Form *form, Node *owner, const char *src)
{
    if (form->kind == FORM_SEQUENCE)
        return sequence_object(form, owner, src);
    if (form->kind == FORM_REFERENCE)
        return reference_object(form, owner, src);
    tenlode_text text;
    memcpy(&text, src, sizeof text);
    return form->kind == FORM_BYTES
               ? PyBytes_FromStringAndSize(text.bytes, (Py_ssize_t)text.size)
               : PyUnicode_DecodeUTF8(text.bytes, (Py_ssize_t)text.size, "surrogateescape");
}

int form_unpack(const Form *form, Node *owner, const char *src, char *dst, size_t count)
{
    if (form->kind == FORM_SAME) {
        if (count)
            memcpy(dst, src, count * numpy_size(form));
        return 0;
    }
    for (size_t i = 0; i < count; i++, src += library_size(form), dst += numpy_size(form)) {
        if (i % 65536 == 65535 && PyErr_CheckSignals() < 0)
            return -1;
        if (form->kind == FORM_PARTS) {
            for (const form_part *p = form->parts; p < form->parts + form->part_count; p++)
                if (form_unpack(p->form, owner, src + p->offset, dst + p->numpy_offset,
                                (size_t)p->count) < 0)
                    return -1;
            continue;
        }
        PyObject *made = object_of(form, owner, src);
        PyObject *old = NULL;
        if (!made)
            return -1;
        memcpy(&old, dst, sizeof(PyObject *));
        memcpy(dst, &made, sizeof(PyObject *));
        Py_XDECREF(old);
    }
    return 0;
}

/* ---- To the library ---- */

/* Zeroed memory that lasts as long as `kept`. */
static void *keep_memory(PyObject *kept, size_t count, size_t size)
{
    npy_intp sizes[] = {(npy_intp)count, (npy_intp)size};
    PyObject *array = PyArray_ZEROS(2, sizes, NPY_UINT8, 0);
    void *memory = array ? PyArray_DATA((PyArrayObject *)array) : NULL;
    return list_take(kept, array) < 0 ? NULL : memory;
}

/* What the form's function makes of an object, lent by `kept`. */
static PyObject *prepared(const Form *form, Node *owner, PyObject *object, PyObject *kept)
{
    PyObject *result = PyObject_CallFunctionObjArgs(form->to_library, owner, object, NULL);
    return list_take(kept, result) < 0 ? NULL : result;
}

static int pack_text(const Form *form, Node *owner, PyObject *object, char *dst, PyObject *kept)
{
    if (!PyBytes_Check(object) && !(PyUnicode_Check(object) && PyUnicode_IS_ASCII(object)) &&
        !(object = prepared(form, owner, object, kept)))
        return -1;
    char *bytes = NULL;
    Py_ssize_t size = 0;
    if (PyUnicode_Check(object))
        bytes = (char *)PyUnicode_AsUTF8AndSize(object, &size);
    else if (PyBytes_AsStringAndSize(object, &bytes, &size) < 0)
        return -1;
    memcpy(dst, &(tenlode_text){bytes, (uint64_t)size}, sizeof(tenlode_text));
    return bytes ? 0 : -1;
}

static int pack_sequence(const Form *form, Node *owner, PyObject *object, char *dst, PyObject *kept)
{
    PyObject *items = prepared(form, owner, object, kept);
    const Py_ssize_t count = items ? PyObject_Length(items) : -1;
    if (count < 0)
        return -1;
    const tenlode_sequence sequence = {
        form_pack(form->parts[0].form, owner, items, (uint64_t)count, kept), (uint64_t)count};
    memcpy(dst, &sequence, sizeof sequence);
    return sequence.items ? 0 : -1;
}

static int pack_reference(const Form *form, Node *owner, PyObject *object, char *dst,
                          PyObject *kept)
{
    PyObject *pair = prepared(form, owner, object, kept);
    PyObject *target = NULL;
    PyObject *region = NULL;
    tenlode_reference reference = {0};
    if (!pair || !PyArg_ParseTuple(pair, "OO", &target, &region) ||
        (target != Py_None && node_beside(owner, target, &reference.node) < 0))
        return -1;
    if (region != Py_None) {
        tenlode_region *made = keep_memory(kept, 1, sizeof *made);
        if (!made || !region_from(region, made))
            return -1;
        reference.region = made;
    }
    memcpy(dst, &reference, sizeof reference);
    return 0;
}

static int pack(const Form *form, Node *owner, const char *src, char *dst, size_t count,
                PyObject *kept)
{
    if (form->kind == FORM_SAME) {
        memcpy(dst, src, count * numpy_size(form));
        return 0;
    }
    int status = 0;
    for (size_t i = 0; i < count && !status;
         i++, src += numpy_size(form), dst += library_size(form)) {
        if (form->kind == FORM_PARTS) {
            for (const form_part *p = form->parts; p < form->parts + form->part_count && !status;
                 p++)
                status = pack(p->form, owner, src + p->numpy_offset, dst + p->offset,
                              (size_t)p->count, kept);
            continue;
        }
        /* It is kept, as another thread could replace it in the array. */
        PyObject *object = NULL;
        memcpy(&object, src, sizeof(PyObject *));
        object = object ? object : Py_None;
        if (PyList_Append(kept, object) < 0)
            return -1;
        status = (form->kind == FORM_SEQUENCE    ? pack_sequence
                  : form->kind == FORM_REFERENCE ? pack_reference
                                                 : pack_text)(form, owner, object, dst, kept);
    }
    return status;
}

const void *form_pack(const Form *form, Node *owner, PyObject *object, uint64_t count,
                      PyObject *kept)
{
    PyArrayObject *array = (PyArrayObject *)object;
    PyArray_Descr *item = form->descr;
    while (PyDataType_HASSUBARRAY(item))
        item = PyDataType_SUBARRAY(item)->base;
    if (!PyArray_Check(object) || !PyArray_IS_C_CONTIGUOUS(array) ||
        !PyArray_EquivTypes(PyArray_DESCR(array), item) || !numpy_size(form) ||
        (uint64_t)PyArray_NBYTES(array) / numpy_size(form) != count)
        return PyErr_Format(PyExc_ValueError, "the array does not have %llu dense elements of %R",
                            (unsigned long long)count, form->descr);
    if (form->kind == FORM_SAME && PyArray_ISALIGNED(array))
        return PyArray_DATA(array);
    char *packed = keep_memory(kept, (size_t)count, library_size(form));
    if (!packed || pack(form, owner, PyArray_DATA(array), packed, (size_t)count, kept) < 0)
        return NULL;
    return packed;
}

/* ---- The class ---- */

static int parts_from(Form *self, PyObject *tuple)
{
    self->parts = PyMem_New(form_part, (size_t)PyTuple_GET_SIZE(tuple) + 1);
    if (!self->parts) {
        PyErr_NoMemory();
        return -1;
    }
    for (; self->part_count < PyTuple_GET_SIZE(tuple); self->part_count++) {
        form_part *p = &self->parts[self->part_count];
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(tuple, self->part_count), "O!nnn", &Form_type,
                              &p->form, &p->numpy_offset, &p->offset, &p->count))
            return -1;
        Py_INCREF(p->form);
    }
    return 0;
}

static PyObject *form_new(PyTypeObject *class, PyObject *args, PyObject *Py_UNUSED(kwargs))
{
    int kind = 0;
    PyArray_Descr *descr = NULL;
    Type *type = NULL;
    PyObject *parts = NULL;
    PyObject *to_library = Py_None;
    PyObject *to_python = Py_None;
    if (!PyArg_ParseTuple(args, "iO!O!O!|OO", &kind, &PyArrayDescr_Type, &descr, &Type_type, &type,
                          &PyTuple_Type, &parts, &to_library, &to_python))
        return NULL;
    if (kind == FORM_SAME &&
        (PyDataType_REFCHK(descr) || (uint64_t)PyDataType_ELSIZE(descr) != type->type->size))
        return PyErr_Format(PyExc_TypeError, "the dtype %R has no equivalent in a file", descr);
    Form *self = (Form *)class->tp_alloc(class, 0);
    if (!self)
        return NULL;
    self->kind = (form_kind)kind;
    self->descr = (PyArray_Descr *)Py_NewRef(descr);
    self->type = (Type *)Py_NewRef(type);
    self->to_library = Py_NewRef(to_library);
    self->to_python = Py_NewRef(to_python);
    if (parts_from(self, parts) < 0)
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void form_dealloc(Form *self)
{
    for (Py_ssize_t i = 0; i < self->part_count; i++)
        Py_DECREF(self->parts[i].form);
    PyMem_Free(self->parts);
    Py_DECREF(self->descr);
    Py_DECREF(self->type);
    Py_DECREF(self->to_library);
    Py_DECREF(self->to_python);
    Py_TYPE(self)->tp_free(self);
}

static PyMemberDef members[] = {{"dtype", T_OBJECT, offsetof(Form, descr), READONLY, NULL},
                                {"type", T_OBJECT, offsetof(Form, type), READONLY, NULL},
                                {NULL}};

PyTypeObject Form_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "tenlode._native.Form",
    .tp_basicsize = sizeof(Form),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = form_new,
    .tp_dealloc = (destructor)form_dealloc,
    .tp_members = members,
};
