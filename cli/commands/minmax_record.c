#include <string.h>

#include "base/map.h"
#include "base/node_error.h"
#include "conventions/layout.h"
#include "files.h"
#include "minmax_common.h"
#include "tenlode/calib.h"
#include "tenlode/dumps.h"

#define NO_SLOT UINT64_MAX

/* A slot is an input or op output of the model: an index into `plan`. */
typedef struct job {
    const arguments *args;
    tenlode_minmax_plan *plan;
    map last_slots;  /* by name */
    buffer earlier;  /* for each slot, the one before it with the same name, or NO_SLOT */
    uint32_t inputs; /* of the main subgraph: the first slots */
    tenlode_recorder *recorder;
    buffer bytes;
    uint64_t runs;
    uint64_t entries;
    bool is_flawed;
} job;

static tenlode_status list_slots(job *j, tenlode_model *model, tenlode_error *err)
{
    TRY(tenlode_minmax_plan_model(NULL, NULL, model, 0, &j->plan, err));
    for (uint64_t i = 0; i < j->plan->match_count; i++) {
        const tenlode_minmax_match *slot = &j->plan->matches[i];
        j->inputs += slot->key.subgraph == 0 && slot->key.kind == TENLODE_MINMAX_INPUT;
        const size_t names = j->last_slots.count;
        map_entry *last = map_insert(&j->last_slots, slot->name, strlen(slot->name));
        const uint64_t earlier =
            last && j->last_slots.count == names ? last->value.number : NO_SLOT;
        if (!last || !buffer_append(&j->earlier, &earlier, sizeof earlier))
            return error_memory(err);
        last->value.number = i;
    }
    return TENLODE_OK;
}

/* What cannot be recorded is reported, and the rest goes on. */
static tenlode_status leave_out(job *j, tenlode_node tensor, tenlode_error *err)
{
    (void)error_at_node(err, TENLODE_ERR_RANGE, tensor);
    report("%s; left out", err->message);
    j->is_flawed = true;
    return TENLODE_OK;
}

static tenlode_status count_entry(job *j, tenlode_status status, tenlode_node tensor,
                                  tenlode_error *err)
{
    j->entries += status == TENLODE_OK;
    return status == TENLODE_ERR_RANGE ? leave_out(j, tensor, err) : status;
}

static tenlode_status end_run(job *j, tenlode_error *err)
{
    j->runs++;
    return tenlode_recorder_end_run(j->recorder, err);
}

/* ONE's generator of test data adds ":0" to the names. */
static const map_entry *find_name(const job *j, const char *name)
{
    const size_t size = strlen(name);
    const map_entry *found = map_find(&j->last_slots, name, size);
    if (found || size < 2 || strcmp(name + size - 2, ":0") != 0)
        return found;
    return map_find(&j->last_slots, name, size - 2);
}

static tenlode_status record_named(job *j, const char *name, tenlode_node tensor,
                                   tenlode_error *err)
{
    const map_entry *found = name ? find_name(j, name) : NULL;
    if (!found) {
        if (name)
            error_format(err, TENLODE_ERR_RANGE, "the model has no input or op output '%s'", name);
        else
            error_format(err, TENLODE_ERR_RANGE, "has no name in /name");
        return leave_out(j, tensor, err);
    }
    const tenlode_minmax_match *slots = j->plan->matches;
    const uint64_t *earlier = (const uint64_t *)j->earlier.bytes;
    const tenlode_minmax_match *last = &slots[found->value.number];
    for (uint64_t i = found->value.number; i != NO_SLOT; i = earlier[i]) {
        if (slots[i].tensor != last->tensor || slots[i].key.subgraph != last->key.subgraph) {
            error_format(err, TENLODE_ERR_RANGE, "the model has several tensors '%s'", name);
            return leave_out(j, tensor, err);
        }
    }
    for (uint64_t i = found->value.number; i != NO_SLOT; i = earlier[i])
        if (slots[i].outcome != TENLODE_MINMAX_NOT_FLOAT)
            TRY(count_entry(j, tenlode_recorder_add_tensor(j->recorder, &slots[i].key, tensor, err),
                            tensor, err));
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

/* A name with slashes becomes groups; models from ONNX also start names with one. */
static tenlode_status record_by_path(job *j, tenlode_file *file, tenlode_error *err)
{
    tenlode_walk *walk = NULL;
    const tenlode_entry *entry = NULL;
    tenlode_status status =
        tenlode_walk_open(tenlode_root(file), NULL, TENLODE_WALK_RECURSIVE, &walk, err);
    while (status == TENLODE_OK && (status = tenlode_walk_next(walk, &entry, err)) == TENLODE_OK &&
           entry)
        if (entry->info.kind == TENLODE_KIND_TENSOR)
            status = record_named(j, entry->path + !find_name(j, entry->path), entry->node, err);
    tenlode_walk_close(walk);
    return status == TENLODE_OK ? end_run(j, err) : status;
}

static tenlode_status record_raw_input(job *j, tenlode_calib *set, uint64_t record,
                                       const tenlode_minmax_key *key, tenlode_error *err)
{
    tenlode_info info;
    TRY(tenlode_calib_describe(set, record, key->index, &info, err));
    if (info.count % sizeof(float))
        return error_set(err, TENLODE_ERR_SHAPE, "%" PRIu64 " bytes are no whole number of float32",
                         info.count);
    float *values = buffer_reuse(&j->bytes, info.count);
    if (!values)
        return error_memory(err);
    TRY(tenlode_calib_read_bytes(set, record, key->index, values, info.count, err));
    return tenlode_recorder_add(j->recorder, key, values, info.count / sizeof(float), err);
}

static tenlode_status record_inputs(job *j, const char *name, tenlode_calib *set, uint64_t record,
                                    tenlode_error *err)
{
    uint32_t count = 0;
    TRY(tenlode_calib_input_count(set, record, &count, err));
    if (count != j->inputs)
        return error_set(err, TENLODE_ERR_SHAPE,
                         "%s: record %" PRIu64 " has %" PRIu32 " input%s, but the model %" PRIu32,
                         name, record, count, plural(count), j->inputs);
    for (const tenlode_minmax_match *slot = j->plan->matches; slot < j->plan->matches + count;
         slot++) {
        if (slot->outcome == TENLODE_MINMAX_NOT_FLOAT)
            continue;
        tenlode_node tensor;
        TRY(tenlode_calib_find(set, record, slot->key.index, &tensor, err));
        const tenlode_status status =
            tenlode_calib_is_raw(set)
                ? record_raw_input(j, set, record, &slot->key, err)
                : tenlode_recorder_add_tensor(j->recorder, &slot->key, tensor, err);
        TRY(count_entry(j, error_at_node(err, status, tensor), tensor, err));
    }
    return end_run(j, err);
}

static tenlode_status record_calibration(job *j, const char *name, tenlode_error *err)
{
    const tenlode_open_options open = input_options(j->args);
    tenlode_calib *set = NULL;
    TRY(tenlode_calib_open(name, TENLODE_READ, &TENLODE_CALIB_OPTIONS(.open = &open), &set, err));
    tenlode_status status = TENLODE_OK;
    for (uint64_t i = 0; i < tenlode_calib_record_count(set) && status == TENLODE_OK; i++)
        status = record_inputs(j, name, set, i, err);
    tenlode_calib_discard(set);
    return status;
}

static tenlode_status record_file(job *j, const char *name, tenlode_error *err)
{
    const tenlode_open_options open = input_options(j->args);
    tenlode_file *file = NULL;
    TRY(hint_for_input(layout_open(name, TENLODE_READ, &open, LAYOUT_DUMP, &file, err), err));
    const layout_kind layout = layout_of(file);
    const uint64_t entries = j->entries;
    tenlode_status status = TENLODE_OK;
    if (layout == LAYOUT_CALIBRATION)
        status = record_calibration(j, name, err);
    else if (layout == LAYOUT_NUMPY || layout == LAYOUT_UNKNOWN)
        status = record_by_path(j, file, err);
    else
        status = record_dump(j, file, err);
    tenlode_discard(file);
    if (status == TENLODE_OK && j->entries == entries)
        return error_set(err, TENLODE_ERR_NOT_FOUND, "%s: has none of the model's float32 tensors",
                         name);
    return status;
}

/* Nothing is committed until every input has been read. */
static int record_all(job *j)
{
    if (open_recorder(j->args, &j->recorder) != EXIT_DONE)
        return EXIT_FAILED;
    tenlode_error err;
    tenlode_status status = TENLODE_OK;
    for (size_t i = 1; i < j->args->operand_count && status == TENLODE_OK; i++) {
        progress_show("recording", i - 1, j->args->operand_count - 1, "files");
        status = record_file(j, j->args->operands[i], &err);
    }
    progress_clear();
    if (close_recorder(j->recorder, status, &err) != EXIT_DONE)
        return EXIT_FAILED;
    printf("%" PRIu64 " run%s recorded\n", j->runs, plural(j->runs));
    return j->is_flawed ? EXIT_FLAWED : EXIT_DONE;
}

static int run(const arguments *args)
{
    job j = {.args = args};
    tenlode_model *model = NULL;
    tenlode_error err;
    const bool is_ready = tenlode_model_open(args->operands[0], &model, &err) == TENLODE_OK &&
                          list_slots(&j, model, &err) == TENLODE_OK;
    const int status = is_ready ? record_all(&j) : fail(&err);
    tenlode_free(j.plan);
    tenlode_model_close(model);
    map_free(&j.last_slots);
    buffer_free(&j.earlier);
    buffer_free(&j.bytes);
    return status;
}

const command command_minmax_record = {
    .name = "minmax record",
    .summary = "make a min-max file from saved activations or a calibration set",
    .operands = "MODEL IN...",
    .details =
        "Runs no model. A tensor dump, or an .npz or other file of tensors, is one run, and "
        "its tensors are matched to the model's inputs and op outputs by name. A calibration "
        "set gives a run for each record, with the inputs alone.\n"
        "A tensor that matches none, or has nothing but NaN, is left out and makes the exit "
        "status 1.",
    .uses = USES_INPUT | USES_OUTPUT | USES_FORCE,
    .options =
        (const option[]){{"output", OPTION_FILE, "OUT", "the min-max file; raw if it ends in .bin",
                          'o', .is_required = true},
                         APPEND_OPTION,
                         {0}},
    .examples = {{"minmax record net.circle calib.h5 activations/*.npz -o minmax.h5",
                  "Inputs from a calibration set, the rest from a framework's own run."}},
    .run = run,
};
