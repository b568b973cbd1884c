/* Makes a set from files. All of them are checked before the output is opened. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io.h"
#include "base/options.h"
#include "base/slice.h"
#include "conventions/calib/list.h"
#include "conventions/calib/set.h"
#include "conventions/loaded.h"

/* One position in the records. */
typedef struct slot {
    loaded content;
    tenlode_info first; /* as the first record will store it */
    bool has_warned;
} slot;

typedef struct builder {
    tenlode_calib_build_options options;
    bool is_raw;
    const char *source;
    file_list list;
    slot *slots;
    tenlode_tensor *tensors;
    tenlode_byte_order *orders;
    buffer text;
    tenlode_calib *set;
} builder;

PRINTF_LIKE(2) static void warn(const builder *b, const char *format, ...)
{
    char message[1024];
    va_list values;

    va_start(values, format);
    (void)vsnprintf(message, sizeof message, format, values);
    va_end(values);
    if (b->options.warn)
        b->options.warn(b->options.context, message);
}

static tenlode_dtype wanted_dtype(const builder *b, uint32_t input)
{
    const uint32_t count = b->options.dtype_count;
    return count ? b->options.dtypes[count == 1 ? 0 : input] : TENLODE_NO_DTYPE;
}

static tenlode_status open_raw(const char *name, int *fd, uint64_t *size, tenlode_error *err)
{
    tenlode_status status = io_open(name, O_RDONLY, fd, size, err);

    if (status == TENLODE_OK && *size == 0) {
        close(*fd);
        status = error_set(err, TENLODE_ERR_FORMAT, "is empty");
    }
    return error_place(err, status, name, NULL);
}

static tenlode_status take_raw(const char *name, bool with_values, loaded *l, tenlode_error *err)
{
    int fd = -1;
    tenlode_status status = TENLODE_OK;

    l->info = (tenlode_info){.dtype = TENLODE_U8, .rank = 1};
    TRY(open_raw(name, &fd, &l->info.shape[0], err));
    if (with_values) {
        void *bytes = buffer_reuse(&l->numbers, l->info.shape[0]);
        l->tensor = (tenlode_tensor){TENLODE_U8, 1, l->info.shape, bytes};
        if (bytes)
            status = io_read(fd, 0, bytes, l->numbers.size, err);
        else
            status = error_memory(err);
    }
    close(fd);
    return error_place(err, status, name, NULL);
}

static tenlode_status take_npy(const char *name, bool with_values, tenlode_dtype dtype, loaded *l,
                               tenlode_error *err)
{
    tenlode_file *file = NULL;
    tenlode_status status = tenlode_open(
        name, TENLODE_READ, &TENLODE_OPEN_OPTIONS(.format = TENLODE_FORMAT_NPY), &file, err);

    if (status == TENLODE_OK)
        status = with_values ? loaded_read(l, tenlode_root(file), "data", dtype, err)
                             : tenlode_describe(tenlode_root(file), "data", &l->info, err);
    tenlode_discard(file);
    if (status == TENLODE_ERR_FORMAT) {
        error_format(err, status, "not a .npy file; for raw files the format is rawdata");
        error_prefix_place(err, name, NULL);
    }
    return status;
}

/* People often write a list's names from its own folder. ONE does not read them so. */
static void hint_at_folder(builder *b, const char *name, tenlode_error *err)
{
    const char *slash = strrchr(b->source, '/');

    b->text.size = 0;
    if (!err || !slash ||
        !buffer_printf(&b->text, "%.*s/%s", (int)(slash - b->source), b->source, name) ||
        access((const char *)b->text.bytes, F_OK) != 0)
        return;
    const size_t used = strlen(err->message);
    (void)snprintf(err->message + used, sizeof err->message - used,
                   " (names start from the working directory, not from the list's)");
}

/* Leaves the file's description, and `with_values` its tensor too, in the input's slot. */
static tenlode_status take(builder *b, const listed_file *file, uint32_t input, bool with_values,
                           tenlode_error *err)
{
    loaded *content = &b->slots[input].content;
    const tenlode_status status =
        b->is_raw ? take_raw(file->name, with_values, content, err)
                  : take_npy(file->name, with_values, wanted_dtype(b, input), content, err);

    if (status == TENLODE_OK || file->line == 0)
        return status;
    if (status == TENLODE_ERR_NOT_FOUND)
        hint_at_folder(b, file->name, err);
    if (err)
        err->cause = 0;
    error_prefix(err, "line %" PRIu64, file->line);
    return error_place(err, status, b->source, NULL);
}

static bool are_alike(const tenlode_info *a, const tenlode_info *b)
{
    return a->dtype == b->dtype && a->rank == b->rank &&
           memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0;
}

static void warn_of_difference(const builder *b, const listed_file *file, uint32_t input,
                               const tenlode_info *info, const tenlode_info *first)
{
    char shape[SHAPE_TEXT_SIZE];
    char first_shape[SHAPE_TEXT_SIZE];

    warn(b, "%s: input %" PRIu32 " is %s %s, but %s %s in the first record", file->name, input,
         tenlode_dtype_name(info->dtype), shape_text(info->rank, info->shape, shape),
         tenlode_dtype_name(first->dtype), shape_text(first->rank, first->shape, first_shape));
}

static void warn_of_input(builder *b, const listed_file *file, uint64_t record, uint32_t input)
{
    slot *s = &b->slots[input];
    tenlode_info *info = &s->content.info;
    tenlode_format format;

    if (wanted_dtype(b, input))
        info->dtype = wanted_dtype(b, input);
    if (record == 0) {
        s->first = *info;
        if (!b->is_raw && !calib_one_accepts(info))
            warn(b, "%s: input %" PRIu32 " is %s, but ONE takes only " CALIB_ONE_TYPES, file->name,
                 input, tenlode_dtype_name(info->dtype));
        if (b->is_raw && tenlode_detect(file->name, &format, NULL) == TENLODE_OK &&
            format == TENLODE_FORMAT_NPY)
            warn(b, "%s: a .npy file is taken as raw bytes, header and all", file->name);
    } else if (!s->has_warned && !are_alike(info, &s->first)) {
        s->has_warned = true;
        warn_of_difference(b, file, input, info, &s->first);
    }
}

/* Compares the list's first record with that of a set that is added to. */
static tenlode_status warn_of_addition(const builder *b, const char *name, tenlode_error *err)
{
    const listed_file *files = list_record(&b->list, 0);
    uint32_t count = 0;
    tenlode_info first;

    TRY(tenlode_calib_input_count(b->set, 0, &count, err));
    if (count != b->list.input_count)
        warn(b, "%s: its first record has %" PRIu32 " input%s, but the new ones have %" PRIu32,
             name, count, count == 1 ? "" : "s", b->list.input_count);
    for (uint32_t input = 0; count == b->list.input_count && input < count; input++) {
        TRY(tenlode_calib_describe(b->set, 0, input, &first, err));
        if (!are_alike(&b->slots[input].first, &first))
            warn_of_difference(b, &files[input], input, &b->slots[input].first, &first);
    }
    return TENLODE_OK;
}

static tenlode_status check_files(builder *b, tenlode_error *err)
{
    for (uint64_t record = 0; record < b->list.record_count; record++) {
        const listed_file *files = list_record(&b->list, record);
        for (uint32_t input = 0; input < b->list.input_count; input++) {
            TRY(take(b, &files[input], input, false, err));
            warn_of_input(b, &files[input], record, input);
        }
    }
    if (b->list.left_out)
        warn(b, "%s: left out, as it is no %s file (%" PRIu64 " such in all)",
             b->list.first_left_out, b->is_raw ? "regular" : ".npy", b->list.left_out);
    return TENLODE_OK;
}

static tenlode_status write_record(builder *b, const listed_file *files, tenlode_error *err)
{
    for (uint32_t input = 0; input < b->list.input_count; input++) {
        const loaded *content = &b->slots[input].content;
        TRY(take(b, &files[input], input, true, err));
        b->tensors[input] = content->tensor;
        b->orders[input] = wanted_dtype(b, input) ? TENLODE_HOST_ORDER : content->info.byte_order;
    }
    b->text.size = 0;
    for (uint32_t input = 0; input < b->list.input_count; input++) {
        const char *slash = strrchr(files[input].name, '/');
        if (!buffer_printf(&b->text, input ? ",%s" : "%s", slash ? slash + 1 : files[input].name))
            return error_memory(err);
    }
    return calib_append(b->set, b->tensors, b->orders, b->list.input_count,
                        (const char *)b->text.bytes, err);
}

static tenlode_status prepare(builder *b, const tenlode_calib_build_options *options,
                              tenlode_error *err)
{
    tenlode_calib_options set_options;

    TRY(options_copy(&b->options, sizeof b->options, options, err));
    TRY(options_copy(&set_options, sizeof set_options, b->options.set, err));
    b->is_raw = set_options.flags & TENLODE_CALIB_RAW;
    const uint32_t dtype_count = b->options.dtype_count;
    if (dtype_count && (b->is_raw || !b->options.dtypes))
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         b->is_raw ? "raw files have no dtype to cast from" : "dtypes is NULL");

    TRY(list_read(&b->list, b->source, b->is_raw ? "" : ".npy", err));
    const uint32_t count = b->list.input_count;
    if (dtype_count > 1 && dtype_count != count)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "%" PRIu32 " dtypes are given for records of %" PRIu32 " input%s",
                         dtype_count, count, count == 1 ? "" : "s");
    if (count > TENLODE_MAX_CALIB_INPUTS)
        return error_set(err, TENLODE_ERR_LIMIT, "%s: a line has more than %d names", b->source,
                         TENLODE_MAX_CALIB_INPUTS);
    b->slots = calloc(count, sizeof *b->slots);
    b->tensors = calloc(count, sizeof *b->tensors);
    b->orders = calloc(count, sizeof *b->orders);
    if (!b->slots || !b->tensors || !b->orders)
        return error_memory(err);
    return check_files(b, err);
}

static tenlode_status write_set(builder *b, const char *name, tenlode_mode mode, tenlode_error *err)
{
    const uint64_t total = b->list.record_count;

    TRY(tenlode_calib_open(name, mode, b->options.set, &b->set, err));
    if (b->set->is_raw != b->is_raw)
        return error_at(err, b->set->values, TENLODE_ERR_TYPE,
                        "the set is %s, but the files are %s", b->is_raw ? "typed" : "raw",
                        b->is_raw ? "raw" : ".npy");
    if (b->set->record_count && !b->set->has_gap)
        TRY(warn_of_addition(b, name, err));
    for (uint64_t record = 0; record < total; record++) {
        TRY(write_record(b, list_record(&b->list, record), err));
        if (b->options.progress && b->options.progress(b->options.context, record + 1, total))
            return error_set(err, TENLODE_ERR_CANCELLED, "%s: cancelled", name);
    }
    tenlode_calib *set = b->set;
    b->set = NULL;
    return tenlode_calib_close(set, err);
}

tenlode_status tenlode_calib_build(const char *source, const char *name, tenlode_mode mode,
                                   const tenlode_calib_build_options *options, tenlode_error *err)
{
    builder b = {.source = source};

    if (!source || !name)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    tenlode_status status = prepare(&b, options, err);
    if (status == TENLODE_OK)
        status = write_set(&b, name, mode, err);
    tenlode_calib_discard(b.set);
    for (uint32_t input = 0; b.slots && input < b.list.input_count; input++)
        loaded_free(&b.slots[input].content);
    free(b.slots);
    free(b.tensors);
    free(b.orders);
    buffer_free(&b.text);
    list_free(&b.list);
    return status;
}
