#include "conventions/calib/builder.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/options.h"
#include "base/slice.h"
#include "conventions/layout.h"
#include "conventions/loaded.h"

void builder_warn(const builder *b, const char *format, ...)
{
    char message[1024];
    va_list values;

    va_start(values, format);
    (void)vsnprintf(message, sizeof message, format, values);
    va_end(values);
    if (b->options.warn)
        b->options.warn(b->options.context, message);
}

tenlode_status builder_begin(builder *b, const tenlode_calib_build_options *options,
                             tenlode_error *err)
{
    tenlode_calib_options set_options;

    TRY(options_copy(&b->options, sizeof b->options, options, err));
    TRY(options_copy(&set_options, sizeof set_options, b->options.set, err));
    b->is_raw = set_options.flags & TENLODE_CALIB_RAW;
    if (b->options.flags & ~(uint32_t)TENLODE_CALIB_BATCH_AXIS)
        return error_set(err, TENLODE_ERR_ARGUMENT, "unknown flags 0x%" PRIx32, b->options.flags);
    if (b->options.dtype_count && !b->options.dtypes)
        return error_set(err, TENLODE_ERR_ARGUMENT, "dtypes is NULL");
    return TENLODE_OK;
}

tenlode_status builder_count_inputs(builder *b, uint32_t count, tenlode_error *err)
{
    const uint32_t dtype_count = b->options.dtype_count;

    if (dtype_count > 1 && dtype_count != count)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "%" PRIu32 " dtypes are given for records of %" PRIu32 " input%s",
                         dtype_count, count, count == 1 ? "" : "s");
    b->input_count = count;
    b->inputs = calloc(count, sizeof *b->inputs);
    b->tensors = calloc(count, sizeof *b->tensors);
    b->orders = calloc(count, sizeof *b->orders);
    return b->inputs && b->tensors && b->orders ? TENLODE_OK : error_memory(err);
}

tenlode_dtype builder_dtype(const builder *b, uint32_t input)
{
    const uint32_t count = b->options.dtype_count;
    return count ? b->options.dtypes[count == 1 ? 0 : input] : TENLODE_NO_DTYPE;
}

void builder_plan_input(builder *b, uint32_t input, const tenlode_info *info, const char *origin)
{
    b->inputs[input] = (planned_input){*info, origin};
    if (!b->is_raw && !calib_one_accepts(info))
        builder_warn(b, "%s: input %" PRIu32 " is %s, but ONE takes only " CALIB_ONE_TYPES, origin,
                     input, tenlode_dtype_name(info->dtype));
}

bool builder_warn_if_unlike(const builder *b, const char *origin, uint32_t input,
                            const tenlode_info *info, const tenlode_info *first)
{
    char shape[SHAPE_TEXT_SIZE];
    char first_shape[SHAPE_TEXT_SIZE];

    if (info->dtype == first->dtype && info->rank == first->rank &&
        memcmp(info->shape, first->shape, info->rank * sizeof *info->shape) == 0)
        return false;
    builder_warn(b, "%s: input %" PRIu32 " is %s %s, but %s %s in the first record", origin, input,
                 tenlode_dtype_name(info->dtype), shape_text(info->rank, info->shape, shape),
                 tenlode_dtype_name(first->dtype),
                 shape_text(first->rank, first->shape, first_shape));
    return true;
}

/* Compares the first new record with that of a set that is added to. */
static tenlode_status warn_of_addition(const builder *b, const char *name, tenlode_error *err)
{
    uint32_t count = 0;
    tenlode_info first;

    TRY(tenlode_calib_input_count(b->set, 0, &count, err));
    if (count != b->input_count)
        builder_warn(b,
                     "%s: its first record has %" PRIu32 " input%s, but the new ones have %" PRIu32,
                     name, count, count == 1 ? "" : "s", b->input_count);
    for (uint32_t input = 0; count == b->input_count && input < count; input++) {
        TRY(tenlode_calib_describe(b->set, 0, input, &first, err));
        (void)builder_warn_if_unlike(b, b->inputs[input].origin, input, &b->inputs[input].first,
                                     &first);
    }
    return TENLODE_OK;
}

/* Goes by the record that was just written, since some tensors take no filter. */
static tenlode_status warn_of_storage(const builder *b, const char *name, tenlode_error *err)
{
    tenlode_file_info file;
    char cause[CALIB_CAUSE_SIZE] = "";
    tenlode_node node;

    tenlode_describe_file(b->set->file, &file);
    if (file.format != TENLODE_FORMAT_HDF5)
        return TENLODE_OK;
    for (uint32_t input = 0; !*cause && input < b->input_count; input++) {
        TRY(tenlode_calib_find(b->set, b->set->record_count - 1, input, &node, err));
        TRY(calib_judge_storage(node, cause, err));
    }
    if (*cause)
        builder_warn(b, "%s: %s", name, cause);
    return TENLODE_OK;
}

tenlode_status builder_write(builder *b, const char *name, tenlode_mode mode, record_source *source,
                             void *context, tenlode_error *err)
{
    const uint64_t total = b->record_count;

    if ((mode == TENLODE_UPDATE || mode == TENLODE_UPDATE_OR_CREATE) && layout_adds_a_step(name))
        builder_warn(b,
                     "%s: in an ADIOS2 file the new records are a step, and so a set, of their own",
                     name);
    TRY(tenlode_calib_open(name, mode, b->options.set, &b->set, err));
    if (b->set->is_raw != b->is_raw)
        return error_at(err, b->set->values, TENLODE_ERR_TYPE,
                        "the set is %s, but the new records are %s", b->is_raw ? "typed" : "raw",
                        b->is_raw ? "raw" : "typed");
    if (b->set->record_count && !b->set->has_gap)
        TRY(warn_of_addition(b, name, err));
    for (uint64_t record = 0; record < total; record++) {
        b->description.size = 0;
        TRY(source(context, record, err));
        TRY(calib_append(b->set, b->tensors, b->orders, b->input_count,
                         (const char *)b->description.bytes, err));
        if (record == 0)
            TRY(warn_of_storage(b, name, err));
        if (b->options.progress && b->options.progress(b->options.context, record + 1, total))
            return error_set(err, TENLODE_ERR_CANCELLED, "%s: cancelled", name);
    }
    tenlode_calib *set = b->set;
    b->set = NULL;
    return tenlode_calib_close(set, err);
}

void builder_free(builder *b)
{
    tenlode_calib_discard(b->set);
    free(b->inputs);
    free(b->tensors);
    free(b->orders);
    buffer_free(&b->description);
}
