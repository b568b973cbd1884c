/* Turns a tensor of any stored type into the bytes of a .npy file. */
#ifndef TENLODE_STORES_NUMPY_ENCODER_H
#define TENLODE_STORES_NUMPY_ENCODER_H

#include "base/buffer.h"
#include "stores/numpy/text_heap.h"
#include "stores/store.h"

/* A tensor that waits for the commit. Its elements lie row-major, as they were given. */
typedef struct spooled {
    const tenlode_type *type;
    const tenlode_type *npy_type; /* set by encoder_plan() */
    uint32_t rank;
    uint64_t *shape;
    uint64_t count;
    int fd;
    uint64_t offset;
} spooled;

/* Works on one tensor at a time. All zeros is a new one. */
typedef struct encoder {
    text_heap texts; /* the variable-length strings of all tensors */
    arena types;
    buffer in;
    buffer out;
    uint64_t done; /* elements */
} encoder;

/* TENLODE_ERR_UNSUPPORTED unless NumPy can hold such a value. */
TENLODE_NODISCARD tenlode_status encoder_check(const store_value *value, tenlode_error *err);

/* Whether a .npy file holds elements of this type byte for byte. */
bool encoder_keeps_bytes(const tenlode_type *type);

/* Settles the tensor's NumPy type, which for strings depends on them all, and the file's size. */
TENLODE_NODISCARD tenlode_status encoder_plan(encoder *e, spooled *tensor, uint64_t *size,
                                              tenlode_error *err);

/* Leaves the next bytes of the file in `out`: the header first, and none at the end. */
TENLODE_NODISCARD tenlode_status encoder_next(encoder *e, const spooled *tensor, bool is_first,
                                              tenlode_error *err);

void encoder_free(encoder *e);

#endif
