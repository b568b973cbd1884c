/* Many tensors in one call. The rules of tenlode.h hold here too. */
#ifndef TENLODE_BATCH_H
#define TENLODE_BATCH_H

#include "tenlode/tenlode.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tenlode_batch_options {
    uint32_t struct_size;
    tenlode_cast_rule cast;
    uint32_t threads; /* most threads to use; 0: as the file was opened */
    uint32_t reserved;
} tenlode_batch_options;
#define TENLODE_BATCH_OPTIONS(...)                                                                 \
    ((tenlode_batch_options){.struct_size = sizeof(tenlode_batch_options), __VA_ARGS__})

/* Only tenlode makes one. */
typedef struct tenlode_batch {
    uint64_t count;
    const tenlode_tensor *items; /* `data` is NULL for what does not hold numbers, or is null */
} tenlode_batch;

/*
 * Reads the tensors at `count` paths, as `dtype` or, with TENLODE_NO_DTYPE, each as its own. If
 * several fail, the error is that of the first. Release *out with tenlode_batch_free().
 */
TENLODE_CALL tenlode_read_batch(tenlode_node at, const char *const *paths, uint64_t count,
                                tenlode_dtype dtype, const tenlode_batch_options *options,
                                tenlode_batch **out, tenlode_error *err);

TENLODE_API void tenlode_batch_free(tenlode_batch *batch);

/* Likewise into `dst`, one after another. Each must have the `rank` axes of `shape`. */
TENLODE_CALL tenlode_read_stacked(tenlode_node at, const char *const *paths, uint64_t count,
                                  tenlode_dtype dtype, uint32_t rank, const uint64_t *shape,
                                  void *dst, const tenlode_batch_options *options,
                                  tenlode_error *err);

#ifdef __cplusplus
}
#endif
#endif
