#include "conventions/minmax/inner.h"

#include <stdio.h>

#include "base/checked.h"
#include "conventions/model/model.h"

/* Numbers of builtin operators, the same in both schemas. */
enum { OP_LSTM = 16, OP_SEQUENCE_LSTM = 44 };

/* With so many inputs an LSTM is the "basic" one, whose inner tensors are among its outputs. */
#define BASIC_LSTM_INPUTS 5

static const char *op_name(uint32_t code)
{
    static const struct {
        uint32_t code;
        const char *name;
    } names[] = {{OP_LSTM, "LSTM"},
                 {24, "RNN"},
                 {27, "SVDF"},
                 {35, "UNIDIRECTIONAL_SEQUENCE_RNN"},
                 {OP_SEQUENCE_LSTM, "UNIDIRECTIONAL_SEQUENCE_LSTM"},
                 {46, "BIDIRECTIONAL_SEQUENCE_RNN"},
                 {52, "BIDIRECTIONAL_SEQUENCE_LSTM"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].code == code)
            return names[i].name;
    return "op";
}

typedef struct finder {
    tenlode_model *model;
    map ranged; /* the state that is an input or op output too, and gets its range that way */
    buffer *gaps;
} finder;

typedef struct tally {
    uint32_t count;
    const char *first;
} tally;

/* Counts the float32 tensors without a range in one of an op's lists, if they have these flags. */
static tenlode_status count_unranged(finder *f, const tenlode_minmax_key *op, flat_vector list,
                                     uint64_t flags, tally *found, tenlode_error *err)
{
    for (uint32_t i = 0; i < list.count; i++) {
        const uint32_t place[] = {op->subgraph, (uint32_t)flat_int_item(&f->model->flat, list, i)};
        if (place[1] == TENLODE_MODEL_OMITTED || map_find(&f->ranged, place, sizeof place))
            continue;
        tenlode_model_tensor tensor;
        TRY(tenlode_model_tensor_at(f->model, place[0], place[1], &tensor, err));
        if (tensor.dtype == TENLODE_F32 && (tensor.flags & flags) == flags &&
            !(tensor.flags & TENLODE_MODEL_HAS_RANGE) && !found->count++)
            found->first = tensor.name;
    }
    return TENLODE_OK;
}

/* TFLite's int8 LSTM does not load without five intermediates, which a float one may not list. */
static tenlode_status needs_intermediates(finder *f, const tenlode_minmax_key *op, uint32_t code,
                                          flat_vector inputs, bool *needs, tenlode_error *err)
{
    const bool is_full_lstm =
        code == OP_SEQUENCE_LSTM || (code == OP_LSTM && inputs.count != BASIC_LSTM_INPUTS);
    if (!is_full_lstm || f->model->format != TENLODE_MODEL_TFLITE ||
        !model_op_tensors(f->model, op->subgraph, op->index, OPERATOR_OUTPUTS).count)
        return TENLODE_OK;
    tenlode_model_tensor output;
    TRY(tenlode_model_op_output(f->model, op->subgraph, op->index, 0, &output, err));
    *needs = output.dtype == TENLODE_F32;
    return TENLODE_OK;
}

static void word_cause(tenlode_minmax_gap *gap, const char *name, bool lacks_intermediates)
{
    const bool has_both = gap->state_count && (gap->intermediate_count || lacks_intermediates);
    const char *what = has_both           ? "state and intermediates"
                       : gap->state_count ? "state"
                                          : "intermediates";
    (void)snprintf(gap->cause, sizeof gap->cause,
                   "this %s has no ranges for its %s, which a recorder cannot see; quantized from "
                   "these ranges, the model will not load or will be wrong",
                   name, what);
}

static tenlode_status check_op(finder *f, const tenlode_minmax_key *op, tenlode_error *err)
{
    const uint32_t code = model_op_code(f->model, op->subgraph, op->index);
    const flat_vector inputs = model_op_tensors(f->model, op->subgraph, op->index, OPERATOR_INPUTS);
    const flat_vector listed =
        model_op_tensors(f->model, op->subgraph, op->index, OPERATOR_INTERMEDIATES);
    tally state = {.first = ""};
    tally intermediates = {.first = ""};
    bool lacks_intermediates = false;
    TRY(count_unranged(f, op, inputs, TENLODE_MODEL_IS_STATE, &state, err));
    TRY(count_unranged(f, op, listed, 0, &intermediates, err));
    if (listed.count == 0)
        TRY(needs_intermediates(f, op, code, inputs, &lacks_intermediates, err));
    TRY(model_status(f->model, err));
    if (!state.count && !intermediates.count && !lacks_intermediates)
        return TENLODE_OK;

    tenlode_minmax_gap gap = {.key = *op,
                              .state_count = state.count,
                              .intermediate_count = intermediates.count,
                              .name = state.count ? state.first : intermediates.first};
    word_cause(&gap, op_name(code), lacks_intermediates);
    return buffer_append(f->gaps, &gap, sizeof gap) ? TENLODE_OK : error_memory(err);
}

static tenlode_status check_ops(finder *f, uint32_t model_index, tenlode_error *err)
{
    tenlode_minmax_key op = {.model = model_index, .kind = TENLODE_MINMAX_OP};
    for (; op.subgraph < f->model->subgraphs.count; op.subgraph++) {
        tenlode_model_subgraph subgraph;
        TRY(tenlode_model_describe_subgraph(f->model, op.subgraph, &subgraph, err));
        for (op.index = 0; op.index < subgraph.op_count; op.index++)
            TRY(check_op(f, &op, err));
    }
    return TENLODE_OK;
}

tenlode_status inner_find_gaps(tenlode_model *model, uint32_t model_index,
                               const tenlode_minmax_match *matches, size_t count, buffer *gaps,
                               tenlode_error *err)
{
    finder f = {.model = model, .gaps = gaps};
    bool fits = true;
    for (size_t i = 0; fits && i < count; i++) {
        const uint32_t place[] = {matches[i].key.subgraph, matches[i].tensor};
        if (matches[i].outcome == TENLODE_MINMAX_MATCHED &&
            matches[i].tensor_flags & TENLODE_MODEL_IS_STATE)
            fits = map_insert(&f.ranged, place, sizeof place) != NULL;
    }
    const tenlode_status status = fits ? check_ops(&f, model_index, err) : error_memory(err);
    map_free(&f.ranged);
    return status;
}
