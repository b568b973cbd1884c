/* In Python, the key of a tensor in a min-max file is (model, subgraph, kind, index, output). */
#ifndef TENLODE_PYTHON_MINMAX_KEY_H
#define TENLODE_PYTHON_MINMAX_KEY_H

#include "native.h"
#include "tenlode/minmax.h"

static inline PyObject *key_object(const tenlode_minmax_key *key)
{
    return Py_BuildValue("IIiII", key->model, key->subgraph, key->kind, key->index, key->output);
}

/* For "O&". */
static inline int key_from(PyObject *tuple, void *out)
{
    tenlode_minmax_key *key = out;
    return PyArg_ParseTuple(tuple, "IIiII", &key->model, &key->subgraph, &key->kind, &key->index,
                            &key->output);
}

#endif
