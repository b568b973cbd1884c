/* Records tensors that are saved in a file. */
#include "base/node_error.h"
#include "conventions/layout.h"
#include "conventions/minmax/matcher.h"
#include "tenlode/calib.h"
#include "tenlode/dumps.h"

typedef struct job {
    tenlode_matcher *matcher;
    tenlode_recorder *recorder;
    const char *name;
    buffer bytes;
    uint64_t runs;
    uint64_t entries;
} job;

/* What cannot be recorded is noted, and the rest goes on. */
static tenlode_status leave_out(job *j, tenlode_node tensor, tenlode_error *err)
{
    (void)error_at_node(err, TENLODE_ERR_RANGE, tensor);
    return matcher_leave_out(j->matcher, err);
}

static tenlode_status count_entry(job *j, tenlode_status status, tenlode_node tensor,
                                  tenlode_error *err)
{
    j->entries += status == TENLODE_OK;
    return status == TENLODE_ERR_RANGE ? leave_out(j, tensor, err) : status;
}

static tenlode_status add_tensor(job *j, const tenlode_minmax_key *key, tenlode_node tensor,
                                 tenlode_error *err)
{
    return count_entry(j, tenlode_recorder_add_tensor(j->recorder, key, tensor, err), tensor, err);
}

static tenlode_status end_run(job *j, tenlode_error *err)
{
    j->runs++;
    return tenlode_recorder_end_run(j->recorder, err);
}

static tenlode_tensor outline_of(const tenlode_info *info)
{
    return (tenlode_tensor){info->dtype, info->rank, info->shape, NULL};
}

/* ---- By name ---- */

static tenlode_status record_named(job *j, const char *name, tenlode_node tensor,
                                   tenlode_error *err)
{
    if (!name) {
        error_format(err, TENLODE_ERR_RANGE, "has no name in /name");
        return leave_out(j, tensor, err);
    }
    tenlode_info info;
    TRY(tenlode_describe(tensor, NULL, &info, err));
    const tenlode_tensor outline = outline_of(&info);
    const tenlode_minmax_key *keys = NULL;
    uint32_t count = 0;
    const tenlode_status status =
        tenlode_matcher_find(j->matcher, name, &outline, &keys, &count, err);
    if (status == TENLODE_ERR_NOT_FOUND || status == TENLODE_ERR_ARGUMENT)
        return leave_out(j, tensor, err);
    TRY(error_at_node(err, status, tensor));
    for (uint32_t i = 0; i < count; i++)
        TRY(add_tensor(j, &keys[i], tensor, err));
    return TENLODE_OK;
}

static tenlode_status record_dumped(job *j, tenlode_file *file, uint64_t index, tenlode_error *err)
{
    tenlode_node tensor;
    char *name = NULL;
    TRY(tenlode_dumps_find(file, index, &tensor, err));
    TRY(tenlode_dumps_name(file, index, &name, err));
    const tenlode_status status = record_named(j, name, tensor, err);
    tenlode_free(name);
    return status;
}

static tenlode_status record_dump(job *j, tenlode_file *file, tenlode_error *err)
{
    uint64_t *indices = NULL;
    uint64_t count = 0;
    tenlode_status status = tenlode_dumps_list(file, &indices, &count, err);
    for (uint64_t i = 0; i < count && status == TENLODE_OK; i++)
        status = record_dumped(j, file, indices[i], err);
    tenlode_free(indices);
    return status == TENLODE_OK ? end_run(j, err) : status;
}

static tenlode_status record_plain(job *j, tenlode_node tensor, tenlode_error *err)
{
    char *name = NULL;
    TRY(tenlode_dumps_name_of(tensor, &name, err));
    const tenlode_status status = record_named(j, name, tensor, err);
    tenlode_free(name);
    return status;
}

static tenlode_status record_tree(job *j, tenlode_file *file, tenlode_error *err)
{
    tenlode_walk *walk = NULL;
    const tenlode_entry *entry = NULL;
    tenlode_status status =
        tenlode_walk_open(tenlode_root(file), NULL, TENLODE_WALK_RECURSIVE, &walk, err);
    while (status == TENLODE_OK && (status = tenlode_walk_next(walk, &entry, err)) == TENLODE_OK &&
           entry)
        if (entry->info.kind == TENLODE_KIND_TENSOR)
            status = record_plain(j, entry->node, err);
    tenlode_walk_close(walk);
    return status == TENLODE_OK ? end_run(j, err) : status;
}

/* ---- By position ---- */

static tenlode_status record_input(job *j, tenlode_calib *set, uint64_t record,
                                   const tenlode_minmax_match *slot, tenlode_error *err)
{
    tenlode_node tensor;
    tenlode_info info;
    TRY(tenlode_calib_find(set, record, slot->key.index, &tensor, err));
    TRY(tenlode_describe(tensor, NULL, &info, err));
    if (!tenlode_calib_is_raw(set)) {
        const tenlode_tensor outline = outline_of(&info);
        TRY(error_at_node(err, tenlode_matcher_check(j->matcher, &slot->key, &outline, err),
                          tensor));
        return add_tensor(j, &slot->key, tensor, err);
    }
    TRY(error_at_node(err, matcher_check_bytes(j->matcher, slot, info.count, err), tensor));
    float *values = buffer_reuse(&j->bytes, info.count);
    if (!values)
        return error_memory(err);
    TRY(tenlode_calib_read_bytes(set, record, slot->key.index, values, info.count, err));
    const tenlode_status status =
        tenlode_recorder_add(j->recorder, &slot->key, values, info.count / sizeof(float), err);
    return count_entry(j, status, tensor, err);
}

static tenlode_status record_inputs(job *j, tenlode_calib *set, uint64_t record, tenlode_error *err)
{
    uint32_t count = 0;
    TRY(tenlode_calib_input_count(set, record, &count, err));
    if (count != j->matcher->input_count)
        return error_set(err, TENLODE_ERR_SHAPE,
                         "%s: record %" PRIu64 " has %" PRIu32 " input%s, but the model %" PRIu32,
                         j->name, record, count, count == 1 ? "" : "s", j->matcher->input_count);
    const tenlode_minmax_match *slots = j->matcher->plan->matches;
    for (uint32_t i = 0; i < count; i++)
        if (slots[i].outcome != TENLODE_MINMAX_NOT_FLOAT)
            TRY(record_input(j, set, record, &slots[i], err));
    return end_run(j, err);
}

static tenlode_status record_calibration(job *j, const tenlode_open_options *options,
                                         tenlode_error *err)
{
    tenlode_calib *set = NULL;
    TRY(tenlode_calib_open(j->name, TENLODE_READ, &TENLODE_CALIB_OPTIONS(.open = options), &set,
                           err));
    tenlode_status status = TENLODE_OK;
    for (uint64_t i = 0; i < tenlode_calib_record_count(set) && status == TENLODE_OK; i++)
        status = record_inputs(j, set, i, err);
    tenlode_calib_discard(set);
    return status;
}

/* ---- Any file ---- */

static tenlode_status record_file(job *j, const tenlode_open_options *options, tenlode_error *err)
{
    tenlode_file *file = NULL;
    TRY(layout_open(j->name, TENLODE_READ, options, LAYOUT_DUMP, &file, err));
    const layout_kind layout = layout_of(file);
    tenlode_status status = TENLODE_OK;
    if (layout == LAYOUT_CALIBRATION)
        status = record_calibration(j, options, err);
    else if (layout == LAYOUT_NUMPY || layout == LAYOUT_UNKNOWN)
        status = record_tree(j, file, err);
    else
        status = record_dump(j, file, err);
    tenlode_discard(file);
    if (status == TENLODE_OK && j->entries == 0)
        return error_set(err, TENLODE_ERR_NOT_FOUND, "%s: has none of the model's float32 tensors",
                         j->name);
    return status;
}

tenlode_status tenlode_matcher_record_file(tenlode_matcher *matcher, tenlode_recorder *recorder,
                                           const char *name, const tenlode_open_options *options,
                                           uint64_t *runs, tenlode_error *err)
{
    if (!matcher || !recorder || !name || !runs)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    job j = {.matcher = matcher, .recorder = recorder, .name = name};
    tenlode_error own;
    const tenlode_status status = record_file(&j, options, &own);
    if (status != TENLODE_OK)
        tenlode_recorder_cancel_run(recorder);
    buffer_free(&j.bytes);
    *runs += j.runs;
    return error_deliver(err, status, &own);
}
