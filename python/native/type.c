/* Building a type from Python values, and describing one with them. */
#include "type.h"

PyObject *type_object(tenlode_type *type)
{
    Type *self = PyObject_New(Type, &Type_type);
    if (self)
        self->type = type;
    else
        tenlode_free(type);
    return (PyObject *)self;
}

/* Fields are (name, offset, Type) and labels (name, bits), with names as bytes. */
static void *members_from(PyObject *tuple, bool are_fields)
{
    const Py_ssize_t count = PyTuple_GET_SIZE(tuple);
    void *members = PyMem_Calloc((size_t)count + 1, sizeof(tenlode_field));
    if (!members)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = PyTuple_GET_ITEM(tuple, i);
        tenlode_field *field = (tenlode_field *)members + i;
        tenlode_label *label = (tenlode_label *)members + i;
        Type *type = NULL;
        if (!(are_fields
                  ? PyArg_ParseTuple(item, "yIO!", &field->name, &field->offset, &Type_type, &type)
                  : PyArg_ParseTuple(item, "yK", &label->name, &label->bits))) {
            PyMem_Free(members);
            return NULL;
        }
        if (type)
            field->type = type->type;
    }
    return members;
}

static PyObject *type_new(PyTypeObject *Py_UNUSED(class), PyObject *args, PyObject *kwargs)
{
    static char *keywords[] = {"type_class", "dtype",          "byte_order", "size",  "padding",
                               "charset",    "reference_form", "base",       "shape", "members",
                               "tag",        "unit",           NULL};
    tenlode_type_spec spec = {.struct_size = sizeof spec};
    Type *base = NULL;
    extents shape = {0};
    PyObject *given = NULL;
    if (!PyArg_ParseTupleAndKeywords(
            args, kwargs, "i|$iiIiiiO!O&O!zz", keywords, &spec.type_class, &spec.dtype,
            &spec.byte_order, &spec.size, &spec.padding, &spec.charset, &spec.reference_form,
            &Type_type, &base, extents_from, &shape, &PyTuple_Type, &given, &spec.tag, &spec.unit))
        return NULL;
    const bool is_record = spec.type_class == TENLODE_CLASS_RECORD;
    void *members = given ? members_from(given, is_record) : NULL;
    if (given && !members)
        return NULL;
    spec.base = base ? base->type : NULL;
    spec.shape = shape.is_given ? shape.items : NULL;
    spec.fields = is_record ? members : NULL;
    spec.labels = is_record ? NULL : members;
    spec.count = given ? (uint32_t)PyTuple_GET_SIZE(given) : shape.rank;

    tenlode_error err;
    tenlode_type *made = NULL;
    const tenlode_status status = tenlode_type_make(&spec, &made, &err);
    PyMem_Free(members);
    if (status == TENLODE_OK)
        return type_object(made);
    (void)raise_error(&err);
    return NULL;
}

static PyObject *text_object(const char *text)
{
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape")
                : Py_NewRef(Py_None);
}

static PyObject *tree_of(const tenlode_type *t);

static PyObject *members_of(const tenlode_type *t)
{
    const bool is_record = t->type_class == TENLODE_CLASS_RECORD;
    const uint32_t count = is_record                             ? t->field_count
                           : t->type_class == TENLODE_CLASS_ENUM ? t->label_count
                                                                 : 0;
    PyObject *list = PyList_New(0);
    for (uint32_t i = 0; list && i < count; i++) {
        PyObject *member =
            is_record ? Py_BuildValue("NIN", text_object(t->fields[i].name), t->fields[i].offset,
                                      tree_of(t->fields[i].type))
                      : Py_BuildValue("NK", text_object(t->labels[i].name), t->labels[i].bits);
        if (list_take(list, member) < 0)
            Py_CLEAR(list);
    }
    PyObject *members = list ? PyList_AsTuple(list) : NULL;
    Py_XDECREF(list);
    return members;
}

/* Nested tuples, which _dtypes.Tree names. They can be hashed. */
static PyObject *tree_of(const tenlode_type *t)
{
    if (!t)
        Py_RETURN_NONE;
    const bool is_array = t->type_class == TENLODE_CLASS_ARRAY;
    PyObject *parts = t->part_names ? Py_BuildValue("NN", text_object(t->part_names[0]),
                                                    text_object(t->part_names[1]))
                                    : Py_NewRef(Py_None);
    return Py_BuildValue("iiIiiiiiNNNNNNN", t->type_class, t->dtype, t->size, t->big_endian,
                         t->is_odd, t->padding, t->charset, t->reference_form, tree_of(t->base),
                         extents_object(is_array ? t->rank - t->base->rank : 0, t->shape),
                         members_of(t), parts, text_object(t->tag), text_object(t->unit),
                         text_object(t->note));
}

static PyObject *type_tree(Type *self, PyObject *Py_UNUSED(ignored))
{
    return tree_of(self->type);
}

static PyObject *type_for_memory(Type *self, PyObject *Py_UNUSED(ignored))
{
    tenlode_error err;
    tenlode_type *made = NULL;
    if (tenlode_type_for_memory(self->type, &made, &err) == TENLODE_OK)
        return type_object(made);
    (void)raise_error(&err);
    return NULL;
}

static PyObject *get_size(Type *self, void *Py_UNUSED(closure))
{
    return PyLong_FromUnsignedLong(self->type->size);
}

static void type_dealloc(Type *self)
{
    tenlode_free(self->type);
    PyObject_Free(self);
}

static PyMethodDef methods[] = {{"tree", METHOD(type_tree), METH_NOARGS, NULL},
                                {"for_memory", METHOD(type_for_memory), METH_NOARGS, NULL},
                                {NULL}};

static PyGetSetDef properties[] = {{"size", (getter)get_size, NULL, NULL, NULL}, {NULL}};

PyTypeObject Type_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "tenlode._native.Type",
    .tp_basicsize = sizeof(Type),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = type_new,
    .tp_dealloc = (destructor)type_dealloc,
    .tp_methods = methods,
    .tp_getset = properties,
};
