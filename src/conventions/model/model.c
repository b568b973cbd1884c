/* Opens and checks a model, and describes its tensors. */
#include "conventions/model/model.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/io.h"
#include "conventions/layout.h"

tenlode_status model_status(tenlode_model *model, tenlode_error *err)
{
    const tenlode_status status = flat_status(&model->flat, err);
    model->flat.failure.status = TENLODE_OK;
    return error_place(err, status, model->name, NULL);
}

static bool is_below(flat_file *f, uint32_t index, uint32_t count, const char *what)
{
    if (index >= count)
        flat_fail(f, TENLODE_ERR_NOT_FOUND, "no %s %" PRIu32 ": there are %" PRIu32, what, index,
                  count);
    return flat_ok(f);
}

static flat_table numbered_table(flat_file *f, flat_vector tables, uint32_t index, const char *what)
{
    return is_below(f, index, tables.count, what) ? flat_table_item(f, tables, index)
                                                  : (flat_table){0};
}

flat_table model_subgraph(tenlode_model *model, uint32_t index)
{
    return numbered_table(&model->flat, model->subgraphs, index, "subgraph");
}

flat_table model_tensor(tenlode_model *model, flat_table subgraph, uint32_t index)
{
    flat_file *f = &model->flat;
    return numbered_table(f, flat_items(f, subgraph, SUBGRAPH_TENSORS, 4), index, "tensor");
}

/* ---- Checking ---- */

typedef struct checker {
    tenlode_model *model;
    flat_file *f;
    uint64_t items; /* of all vectors so far */
} checker;

/* Tables may be shared, so a small file could make any number of them seem to exist. */
static flat_vector counted_items(checker *c, flat_table table, unsigned slot)
{
    const flat_vector vector = flat_items(c->f, table, slot, 4);
    c->items += vector.count;
    if (c->items > c->f->size)
        flat_fail(c->f, TENLODE_ERR_LIMIT, "lists more tensors and operators than it has bytes");
    return flat_ok(c->f) ? vector : (flat_vector){0};
}

/* The size is in the slot after the offset. An offset of 1 is a placeholder. */
static void check_outer_data(checker *c, flat_table table, unsigned slot)
{
    const file_offset offset = {flat_field(c->f, table, slot), flat_scalar(c->f, table, slot, 8),
                                8};
    if (offset.value > 1 &&
        flat_has(c->f, offset.value, flat_scalar(c->f, table, slot + 1, 8), "a buffer") &&
        !buffer_append(&c->model->outer_data, &offset, sizeof offset))
        flat_fail(c->f, TENLODE_ERR_MEMORY, "out of memory");
}

static void check_tensor_list(checker *c, flat_table table, unsigned slot, uint32_t tensor_count)
{
    const flat_vector list = counted_items(c, table, slot);
    for (uint32_t i = 0; i < list.count && flat_ok(c->f); i++) {
        const int64_t tensor = flat_int_item(c->f, list, i);
        if (tensor < -1 || tensor >= tensor_count)
            flat_fail(c->f, TENLODE_ERR_CORRUPT,
                      "damaged: byte %" PRIu64 " names tensor %" PRId64
                      " of a subgraph with %" PRIu32,
                      list.first + UINT64_C(4) * i, tensor, tensor_count);
    }
}

static void check_subgraph(checker *c, flat_table subgraph)
{
    const flat_vector tensors = counted_items(c, subgraph, SUBGRAPH_TENSORS);
    for (uint32_t i = 0; i < tensors.count && flat_ok(c->f); i++) {
        const flat_table tensor = flat_table_item(c->f, tensors, i);
        (void)flat_items(c->f, tensor, TENSOR_SHAPE, 4);
        (void)flat_items(c->f, tensor, TENSOR_NAME, 1);
        (void)flat_child(c->f, tensor, TENSOR_QUANTIZATION);
    }
    check_tensor_list(c, subgraph, SUBGRAPH_INPUTS, tensors.count);
    check_tensor_list(c, subgraph, SUBGRAPH_OUTPUTS, tensors.count);

    const flat_vector ops = counted_items(c, subgraph, SUBGRAPH_OPERATORS);
    for (uint32_t i = 0; i < ops.count && flat_ok(c->f); i++) {
        const flat_table op = flat_table_item(c->f, ops, i);
        check_tensor_list(c, op, OPERATOR_INPUTS, tensors.count);
        check_tensor_list(c, op, OPERATOR_OUTPUTS, tensors.count);
        check_tensor_list(c, op, OPERATOR_INTERMEDIATES, tensors.count);
        check_outer_data(c, op, OPERATOR_LARGE_OPTIONS_OFFSET);
    }
}

static void check_model(tenlode_model *model)
{
    checker c = {.model = model, .f = &model->flat};
    model->root = flat_table_at(c.f, flat_follow(c.f, 0));
    model->subgraphs = counted_items(&c, model->root, MODEL_SUBGRAPHS);
    if (model->subgraphs.count == 0)
        flat_fail(c.f, TENLODE_ERR_CORRUPT, "the model has no subgraph");
    for (uint32_t i = 0; i < model->subgraphs.count && flat_ok(c.f); i++)
        check_subgraph(&c, model_subgraph(model, i));

    const flat_vector buffers = counted_items(&c, model->root, MODEL_BUFFERS);
    for (uint32_t i = 0; i < buffers.count && flat_ok(c.f); i++) {
        const flat_table table = flat_table_item(c.f, buffers, i);
        (void)flat_items(c.f, table, BUFFER_DATA, 1);
        check_outer_data(&c, table, BUFFER_OFFSET);
    }
}

static tenlode_status read_model(tenlode_model *model, const char *name, tenlode_error *err)
{
    flat_file *f = &model->flat;
    model->name = arena_text(&model->texts, name, strlen(name));
    if (!model->name)
        return error_memory(err);
    const tenlode_status status = io_open(name, O_RDONLY, &f->fd, &f->size, err);
    TRY(error_place(err, status, name, NULL));

    char identifier[4] = {0};
    if (f->size >= 8)
        flat_bytes(f, 4, identifier, sizeof identifier);
    TRY(model_status(model, err));
    if (memcmp(identifier, "TFL3", 4) == 0)
        model->format = TENLODE_MODEL_TFLITE;
    else if (memcmp(identifier, "CIR0", 4) == 0)
        model->format = TENLODE_MODEL_CIRCLE;
    else
        return layout_error_name(err, name, LAYOUT_MODEL, "bytes 4 to 7 are not CIR0 or TFL3");
    check_model(model);
    return model_status(model, err);
}

tenlode_status tenlode_model_open(const char *name, tenlode_model **out, tenlode_error *err)
{
    if (out)
        *out = NULL;
    if (!name || !out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "a model needs a name and a place to go");
    tenlode_model *model = calloc(1, sizeof *model);
    if (!model)
        return error_memory(err);
    model->flat.fd = -1;
    const tenlode_status status = read_model(model, name, err);
    if (status == TENLODE_OK)
        *out = model;
    else
        tenlode_model_close(model);
    return status;
}

void tenlode_model_close(tenlode_model *model)
{
    if (!model)
        return;
    if (model->flat.fd >= 0)
        close(model->flat.fd);
    buffer_free(&model->outer_data);
    map_free(&model->text_at);
    map_free(&model->by_name);
    arena_free(&model->texts);
    free(model);
}

/* ---- Describing ---- */

const char *model_text(tenlode_model *model, flat_table table, unsigned slot)
{
    flat_file *f = &model->flat;
    const flat_vector text = flat_items(f, table, slot, 1);
    if (text.count == 0)
        return "";
    map_entry *known = map_insert(&model->text_at, &text.first, sizeof text.first);
    if (known && known->value.pointer)
        return known->value.pointer;
    if (text.count > f->size - model->text_bytes) {
        flat_fail(f, TENLODE_ERR_CORRUPT, "damaged: the name at byte %" PRIu64 " overlaps others",
                  text.first);
        return "";
    }
    char *copy = known ? arena_alloc(&model->texts, text.count + UINT64_C(1)) : NULL;
    if (!copy) {
        flat_fail(f, TENLODE_ERR_MEMORY, "out of memory");
        return "";
    }
    flat_bytes(f, text.first, copy, text.count);
    if (flat_ok(f)) {
        model->text_bytes += text.count;
        known->value.pointer = copy;
    }
    return copy;
}

static void describe_type(tenlode_model_format format, uint64_t code, tenlode_model_tensor *tensor)
{
    static const struct {
        const char *name;
        tenlode_dtype dtype;
    } types[] = {
        {"float32", TENLODE_F32},   {"float16", TENLODE_F16},    {"int32", TENLODE_I32},
        {"uint8", TENLODE_U8},      {"int64", TENLODE_I64},      {"string", TENLODE_STRING},
        {"bool", TENLODE_BOOL},     {"int16", TENLODE_I16},      {"complex64", TENLODE_C64},
        {"int8", TENLODE_I8},       {"float64", TENLODE_F64},    {"complex128", TENLODE_C128},
        {"uint64", TENLODE_U64},    {"resource", TENLODE_OTHER}, {"variant", TENLODE_OTHER},
        {"uint32", TENLODE_U32},    {"uint16", TENLODE_U16},     {"int4", TENLODE_OTHER},
        {"bfloat16", TENLODE_BF16}, {"int2", TENLODE_OTHER},     {"uint4", TENLODE_OTHER},
    };
    enum { SHARED_TYPES = 18, TFLITE_UINT4 = 20, CIRCLE_UINT4 = 0xff };

    const bool is_circle = format == TENLODE_MODEL_CIRCLE;
    if (code < (is_circle ? SHARED_TYPES : COUNT_OF(types))) {
        tensor->type_name = types[code].name;
        tensor->dtype = types[code].dtype;
    } else {
        tensor->type_name = is_circle && code == CIRCLE_UINT4 ? types[TFLITE_UINT4].name : "other";
        tensor->dtype = TENLODE_OTHER;
    }
}

static void describe_shape(flat_file *f, flat_table table, tenlode_model_tensor *tensor)
{
    const flat_vector shape = flat_items(f, table, TENSOR_SHAPE, 4);
    const flat_vector signature = flat_items(f, table, TENSOR_SHAPE_SIGNATURE, 4);
    if (shape.count > TENLODE_MAX_RANK) {
        flat_fail(f, TENLODE_ERR_LIMIT, "tensor %" PRIu32 " has %" PRIu32 " axes; the limit is %d",
                  tensor->index, shape.count, TENLODE_MAX_RANK);
        return;
    }
    tensor->rank = shape.count;
    for (uint32_t axis = 0; axis < shape.count; axis++) {
        const int32_t extent = flat_int_item(f, shape, axis);
        tensor->shape[axis] = extent < 0 ? 1 : (uint64_t)extent;
        if (extent < 0 || (axis < signature.count && flat_int_item(f, signature, axis) < 0))
            tensor->unknown_axes |= UINT32_C(1) << axis;
    }
}

static uint64_t flags_of(flat_file *f, flat_table tensor)
{
    const flat_table quantization = flat_child(f, tensor, TENSOR_QUANTIZATION);
    const bool has_range = flat_items(f, quantization, QUANTIZATION_MIN, 4).count &&
                           flat_items(f, quantization, QUANTIZATION_MAX, 4).count;
    return (flat_scalar(f, tensor, TENSOR_IS_VARIABLE, 1) ? TENLODE_MODEL_IS_STATE : 0U) |
           (has_range ? TENLODE_MODEL_HAS_RANGE : 0U) |
           (flat_items(f, quantization, QUANTIZATION_SCALE, 4).count ? TENLODE_MODEL_HAS_SCALE
                                                                     : 0U);
}

static void describe_tensor(tenlode_model *model, flat_table subgraph, uint32_t index,
                            tenlode_model_tensor *tensor)
{
    flat_file *f = &model->flat;
    const flat_table table = model_tensor(model, subgraph, index);
    *tensor = (tenlode_model_tensor){.name = model_text(model, table, TENSOR_NAME), .index = index};
    describe_type(model->format, flat_scalar(f, table, TENSOR_TYPE, 1), tensor);
    describe_shape(f, table, tensor);
    tensor->flags = flags_of(f, table);
    if (tensor->rank == 0 && !flat_scalar(f, table, TENSOR_HAS_RANK, 1))
        tensor->flags |= TENLODE_MODEL_IS_SHAPELESS;
}

/* Describes the tensor that item `item` of a list of tensor numbers names. */
static tenlode_status describe_listed(tenlode_model *model, flat_table subgraph, flat_vector list,
                                      uint32_t item, const char *what, tenlode_model_tensor *tensor,
                                      tenlode_error *err)
{
    flat_file *f = &model->flat;
    *tensor = (tenlode_model_tensor){.name = "", .type_name = "none"};
    if (is_below(f, item, list.count, what))
        tensor->index = (uint32_t)flat_int_item(f, list, item);
    if (tensor->index != TENLODE_MODEL_OMITTED)
        describe_tensor(model, subgraph, tensor->index, tensor);
    return model_status(model, err);
}

tenlode_status tenlode_model_tensor_at(tenlode_model *model, uint32_t subgraph, uint32_t index,
                                       tenlode_model_tensor *tensor, tenlode_error *err)
{
    describe_tensor(model, model_subgraph(model, subgraph), index, tensor);
    return model_status(model, err);
}

void tenlode_model_describe(tenlode_model *model, tenlode_model_info *info)
{
    *info = (tenlode_model_info){
        .name = model->name, .format = model->format, .subgraph_count = model->subgraphs.count};
}

tenlode_status tenlode_model_describe_subgraph(tenlode_model *model, uint32_t subgraph,
                                               tenlode_model_subgraph *info, tenlode_error *err)
{
    flat_file *f = &model->flat;
    const flat_table table = model_subgraph(model, subgraph);
    *info = (tenlode_model_subgraph){.name = model_text(model, table, SUBGRAPH_NAME)};
    info->tensor_count = flat_items(f, table, SUBGRAPH_TENSORS, 4).count;
    info->input_count = flat_items(f, table, SUBGRAPH_INPUTS, 4).count;
    info->output_count = flat_items(f, table, SUBGRAPH_OUTPUTS, 4).count;
    info->op_count = flat_items(f, table, SUBGRAPH_OPERATORS, 4).count;
    return model_status(model, err);
}

tenlode_status tenlode_model_input(tenlode_model *model, uint32_t subgraph, uint32_t input,
                                   tenlode_model_tensor *tensor, tenlode_error *err)
{
    const flat_table table = model_subgraph(model, subgraph);
    const flat_vector inputs = flat_items(&model->flat, table, SUBGRAPH_INPUTS, 4);
    return describe_listed(model, table, inputs, input, "input", tensor, err);
}

tenlode_status tenlode_model_output(tenlode_model *model, uint32_t subgraph, uint32_t output,
                                    tenlode_model_tensor *tensor, tenlode_error *err)
{
    const flat_table table = model_subgraph(model, subgraph);
    const flat_vector outputs = flat_items(&model->flat, table, SUBGRAPH_OUTPUTS, 4);
    return describe_listed(model, table, outputs, output, "output", tensor, err);
}

static flat_table op_table(tenlode_model *model, uint32_t subgraph, uint32_t op)
{
    flat_file *f = &model->flat;
    const flat_vector ops = flat_items(f, model_subgraph(model, subgraph), SUBGRAPH_OPERATORS, 4);
    return numbered_table(f, ops, op, "op");
}

flat_vector model_op_tensors(tenlode_model *model, uint32_t subgraph, uint32_t op, unsigned slot)
{
    return flat_items(&model->flat, op_table(model, subgraph, op), slot, 4);
}

/* Old models have only the narrow field, and new ones put at most 127 there. */
uint32_t model_op_code(tenlode_model *model, uint32_t subgraph, uint32_t op)
{
    flat_file *f = &model->flat;
    const flat_vector codes = flat_items(f, model->root, MODEL_OPERATOR_CODES, 4);
    const uint64_t index = flat_scalar(f, op_table(model, subgraph, op), OPERATOR_CODE, 4);
    if (index >= codes.count)
        return UINT32_MAX;
    const flat_table code = flat_table_item(f, codes, (uint32_t)index);
    return (uint32_t)max_u64(flat_scalar(f, code, CODE_NARROW, 1),
                             flat_scalar(f, code, CODE_WIDE, 4));
}

tenlode_status tenlode_model_op_output_count(tenlode_model *model, uint32_t subgraph, uint32_t op,
                                             uint32_t *count, tenlode_error *err)
{
    *count = model_op_tensors(model, subgraph, op, OPERATOR_OUTPUTS).count;
    return model_status(model, err);
}

tenlode_status tenlode_model_op_output(tenlode_model *model, uint32_t subgraph, uint32_t op,
                                       uint32_t output, tenlode_model_tensor *tensor,
                                       tenlode_error *err)
{
    const flat_table table = model_subgraph(model, subgraph);
    const flat_vector outputs = model_op_tensors(model, subgraph, op, OPERATOR_OUTPUTS);
    return describe_listed(model, table, outputs, output, "output", tensor, err);
}
