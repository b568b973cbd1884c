/* The header of a .npy file: a Python dict that gives the type, the order and the shape. */
#ifndef TENLODE_STORES_NUMPY_HEADER_H
#define TENLODE_STORES_NUMPY_HEADER_H

#include "base/buffer.h"
#include "stores/store.h"

#define NPY_MAGIC "\x93NUMPY"
#define NPY_MAGIC_SIZE 6

/* The magic, the version and the widest length field. No valid file is shorter. */
#define NPY_PREFIX_SIZE 12

/*
 * In the types of both directions, a NUL-padded string labelled UTF-8 stands for NumPy's unicode
 * type: `item_size` / 4 code points of 32 bits. One labelled ASCII stands for its bytes type.
 */
static inline bool npy_is_unicode(const tenlode_type *type)
{
    return type->dtype == TENLODE_STRING && type->charset == TENLODE_UTF8;
}

typedef struct npy_header {
    store_value value;
    bool is_fortran;
    bool has_unicode;
    uint64_t size; /* the elements follow */
} npy_header;

/* The size of the whole header of a file of `file_size` bytes that starts with `prefix`. */
TENLODE_NODISCARD tenlode_status npy_header_size(const uint8_t prefix[NPY_PREFIX_SIZE],
                                                 uint64_t file_size, size_t *size,
                                                 tenlode_error *err);

/* Also checks that the file holds all elements; more may follow. The type lives in `memory`. */
TENLODE_NODISCARD tenlode_status npy_header_parse(const uint8_t *bytes, size_t size,
                                                  uint64_t file_size, arena *memory,
                                                  npy_header *header, tenlode_error *err);

/*
 * Replaces `out` with the header of a row-major array. The fields of a record are packed. Its size
 * does not depend on the extent of the first axis.
 */
TENLODE_NODISCARD tenlode_status npy_header_format(const store_value *value, buffer *out,
                                                   tenlode_error *err);

#endif
