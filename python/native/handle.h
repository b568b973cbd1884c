/* The class of an open file. */
#ifndef TENLODE_NATIVE_HANDLE_H
#define TENLODE_NATIVE_HANDLE_H

#include "call.h"

extern PyTypeObject Handle_type;

/* Makes every object catch up before its next use, and gives the new generation. */
PyObject *handle_note_edit(Handle *handle, PyObject *ignored);

PyObject *list_writers(PyObject *module, PyObject *ignored);
PyObject *detect_format(PyObject *module, PyObject *args);

#endif
