/* Finds what would stop or spoil a calibration run. A fault that repeats is told once. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/dtype.h"
#include "base/error.h"
#include "base/host.h"
#include "base/map.h"
#include "base/parallel.h"
#include "base/slice.h"
#include "conventions/calib/set.h"
#include "tenlode/blocks.h"

/* In place of a record's or an input's number. */
#define WHOLE UINT64_MAX

typedef struct checker {
    tenlode_calib *set;
    tenlode_model *model;
    uint32_t model_inputs;
    uint64_t record; /* where the check is */
    uint64_t input;
    bool is_of_storage; /* such a refusal counts apart from that of a type */
    numbered_links records;
    numbered_links inputs;
    bool has_first;
    uint64_t first_record;
    uint64_t first_input_count;
    map first_inputs; /* from an input's number to the first tenlode_info seen there */
    map known;        /* from a fault and an input's number to its index in `problems`, plus 1 */
    buffer problems;
    arena memory;
} checker;

static const char *path_here(checker *c)
{
    char path[sizeof CALIB_VALUES + sizeof(input_path)] = CALIB_VALUES;
    char *end = path + strlen(path);
    const uint64_t numbers[] = {c->record, c->input};

    for (size_t i = 0; i < COUNT_OF(numbers) && numbers[i] != WHOLE; i++) {
        *end = '/';
        end = number_name(numbers[i], end + 1);
    }
    return arena_text(&c->memory, path, strlen(path));
}

PRINTF_LIKE(4)
static tenlode_status note(checker *c, tenlode_calib_fault fault, tenlode_error *err,
                           const char *format, ...)
{
    const uint64_t key[] = {fault, c->record == WHOLE, c->input, c->is_of_storage};
    map_entry *known = map_insert(&c->known, key, sizeof key);
    char cause[sizeof err->message];
    va_list values;

    if (!known)
        return error_memory(err);
    if (known->value.number) {
        ((tenlode_calib_problem *)c->problems.bytes)[known->value.number - 1].count++;
        return TENLODE_OK;
    }
    va_start(values, format);
    (void)vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    const tenlode_calib_problem problem = {fault, 1, path_here(c),
                                           .cause = arena_text(&c->memory, cause, strlen(cause))};
    if (!problem.path || !problem.cause || !buffer_append(&c->problems, &problem, sizeof problem))
        return error_memory(err);
    known->value.number = c->problems.size / sizeof problem;
    return TENLODE_OK;
}

/* What the file is to blame for becomes a problem. Anything else ends the check. */
static tenlode_status note_failure(checker *c, tenlode_status status, tenlode_error *err)
{
    if (status == TENLODE_OK || status == TENLODE_ERR_MEMORY || status == TENLODE_ERR_IO)
        return status;
    return note(c, TENLODE_CALIB_UNREADABLE, err, "%s", err->message + err->cause);
}

static const char *plural_of(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static tenlode_status check_numbering(checker *c, const numbered_links *links, const char *noun,
                                      tenlode_error *err)
{
    if (links->count + links->stray_count == 0)
        return note(c, TENLODE_CALIB_EMPTY, err, "has no %ss", noun);
    if (links->stray_count)
        TRY(note(c, TENLODE_CALIB_STRAY, err, "'%s' is not the number of any %s, but ONE counts it",
                 (const char *)links->first_stray.bytes, noun));
    for (uint64_t i = 0, next = 0; i < links->count; next = numbered_at(links, i++) + 1) {
        const uint64_t number = numbered_at(links, i);
        if (number == next + 1)
            TRY(note(c, TENLODE_CALIB_GAP, err, "gap: %s %" PRIu64 " is missing", noun, next));
        else if (number != next)
            TRY(note(c, TENLODE_CALIB_GAP, err, "gap: %ss %" PRIu64 " to %" PRIu64 " are missing",
                     noun, next, number - 1));
    }
    return TENLODE_OK;
}

static bool has_shape(const tenlode_info *info, uint32_t rank, const uint64_t *shape)
{
    return info->rank == rank && memcmp(info->shape, shape, rank * sizeof *shape) == 0;
}

static tenlode_status compare_with_first(checker *c, const tenlode_info *info, tenlode_error *err)
{
    map_entry *entry = map_insert(&c->first_inputs, &c->input, sizeof c->input);
    char shape[SHAPE_TEXT_SIZE];
    char first_shape[SHAPE_TEXT_SIZE];

    if (entry && !entry->value.pointer)
        entry->value.pointer = arena_copy(&c->memory, info, sizeof *info);
    if (!entry || !entry->value.pointer)
        return error_memory(err);
    const tenlode_info *first = entry->value.pointer;
    if (info->dtype == first->dtype && has_shape(info, first->rank, first->shape))
        return TENLODE_OK;
    return note(c, TENLODE_CALIB_DISAGREES, err,
                "is %s of shape %s, but the first record has %s of shape %s",
                tenlode_dtype_name(info->dtype), shape_text(info->rank, info->shape, shape),
                tenlode_dtype_name(first->dtype),
                shape_text(first->rank, first->shape, first_shape));
}

static tenlode_status check_type(checker *c, const tenlode_info *info, tenlode_error *err)
{
    const char *name = tenlode_dtype_name(info->dtype);

    if (c->set->is_raw && info->dtype != TENLODE_U8)
        return note(c, TENLODE_CALIB_REFUSED, err,
                    "is %s, but the set is marked rawData, so ONE takes it for uint8", name);
    if (!c->set->is_raw && !calib_one_accepts(info))
        return note(c, TENLODE_CALIB_REFUSED, err, "is %s%s, but ONE takes only " CALIB_ONE_TYPES,
                    info->flavor == TENLODE_FLAVOR_PLAIN ? "" : "a special kind of ", name);
    return TENLODE_OK;
}

static tenlode_status check_storage(checker *c, tenlode_node node, tenlode_error *err)
{
    char cause[CALIB_CAUSE_SIZE];

    TRY(calib_judge_storage(node, cause, err));
    c->is_of_storage = true;
    const tenlode_status status =
        *cause ? note(c, TENLODE_CALIB_REFUSED, err, "%s", cause) : TENLODE_OK;
    c->is_of_storage = false;
    return status;
}

/* In a raw set, *content becomes the dtype that the model takes the bytes for. */
static tenlode_status compare_with_model(checker *c, const tenlode_info *info,
                                         tenlode_dtype *content, tenlode_error *err)
{
    tenlode_model_tensor wanted;
    char shape[SHAPE_TEXT_SIZE];
    char wanted_shape[SHAPE_TEXT_SIZE];
    uint64_t size = 0;

    TRY(tenlode_model_input(c->model, 0, (uint32_t)c->input, &wanted, err));
    if (!c->set->is_raw) {
        if (info->dtype == wanted.dtype && has_shape(info, wanted.rank, wanted.shape))
            return TENLODE_OK;
        return note(c, TENLODE_CALIB_MISMATCH, err,
                    "is %s of shape %s, but the model's input '%s' is %s of shape %s",
                    tenlode_dtype_name(info->dtype), shape_text(info->rank, info->shape, shape),
                    wanted.name, wanted.type_name,
                    shape_text(wanted.rank, wanted.shape, wanted_shape));
    }
    if (!calib_model_input_size(&wanted, &size))
        return note(c, TENLODE_CALIB_MISMATCH, err,
                    "the size of the model's %s input '%s' cannot be worked out", wanted.type_name,
                    wanted.name);
    if (size != info->count)
        return note(c, TENLODE_CALIB_MISMATCH, err,
                    "has %" PRIu64 " bytes, but the model's input '%s' has %" PRIu64
                    ": %s of shape %s",
                    info->count, wanted.name, size, wanted.type_name,
                    shape_text(wanted.rank, wanted.shape, wanted_shape));
    if (info->dtype == TENLODE_U8 && info->rank == 1 && wanted.dtype == TENLODE_F32)
        *content = TENLODE_F32;
    return TENLODE_OK;
}

VECTORISED static bool are_finite(const float *values, size_t count)
{
    int odd = 0;

    for (size_t i = 0; i < count; i++)
        odd |= !isfinite(values[i]);
    return !odd;
}

/* The first index of each kind of value that is not finite, or WHOLE. */
typedef struct oddities {
    uint64_t nan;
    uint64_t infinity;
} oddities;

static void find_oddities(const void *block, bool is_narrow, uint64_t first, size_t count,
                          oddities *found)
{
    if (is_narrow && are_finite(block, count))
        return;
    for (size_t i = 0; i < count; i++) {
        const double value = is_narrow ? ((const float *)block)[i] : ((const double *)block)[i];
        if (isnan(value))
            found->nan = min_u64(found->nan, first + i);
        else if (isinf(value))
            found->infinity = min_u64(found->infinity, first + i);
    }
}

/* Reads the elements as `dtype`, and takes the bytes for `content`. */
static tenlode_status scan(checker *c, tenlode_node node, const tenlode_info *info,
                           tenlode_dtype dtype, tenlode_dtype content, tenlode_error *err)
{
    const size_t size = tenlode_dtype_size(dtype);
    const bool is_narrow = dtype_part(content) == TENLODE_F32;
    const uint64_t parts = dtype_is_complex(content) ? 2 : 1;
    oddities found = {WHOLE, WHOLE};
    tenlode_blocks *reader;
    const tenlode_block *block;
    tenlode_status status;

    TRY(tenlode_blocks_open(
        node, NULL,
        &TENLODE_BLOCKS_OPTIONS(.dtype = dtype, .cast = TENLODE_CAST_SATURATE, .info = info),
        &reader, err));
    for (uint64_t first = 0;
         (status = tenlode_blocks_next(reader, &block, err)) == TENLODE_OK && block->count;) {
        const size_t numbers =
            (size_t)block->count * size / (is_narrow ? sizeof(float) : sizeof(double));
        find_oddities(block->elements, is_narrow, first, numbers, &found);
        first += numbers;
    }
    tenlode_blocks_close(reader);
    TRY(status);
    if (found.nan != WHOLE)
        TRY(note(c, TENLODE_CALIB_NAN, err, "element %" PRIu64 " is NaN", found.nan / parts));
    if (found.infinity != WHOLE)
        TRY(note(c, TENLODE_CALIB_INFINITY, err, "element %" PRIu64 " is infinite",
                 found.infinity / parts));
    return TENLODE_OK;
}

static tenlode_status check_values(checker *c, tenlode_node node, const tenlode_info *info,
                                   tenlode_dtype content, tenlode_error *err)
{
    if (info->count > TENLODE_MAX_CALIB_INPUT / max_u64(tenlode_dtype_size(info->dtype), 1))
        return error_set(err, TENLODE_ERR_LIMIT, "has more than %" PRIu64 " bytes",
                         TENLODE_MAX_CALIB_INPUT);
    if (!dtype_is_float(dtype_part(content)))
        return tenlode_verify(node, NULL, err);
    if (content != info->dtype)
        return scan(c, node, info, info->dtype, content, err);
    const tenlode_dtype dtype = content == TENLODE_LONG_DOUBLE     ? TENLODE_F64
                                : tenlode_dtype_size(content) == 2 ? TENLODE_F32
                                                                   : content;
    return scan(c, node, info, dtype, dtype, err);
}

static tenlode_status check_input(checker *c, tenlode_error *err)
{
    tenlode_node node;
    tenlode_info info;

    TRY(tenlode_find(c->set->values, path_of_input(c->record, c->input).text, &node, err));
    TRY(tenlode_describe(node, NULL, &info, err));
    if (info.kind != TENLODE_KIND_TENSOR || info.is_null)
        return note(c, TENLODE_CALIB_STRAY, err, "is not a tensor with a shape");
    tenlode_dtype content = info.dtype;
    TRY(compare_with_first(c, &info, err));
    TRY(check_type(c, &info, err));
    TRY(check_storage(c, node, err));
    if (c->input < c->model_inputs)
        TRY(compare_with_model(c, &info, &content, err));
    return check_values(c, node, &info, content, err);
}

static tenlode_status check_record(checker *c, tenlode_error *err)
{
    char name[NUMBER_NAME_SIZE];
    tenlode_info info;

    (void)number_name(c->record, name);
    TRY(tenlode_describe(c->set->values, name, &info, err));
    if (info.kind != TENLODE_KIND_GROUP)
        return note(c, TENLODE_CALIB_STRAY, err, "is not a group, as a record must be");
    TRY(numbered_list(c->set->values, name, &c->inputs, err));
    TRY(check_numbering(c, &c->inputs, "input", err));

    const uint64_t count = c->inputs.count;
    if (!c->has_first) {
        c->has_first = true;
        c->first_record = c->record;
        c->first_input_count = count;
    }
    if (count != c->first_input_count)
        TRY(note(c, TENLODE_CALIB_DISAGREES, err,
                 "has %" PRIu64 " input%s, but record %" PRIu64 " has %" PRIu64, count,
                 plural_of(count), c->first_record, c->first_input_count));
    if (c->model && count != c->model_inputs)
        TRY(note(c, TENLODE_CALIB_MISMATCH, err,
                 "has %" PRIu64 " input%s, but the model has %" PRIu32, count, plural_of(count),
                 c->model_inputs));
    for (uint64_t i = 0; i < count; i++) {
        c->input = numbered_at(&c->inputs, i);
        TRY(note_failure(c, check_input(c, err), err));
    }
    return TENLODE_OK;
}

static tenlode_status check_set(checker *c, tenlode_error *err)
{
    if (c->model) {
        tenlode_model_subgraph graph;
        TRY(tenlode_model_describe_subgraph(c->model, 0, &graph, err));
        c->model_inputs = graph.input_count;
    }
    TRY(numbered_list(c->set->values, NULL, &c->records, err));
    TRY(check_numbering(c, &c->records, "record", err));
    for (uint64_t i = 0; i < c->records.count; i++) {
        c->record = numbered_at(&c->records, i);
        c->input = WHOLE;
        TRY(note_failure(c, check_record(c, err), err));
    }
    return TENLODE_OK;
}

tenlode_status tenlode_calib_check(tenlode_calib *set, tenlode_model *model,
                                   tenlode_calib_reporter *report, void *context,
                                   tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    checker c = {.set = set, .model = model, .record = WHOLE, .input = WHOLE};
    tenlode_error why;

    if (!set || !report)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    const tenlode_status status = check_set(&c, &why);
    const tenlode_calib_problem *problems = (const tenlode_calib_problem *)c.problems.bytes;
    for (size_t i = 0; status == TENLODE_OK && i < c.problems.size / sizeof *problems; i++)
        report(context, &problems[i]);
    if (status != TENLODE_OK && err)
        *err = why;
    numbered_free(&c.records);
    numbered_free(&c.inputs);
    map_free(&c.first_inputs);
    map_free(&c.known);
    buffer_free(&c.problems);
    arena_free(&c.memory);
    return status;
}
