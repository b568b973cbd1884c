/* Finds the keys of a model's tensors by name, and checks values against them. */
#include "conventions/minmax/matcher.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/dtype.h"
#include "conventions/minmax/key.h"
#include "conventions/model/model.h"
#include "tenlode/text.h"

typedef struct omission {
    const char *message;
    uint64_t count;
} omission;

static tenlode_status list_subgraph(tenlode_matcher *m, uint32_t index, tenlode_error *err)
{
    tenlode_model_subgraph subgraph;
    tenlode_model_tensor tensor;
    TRY(tenlode_model_describe_subgraph(m->model, index, &subgraph, err));
    for (uint32_t i = 0; i < subgraph.tensor_count; i++) {
        TRY(tenlode_model_tensor_at(m->model, index, i, &tensor, err));
        if (!map_insert(&m->names, tensor.name, strlen(tensor.name)))
            return error_memory(err);
    }
    return TENLODE_OK;
}

static tenlode_status list_names(tenlode_matcher *m, uint32_t model_index, tenlode_error *err)
{
    tenlode_model_info info;
    tenlode_model_describe(m->model, &info);
    for (uint32_t i = 0; i < info.subgraph_count; i++)
        TRY(list_subgraph(m, i, err));

    TRY(tenlode_minmax_plan_model(NULL, NULL, m->model, model_index, &m->plan, err));
    m->earlier = calloc((size_t)m->plan->match_count + 1, sizeof *m->earlier);
    if (!m->earlier)
        return error_memory(err);
    for (uint64_t i = 0; i < m->plan->match_count; i++) {
        const tenlode_minmax_match *slot = &m->plan->matches[i];
        m->input_count += slot->key.subgraph == 0 && slot->key.kind == TENLODE_MINMAX_INPUT;
        map_entry *last = map_insert(&m->names, slot->name, strlen(slot->name));
        if (!last)
            return error_memory(err);
        m->earlier[i] = last->value.number;
        last->value.number = i + 1;
    }
    return TENLODE_OK;
}

tenlode_status tenlode_matcher_open(tenlode_model *model, uint32_t model_index, uint32_t flags,
                                    tenlode_matcher **out, tenlode_error *err)
{
    if (out)
        *out = NULL;
    if (!model || !out || flags & ~(uint32_t)TENLODE_MATCHER_ANY_SHAPE)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "a matcher needs a model, known flags and a place to go");
    tenlode_matcher *m = calloc(1, sizeof *m);
    if (!m)
        return error_memory(err);
    m->model = model;
    m->flags = flags;
    const tenlode_status status = list_names(m, model_index, err);
    if (status == TENLODE_OK)
        *out = m;
    else
        tenlode_matcher_close(m);
    return status;
}

void tenlode_matcher_close(tenlode_matcher *m)
{
    if (!m)
        return;
    tenlode_free(m->plan);
    free(m->earlier);
    map_free(&m->names);
    map_free(&m->causes);
    buffer_free(&m->keys);
    buffer_free(&m->omissions);
    arena_free(&m->messages);
    free(m);
}

/* ---- Checking ---- */

static bool is_open(const tenlode_model_tensor *tensor, uint32_t axis)
{
    return tensor->unknown_axes >> axis & 1;
}

static bool takes_any_shape(const tenlode_matcher *m, const tenlode_model_tensor *tensor)
{
    return m->flags & TENLODE_MATCHER_ANY_SHAPE || tensor->flags & TENLODE_MODEL_IS_SHAPELESS;
}

static bool has_shape(const tenlode_model_tensor *tensor, const tenlode_tensor *values)
{
    bool fits = values->rank == tensor->rank;
    for (uint32_t axis = 0; fits && axis < tensor->rank; axis++)
        fits = is_open(tensor, axis) || values->shape[axis] == tensor->shape[axis];
    return fits;
}

/* Sets the error "GIVEN, but the model's 'x' is float32 (?, 8)". */
static tenlode_status refuse(tenlode_status status, const char *given, const char *unit,
                             const tenlode_model_tensor *tensor, tenlode_error *err)
{
    char shape[TENLODE_SHAPE_TEXT_SIZE] = "";
    char *end = shape;
    for (uint32_t axis = 0; axis < tensor->rank; axis++) {
        const char *comma = axis ? ", " : "";
        end = is_open(tensor, axis) ? stpcpy(stpcpy(end, comma), "?")
                                    : name_print(end, comma, (uint32_t)tensor->shape[axis]);
    }
    return error_set(err, status, "%s %s, but the model's '%.400s' is %s (%s)", given, unit,
                     tensor->name, tensor->type_name, shape);
}

static tenlode_status check_values(tenlode_matcher *m, const tenlode_minmax_match *slot,
                                   const tenlode_tensor *values, tenlode_error *err)
{
    if (values->rank > TENLODE_MAX_RANK)
        return error_set(err, TENLODE_ERR_LIMIT, "has more than %d axes", TENLODE_MAX_RANK);
    tenlode_model_tensor tensor;
    TRY(tenlode_model_tensor_at(m->model, slot->key.subgraph, slot->tensor, &tensor, err));
    const bool has_type = tensor.dtype == TENLODE_F32 && dtype_is_float(values->dtype);
    if (has_type && (takes_any_shape(m, &tensor) || has_shape(&tensor, values)))
        return TENLODE_OK;
    char shape[TENLODE_SHAPE_TEXT_SIZE];
    return refuse(has_type ? TENLODE_ERR_SHAPE : TENLODE_ERR_TYPE,
                  tenlode_dtype_name(values->dtype),
                  tenlode_shape_text(values->rank, values->shape, shape), &tensor, err);
}

tenlode_status matcher_check_bytes(tenlode_matcher *m, const tenlode_minmax_match *slot,
                                   uint64_t size, tenlode_error *err)
{
    tenlode_model_tensor tensor;
    TRY(tenlode_model_tensor_at(m->model, slot->key.subgraph, slot->tensor, &tensor, err));
    const bool is_any = takes_any_shape(m, &tensor);
    uint64_t fixed = sizeof(float);
    bool is_countable = true;
    for (uint32_t axis = 0; !is_any && axis < tensor.rank; axis++)
        is_countable &= is_open(&tensor, axis) || checked_mul(fixed, tensor.shape[axis], &fixed);
    const bool may_repeat = fixed && (is_any || tensor.unknown_axes);
    if (is_countable && (may_repeat ? size % fixed == 0 : size == fixed))
        return TENLODE_OK;
    char count[TENLODE_NUMBER_TEXT_SIZE];
    tenlode_number_text(TENLODE_U64, &size, count);
    return refuse(TENLODE_ERR_SHAPE, count, "bytes", &tensor, err);
}

tenlode_status tenlode_matcher_check(tenlode_matcher *m, const tenlode_minmax_key *key,
                                     const tenlode_tensor *values, tenlode_error *err)
{
    TRY(key_check(key, err));
    const tenlode_minmax_match *slot =
        bsearch(key, m->plan->matches, (size_t)m->plan->match_count, sizeof *slot, key_compare);
    if (slot)
        return check_values(m, slot, values, err);
    char text[TENLODE_MINMAX_KEY_TEXT_SIZE];
    return error_set(err, TENLODE_ERR_NOT_FOUND, "the model has no %s",
                     tenlode_minmax_key_text(key, text));
}

/* ---- Names ---- */

tenlode_status tenlode_matcher_find(tenlode_matcher *m, const char *name,
                                    const tenlode_tensor *values, const tenlode_minmax_key **keys,
                                    uint32_t *count, tenlode_error *err)
{
    *keys = NULL;
    *count = 0;
    const map_entry *found = NULL;
    TRY(model_name_find(&m->names, name, &found, err));
    if (!found)
        return error_set(err, TENLODE_ERR_NOT_FOUND, "the model has no input or op output '%s'",
                         name);

    const tenlode_minmax_match *last = NULL;
    m->keys.size = 0;
    for (uint64_t next = found->value.number; next; next = m->earlier[next - 1]) {
        const tenlode_minmax_match *slot = &m->plan->matches[next - 1];
        if (last && (slot->tensor != last->tensor || slot->key.subgraph != last->key.subgraph))
            return error_set(err, TENLODE_ERR_ARGUMENT, "the model has several tensors '%s'", name);
        if (!buffer_append(&m->keys, &slot->key, sizeof slot->key))
            return error_memory(err);
        last = slot;
    }
    if (!last || last->outcome == TENLODE_MINMAX_NOT_FLOAT)
        return TENLODE_OK;
    TRY(check_values(m, last, values, err));
    *keys = (const tenlode_minmax_key *)m->keys.bytes;
    *count = (uint32_t)(m->keys.size / sizeof **keys);
    return TENLODE_OK;
}

tenlode_status tenlode_matcher_name_all(tenlode_matcher *m, tenlode_recorder *recorder,
                                        tenlode_error *err)
{
    for (uint64_t i = 0; i < m->plan->match_count; i++) {
        const tenlode_minmax_match *slot = &m->plan->matches[i];
        if (slot->outcome != TENLODE_MINMAX_NOT_FLOAT)
            TRY(tenlode_recorder_set_name(recorder, &slot->key, slot->name, err));
    }
    return TENLODE_OK;
}

/* ---- Omissions ---- */

tenlode_status matcher_leave_out(tenlode_matcher *m, tenlode_error *why)
{
    const char *cause = why->message + why->cause;
    map_entry *known = map_insert(&m->causes, cause, strlen(cause));
    if (!known)
        return error_memory(why);
    if (!known->value.number) {
        const omission first = {arena_text(&m->messages, why->message, strlen(why->message)), 0};
        if (!first.message || !buffer_append(&m->omissions, &first, sizeof first))
            return error_memory(why);
        known->value.number = m->omissions.size / sizeof first;
    }
    ((omission *)m->omissions.bytes)[known->value.number - 1].count++;
    return TENLODE_OK;
}

const char *tenlode_matcher_omission(const tenlode_matcher *m, uint64_t index, uint64_t *count)
{
    if (index >= m->omissions.size / sizeof(omission))
        return NULL;
    const omission *found = (const omission *)m->omissions.bytes + index;
    *count = found->count;
    return found->message;
}
