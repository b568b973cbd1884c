/*
 * The tensors of a .circle or .tflite model, and a copy of the model with ranges set.
 *
 * The rules of tenlode/tenlode.h hold. A model belongs to one thread at a time. Weights are never
 * loaded, so a model of any size opens in little time and memory.
 */
#ifndef TENLODE_MODEL_H
#define TENLODE_MODEL_H

#include "tenlode/tenlode.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tenlode_model tenlode_model;

typedef enum tenlode_model_format {
    TENLODE_MODEL_TFLITE = 1,
    TENLODE_MODEL_CIRCLE = 2
} tenlode_model_format;

/* Strings in these three are the file's own bytes, never NULL, and lent until the model is closed.
 */
typedef struct tenlode_model_info {
    const char *name; /* of the file */
    tenlode_model_format format;
    uint32_t subgraph_count; /* at least 1; subgraph 0 is the model's main one */
    uint64_t reserved[4];
} tenlode_model_info;

typedef struct tenlode_model_subgraph {
    const char *name;
    uint32_t tensor_count;
    uint32_t input_count;
    uint32_t output_count;
    uint32_t op_count;
    uint64_t reserved[4];
} tenlode_model_subgraph;

typedef struct tenlode_model_tensor {
    const char *name;
    const char *type_name; /* the model's own type: "float32", "int4", "resource", ... */
    tenlode_dtype dtype;   /* TENLODE_OTHER where we have none for it */
    uint32_t index;        /* among the tensors of its subgraph */
    uint32_t rank;
    uint32_t unknown_axes; /* bit n: the extent of axis n is left open, whatever `shape` says */
    uint64_t flags;        /* TENLODE_MODEL_IS_... and ..._HAS_... */
    uint64_t reserved[3];
    uint64_t shape[TENLODE_MAX_RANK];
} tenlode_model_tensor;

enum {
    TENLODE_MODEL_IS_STATE = 1 << 0,  /* an op keeps it from one run to the next */
    TENLODE_MODEL_HAS_RANGE = 1 << 1, /* a min and a max */
    TENLODE_MODEL_HAS_SCALE = 1 << 2,
    TENLODE_MODEL_IS_SHAPELESS = 1 << 3 /* it has no axes, which may mean that they are unknown */
};

/* The `index` of an op's output that the model leaves out. Its dtype is TENLODE_NO_DTYPE. */
#define TENLODE_MODEL_OMITTED UINT32_MAX

/* Opens and checks a model. Release *out with tenlode_model_close(); on failure it is NULL. */
TENLODE_CALL tenlode_model_open(const char *name, tenlode_model **out, tenlode_error *err);

/* NULL is fine. */
TENLODE_API void tenlode_model_close(tenlode_model *model);

TENLODE_API void tenlode_model_describe(tenlode_model *model, tenlode_model_info *info);

/* In all of these, a number past the last one is TENLODE_ERR_NOT_FOUND. */
TENLODE_CALL tenlode_model_describe_subgraph(tenlode_model *model, uint32_t subgraph,
                                             tenlode_model_subgraph *info, tenlode_error *err);
TENLODE_CALL tenlode_model_input(tenlode_model *model, uint32_t subgraph, uint32_t input,
                                 tenlode_model_tensor *tensor, tenlode_error *err);
TENLODE_CALL tenlode_model_output(tenlode_model *model, uint32_t subgraph, uint32_t output,
                                  tenlode_model_tensor *tensor, tenlode_error *err);

/* `op` is the position among the subgraph's operators. */
TENLODE_CALL tenlode_model_op_output_count(tenlode_model *model, uint32_t subgraph, uint32_t op,
                                           uint32_t *count, tenlode_error *err);
TENLODE_CALL tenlode_model_op_output(tenlode_model *model, uint32_t subgraph, uint32_t op,
                                     uint32_t output, tenlode_model_tensor *tensor,
                                     tenlode_error *err);

/* Any tensor of a subgraph, constants included, by its index. */
TENLODE_CALL tenlode_model_tensor_at(tenlode_model *model, uint32_t subgraph, uint32_t index,
                                     tenlode_model_tensor *tensor, tenlode_error *err);

/*
 * The tensor of this name, in any subgraph. It may have a final ":0" that the model's lacks, or
 * lack its first slash. None is TENLODE_ERR_NOT_FOUND, and several are TENLODE_ERR_ARGUMENT.
 */
TENLODE_CALL tenlode_model_find_tensor(tenlode_model *model, const char *name, uint32_t *subgraph,
                                       tenlode_model_tensor *tensor, tenlode_error *err);

/* A stored integer q stands for scale * (q - zero point). One allocation: see tenlode_free(). */
typedef struct tenlode_model_scales {
    uint32_t count; /* 0: the tensor has none; 1: one for all of it; else its extent along `axis` */
    uint32_t axis;
    const float *scales;        /* as the model has them: a damaged one may have 0 or NaN */
    const int64_t *zero_points; /* as many; 0 where the model gives none */
    uint64_t reserved[2];
} tenlode_model_scales;

/* `index` is tenlode_model_tensor.index. On failure *out is NULL. */
TENLODE_CALL tenlode_model_read_scales(tenlode_model *model, uint32_t subgraph, uint32_t index,
                                       tenlode_model_scales **out, tenlode_error *err);

typedef struct tenlode_model_range {
    uint32_t subgraph;
    uint32_t tensor; /* tenlode_model_tensor.index */
    float min;
    float max;
} tenlode_model_range;

/*
 * Writes a copy of the model in which these tensors have this min and max, and nothing else
 * differs. A tensor that is named twice gets the range that covers both. `mode` is TENLODE_CREATE
 * or TENLODE_REPLACE; the copy appears whole or not at all, and may replace the model itself.
 */
TENLODE_CALL tenlode_model_save_with_ranges(tenlode_model *model, const tenlode_model_range *ranges,
                                            uint64_t count, const char *name, tenlode_mode mode,
                                            tenlode_error *err);

/* The same with options, of which `cancel` and TENLODE_OPEN_NO_SYNC count. */
TENLODE_CALL tenlode_model_save(tenlode_model *model, const tenlode_model_range *ranges,
                                uint64_t count, const char *name, tenlode_mode mode,
                                const tenlode_open_options *options, tenlode_error *err);

#ifdef __cplusplus
}
#endif
#endif
