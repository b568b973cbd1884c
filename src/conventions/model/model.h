/* An open model, and the slots of the tflite and circle schemas that we use. */
#ifndef TENLODE_MODEL_MODEL_H
#define TENLODE_MODEL_MODEL_H

#include "base/buffer.h"
#include "base/map.h"
#include "conventions/model/flat.h"
#include "tenlode/model.h"

enum { MODEL_OPERATOR_CODES = 1, MODEL_SUBGRAPHS = 2, MODEL_BUFFERS = 4 };
enum { SUBGRAPH_TENSORS, SUBGRAPH_INPUTS, SUBGRAPH_OUTPUTS, SUBGRAPH_OPERATORS, SUBGRAPH_NAME };
enum {
    TENSOR_SHAPE = 0,
    TENSOR_TYPE = 1,
    TENSOR_NAME = 3,
    TENSOR_QUANTIZATION = 4,
    TENSOR_IS_VARIABLE = 5,
    TENSOR_SHAPE_SIGNATURE = 7,
    TENSOR_HAS_RANK = 8
};
enum {
    QUANTIZATION_MIN,
    QUANTIZATION_MAX,
    QUANTIZATION_SCALE,
    QUANTIZATION_ZERO_POINT,
    QUANTIZATION_AXIS = 6
};
enum {
    OPERATOR_CODE = 0,
    OPERATOR_INPUTS = 1,
    OPERATOR_OUTPUTS = 2,
    OPERATOR_INTERMEDIATES = 8,
    OPERATOR_LARGE_OPTIONS_OFFSET = 9
};
enum { CODE_NARROW = 0, CODE_WIDE = 3 };
enum { BUFFER_DATA, BUFFER_OFFSET };

/* A field that counts from the start of the file, so it changes when a prefix is added. */
typedef struct file_offset {
    uint64_t position;
    uint64_t value;
    uint32_t width;
} file_offset;

struct tenlode_model {
    const char *name;
    tenlode_model_format format;
    flat_table root;
    flat_vector subgraphs;
    buffer outer_data; /* file_offset: weights and options that lie after the FlatBuffer */
    map text_at;       /* from the position of a string to its copy in `texts` */
    map by_name;       /* of tensors; filled by the first search */
    arena texts;
    uint64_t text_bytes;
    flat_file flat;
};

/* Fails unless the model has this subgraph. */
flat_table model_subgraph(tenlode_model *model, uint32_t index);

/* Likewise for a tensor of a subgraph. */
flat_table model_tensor(tenlode_model *model, flat_table subgraph, uint32_t index);

/* A string field, lent until the model is closed; "" if it is absent, or on failure. */
const char *model_text(tenlode_model *model, flat_table table, unsigned slot);

/*
 * The tensor numbers in the list `slot` of an op, such as OPERATOR_INPUTS, where -1 stands for one
 * that is left out. Read them with flat_int_item().
 */
flat_vector model_op_tensors(tenlode_model *model, uint32_t subgraph, uint32_t op, unsigned slot);

/* The number of an op's builtin operator, or UINT32_MAX if the model does not say. */
uint32_t model_op_code(tenlode_model *model, uint32_t subgraph, uint32_t op);

/* Whether a name from elsewhere means the tensor that the model calls `own`. */
bool model_name_fits(const char *given, const char *own);

/* Looks a tensor's name up as users may spell it. *found may be NULL. */
TENLODE_NODISCARD tenlode_status model_name_find(const map *names, const char *name,
                                                 const map_entry **found, tenlode_error *err);

/* The outcome of the reads since the last call, with the file's name. */
TENLODE_NODISCARD tenlode_status model_status(tenlode_model *model, tenlode_error *err);

/* Adds to `offsets` the file_offset of each such field in a ZIP archive at the end of the file. */
void zip_trailer_offsets(flat_file *f, buffer *offsets);

/* Writes the model with these ranges to the empty file `fd`, which errors call `name`. */
TENLODE_NODISCARD tenlode_status model_write(tenlode_model *model,
                                             const tenlode_model_range *ranges, uint64_t count,
                                             int fd, const char *name, tenlode_error *err);

#endif
