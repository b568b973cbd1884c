/* The library's types, and how NumPy's elements turn into them and back. */
#ifndef TENLODE_PYTHON_TYPE_H
#define TENLODE_PYTHON_TYPE_H

#include "node.h"

typedef struct Type {
    PyObject_HEAD tenlode_type *type;
} Type;

extern PyTypeObject Type_type, Form_type;

/* It takes over `type`. */
PyObject *type_object(tenlode_type *type);

typedef enum form_kind {
    FORM_SAME,  /* NumPy lays it out as the library does */
    FORM_BYTES, /* an object for each tenlode_text */
    FORM_STR,
    FORM_SEQUENCE, /* an array for each tenlode_sequence, of the form of the only part */
    FORM_REFERENCE,
    FORM_PARTS /* a record or an array with objects in it */
} form_kind;

typedef struct form_part {
    struct Form *form;
    Py_ssize_t numpy_offset, offset, count;
} form_part;

/* A dtype, and the type in which the library holds the same elements in memory. */
typedef struct Form {
    PyObject_HEAD form_kind kind;
    PyArray_Descr *descr;
    Type *type;
    PyObject *to_library; /* called with the node and an object: see _forms.py */
    PyObject *to_python;
    Py_ssize_t part_count;
    form_part *parts;
} Form;

/* Fills `dst`, NumPy's elements, from `count` of the library's that were read through `owner`. */
int form_unpack(const Form *form, Node *owner, const char *src, char *dst, size_t count);

/*
 * The library's elements for those of `array`, of which there must be `count`. They last as long
 * as `array` and the list `kept`. NULL with an exception.
 */
const void *form_pack(const Form *form, Node *owner, PyObject *array, uint64_t count,
                      PyObject *kept);

#endif
