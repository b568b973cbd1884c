/*
 * The configuration and the weights of a Keras model: legacy .h5 files of Keras 0 to 3, .keras
 * files and folders, .weights.h5 files, and the .weights.json of sharded ones.
 * The rules at the top of tenlode.h hold. Threads may share a model. Not in the minimal build.
 */
#ifndef TENLODE_KERAS_H
#define TENLODE_KERAS_H

#include "tenlode/tenlode.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tenlode_keras tenlode_keras;

typedef enum tenlode_keras_format {
    TENLODE_KERAS_LEGACY = 1,  /* .h5, a whole model or only its weights */
    TENLODE_KERAS_WEIGHTS = 2, /* .weights.h5, or its shards */
    TENLODE_KERAS_ARCHIVE = 3  /* .keras */
} tenlode_keras_format;

/* Strings in these two are the file's own bytes, and are lent until the model is closed. */
typedef struct tenlode_keras_info {
    tenlode_keras_format format;
    uint32_t is_ordered;         /* 0: the file does not record all of the order of model.weights */
    uint64_t weight_count;       /* the model's own, which come first */
    uint64_t state_count;        /* those of optimizers and metrics, which follow them */
    const char *version;         /* of Keras, or NULL */
    const char *config;          /* the whole JSON text; NULL in a file of weights alone */
    const char *training_config; /* of a legacy file, or NULL; a .keras has it within `config` */
    uint64_t guess_count;        /* weights that have `is_guess` */
    uint64_t reserved[3];
} tenlode_keras_info;

typedef struct tenlode_keras_weight {
    const char *layer; /* its real name; Keras 3 gives one within another as "outer/inner" */
    const char *name;  /* as Keras lists it; Keras 3 only numbers the weights of a layer */
    const char *key;  /* layer and name as a path that no other weight has: the name in an export */
    const char *path; /* of the tensor in the HDF5 file */
    const uint64_t *shape;
    uint64_t count; /* elements */
    uint32_t rank;
    tenlode_dtype dtype;
    tenlode_node node;    /* for slices. Keras stores bfloat16 as opaque, so the node's is uint8. */
    const char *variable; /* its name within its layer, such as "kernel"; NULL if unknown */
    uint32_t is_guess;    /* model.weights may have it in another place */
    uint64_t reserved[2];
} tenlode_keras_weight;

/* A file of another layout is TENLODE_ERR_FORMAT. Release *out with tenlode_keras_close(). */
TENLODE_CALL tenlode_keras_open(const char *name, const tenlode_open_options *options,
                                tenlode_keras **out, tenlode_error *err);

/* NULL is fine. */
TENLODE_API void tenlode_keras_close(tenlode_keras *model);

TENLODE_API void tenlode_keras_describe(const tenlode_keras *model, tenlode_keras_info *info);

/* Lends weight number `index`, in the model's order, until the model is closed; NULL past the end.
 */
TENLODE_API const tenlode_keras_weight *tenlode_keras_weight_at(const tenlode_keras *model,
                                                                uint64_t index);

/* Likewise the weight with this `key`, or TENLODE_ERR_NOT_FOUND. */
TENLODE_CALL tenlode_keras_find(const tenlode_keras *model, const char *key,
                                const tenlode_keras_weight **out, tenlode_error *err);

/* Reads a weight's `count` elements as `dtype`, in the order of axes that Keras stored. */
TENLODE_CALL tenlode_keras_read(const tenlode_keras_weight *weight, tenlode_dtype dtype, void *dst,
                                uint64_t count, tenlode_error *err);

/*
 * Writes a weight under its `key` below `to`, in bounded memory. In a NumPy file, which has no
 * bfloat16, that becomes float32 unless `options` has a `stored_dtype`.
 */
TENLODE_CALL tenlode_keras_export(const tenlode_keras_weight *weight, tenlode_node to,
                                  const tenlode_write_options *options, tenlode_error *err);

#ifdef __cplusplus
}
#endif
#endif
