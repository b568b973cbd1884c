/* Pairs records with the tensors of a model. */
#include <stdlib.h>

#include "base/host.h"
#include "conventions/minmax/inner.h"
#include "conventions/minmax/range.h"
#include "conventions/minmax/set.h"
#include "conventions/model/model.h"

typedef struct planner {
    const tenlode_minmax *set;
    tenlode_minmax_rule rule;
    tenlode_model *model;
    bool *is_used; /* for each series */
    buffer matches;
    buffer gaps;
    uint64_t matched;
    size_t name_bytes; /* of the recorded names that the plan is to hold */
} planner;

static tenlode_status add_match(planner *p, tenlode_minmax_match *match,
                                const tenlode_minmax_series *series, tenlode_error *err)
{
    if (series) {
        p->is_used[series - p->set->series] = true;
        match->runs = series->count;
        TRY(tenlode_minmax_range(series, &p->rule, &match->min, &match->max, err));
    }
    /* A model that is stripped of its names gives nothing to compare. */
    if (series && series->name && match->name[0] && !model_name_fits(series->name, match->name)) {
        match->outcome = TENLODE_MINMAX_OTHER_NAME;
        match->recorded_name = series->name;
        p->name_bytes += strlen(series->name) + 1;
    }
    if (match->outcome == TENLODE_MINMAX_MATCHED && !series)
        match->outcome = TENLODE_MINMAX_NO_RECORD;
    if (match->outcome == TENLODE_MINMAX_MATCHED && !(isfinite(match->min) && isfinite(match->max)))
        match->outcome = TENLODE_MINMAX_NOT_FINITE;
    if (match->outcome == TENLODE_MINMAX_MATCHED && match->min > match->max)
        match->outcome = TENLODE_MINMAX_INVERTED;
    p->matched += match->outcome == TENLODE_MINMAX_MATCHED;
    return buffer_append(&p->matches, match, sizeof *match) ? TENLODE_OK : error_memory(err);
}

static tenlode_status match_tensor(planner *p, const tenlode_minmax_key *key,
                                   const tenlode_model_tensor *tensor, tenlode_error *err)
{
    if (tensor->index == TENLODE_MODEL_OMITTED)
        return TENLODE_OK;
    tenlode_minmax_match match = {
        .key = *key,
        .outcome = tensor->dtype == TENLODE_F32 ? TENLODE_MINMAX_MATCHED : TENLODE_MINMAX_NOT_FLOAT,
        .tensor = tensor->index,
        .name = tensor->name,
        .type_name = tensor->type_name,
        .tensor_flags = tensor->flags};
    return add_match(p, &match, tenlode_minmax_find(p->set, key), err);
}

static tenlode_status match_subgraph(planner *p, tenlode_minmax_key key, tenlode_error *err)
{
    tenlode_model_subgraph subgraph;
    tenlode_model_tensor tensor;
    TRY(tenlode_model_describe_subgraph(p->model, key.subgraph, &subgraph, err));
    key.kind = TENLODE_MINMAX_INPUT;
    for (key.index = 0; key.index < subgraph.input_count; key.index++) {
        TRY(tenlode_model_input(p->model, key.subgraph, key.index, &tensor, err));
        TRY(match_tensor(p, &key, &tensor, err));
    }
    key.kind = TENLODE_MINMAX_OP;
    for (key.index = 0; key.index < subgraph.op_count; key.index++) {
        uint32_t outputs = 0;
        TRY(tenlode_model_op_output_count(p->model, key.subgraph, key.index, &outputs, err));
        for (key.output = 0; key.output < outputs; key.output++) {
            TRY(tenlode_model_op_output(p->model, key.subgraph, key.index, key.output, &tensor,
                                        err));
            TRY(match_tensor(p, &key, &tensor, err));
        }
    }
    return TENLODE_OK;
}

static tenlode_status match_all(planner *p, uint32_t model_index, tenlode_error *err)
{
    tenlode_model_info info;
    tenlode_model_describe(p->model, &info);
    for (uint32_t subgraph = 0; subgraph < info.subgraph_count; subgraph++)
        TRY(match_subgraph(p, (tenlode_minmax_key){.model = model_index, .subgraph = subgraph},
                           err));
    for (uint32_t i = 0; i < p->set->series_count; i++) {
        const tenlode_minmax_series *series = &p->set->series[i];
        tenlode_minmax_match surplus = {
            .key = series->key, .outcome = TENLODE_MINMAX_SURPLUS, .name = "", .type_name = ""};
        if (!p->is_used[i])
            TRY(add_match(p, &surplus, series, err));
    }
    return TENLODE_OK;
}

static tenlode_minmax_plan *pack(const planner *p)
{
    tenlode_minmax_plan *plan = malloc(sizeof *plan + p->matches.size + p->gaps.size +
                                       (size_t)p->matched * sizeof *plan->ranges + p->name_bytes);
    if (!plan)
        return NULL;
    const tenlode_minmax_match *found = (const tenlode_minmax_match *)p->matches.bytes;
    const size_t count = p->matches.size / sizeof *found;
    const size_t gap_count = p->gaps.size / sizeof *plan->gaps;
    tenlode_minmax_match *matches = (tenlode_minmax_match *)(plan + 1);
    tenlode_minmax_gap *gaps = (tenlode_minmax_gap *)(matches + count);
    tenlode_model_range *ranges = (tenlode_model_range *)(gaps + gap_count);
    char *names = (char *)(ranges + p->matched);
    *plan = (tenlode_minmax_plan){count, matches, p->matched, ranges, gap_count, gaps};
    if (gap_count)
        memcpy(gaps, p->gaps.bytes, p->gaps.size);
    for (size_t i = 0; i < count; i++) {
        matches[i] = found[i];
        if (found[i].outcome == TENLODE_MINMAX_MATCHED)
            *ranges++ = (tenlode_model_range){found[i].key.subgraph, found[i].tensor, found[i].min,
                                              found[i].max};
        if (found[i].recorded_name) {
            matches[i].recorded_name = names;
            names = stpcpy(names, found[i].recorded_name) + 1;
        }
    }
    return plan;
}

tenlode_status tenlode_minmax_plan_model(const tenlode_minmax *set, const tenlode_minmax_rule *rule,
                                         tenlode_model *model, uint32_t model_index,
                                         tenlode_minmax_plan **out, tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    static const tenlode_minmax no_records;
    *out = NULL;
    set = set ? set : &no_records;
    planner p = {.set = set, .model = model};
    TRY(rule_settle(rule, &p.rule, err));
    p.is_used = calloc(set->series_count + (size_t)1, sizeof *p.is_used);
    if (!p.is_used)
        return error_memory(err);
    tenlode_status status = match_all(&p, model_index, err);
    if (status == TENLODE_OK && set != &no_records)
        status = inner_find_gaps(model, model_index, (const tenlode_minmax_match *)p.matches.bytes,
                                 p.matches.size / sizeof(tenlode_minmax_match), &p.gaps, err);
    if (status == TENLODE_OK && !(*out = pack(&p)))
        status = error_memory(err);
    free(p.is_used);
    buffer_free(&p.matches);
    buffer_free(&p.gaps);
    return status;
}
