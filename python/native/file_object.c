/*
 * A file behind a Python object, which has size(), read(offset, size), write(offset, bytes),
 * truncate(size) and sync(). Bytes are copied, so that Python code never holds the library's
 * memory. It is called after an exception too: a commit that failed undoes its writes.
 */
#include "call.h"

#define PIECE (UINT64_C(16) << 20)

static int32_t finish(callback *back, PyObject *result)
{
    Py_XDECREF(result);
    const bool has_failed = PyErr_Occurred();
    (void)callback_end(back);
    return has_failed ? EIO : 0;
}

static int32_t give_size(void *object, uint64_t *size)
{
    callback back;
    (void)callback_begin(&back);
    PyObject *result = PyObject_CallMethod(object, "size", NULL);
    *size = result ? PyLong_AsUnsignedLongLong(result) : 0;
    return finish(&back, result);
}

static int32_t read_piece(void *object, uint64_t offset, void *dst, uint64_t size)
{
    callback back;
    (void)callback_begin(&back);
    PyObject *result = PyObject_CallMethod(object, "read", "KK", offset, size);
    if (result && PyBytes_Check(result) && (uint64_t)PyBytes_GET_SIZE(result) == size)
        memcpy(dst, PyBytes_AS_STRING(result), (size_t)size);
    else if (result)
        PyErr_Format(PyExc_OSError, "the file object does not have %llu bytes at offset %llu",
                     (unsigned long long)size, (unsigned long long)offset);
    return finish(&back, result);
}

static int32_t read_bytes(void *object, uint64_t offset, void *dst, uint64_t size)
{
    int32_t number = 0;
    for (uint64_t done = 0; done < size && !number; done += PIECE)
        number = read_piece(object, offset + done, (char *)dst + done, Py_MIN(size - done, PIECE));
    return number;
}

static int32_t write_bytes(void *object, uint64_t offset, const void *src, uint64_t size)
{
    int32_t number = 0;
    for (uint64_t done = 0; done < size && !number; done += PIECE) {
        callback back;
        (void)callback_begin(&back);
        number = finish(&back, PyObject_CallMethod(object, "write", "Ky#", offset + done,
                                                   (const char *)src + done,
                                                   (Py_ssize_t)Py_MIN(size - done, PIECE)));
    }
    return number;
}

static int32_t set_size(void *object, uint64_t size)
{
    callback back;
    (void)callback_begin(&back);
    return finish(&back, PyObject_CallMethod(object, "truncate", "K", size));
}

static int32_t sync_bytes(void *object)
{
    callback back;
    (void)callback_begin(&back);
    return finish(&back, PyObject_CallMethod(object, "sync", NULL));
}

void handle_use_file_object(Handle *handle)
{
    handle->io = TENLODE_IO(.context = handle->file_object, .size = give_size, .read = read_bytes,
                            .write = write_bytes, .truncate = set_size, .sync = sync_bytes);
    handle->options.io = &handle->io;
}
