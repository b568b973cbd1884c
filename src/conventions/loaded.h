/* One whole tensor in memory, on its way from one file to another. */
#ifndef TENLODE_CONVENTIONS_LOADED_H
#define TENLODE_CONVENTIONS_LOADED_H

#include "base/buffer.h"
#include "base/node_error.h"
#include "tenlode/tenlode.h"

/* All zeros is an empty one. Loading again uses its memory again. It must not be moved. */
typedef struct loaded {
    tenlode_tensor tensor;
    tenlode_info info;
    buffer numbers;
    tenlode_texts *texts;
} loaded;

/* Reads a tensor as `dtype`, or with TENLODE_NO_DTYPE as what it is. */
TENLODE_NODISCARD tenlode_status loaded_read(loaded *l, tenlode_node at, const char *path,
                                             tenlode_dtype dtype, tenlode_error *err);

void loaded_free(loaded *l);

/* As error_set(), with the file and the path of `node` in place. */
#define error_at(err, node, status, ...)                                                           \
    (error_format(err, status, __VA_ARGS__), (void)error_at_node(err, status, node), (status))

#endif
