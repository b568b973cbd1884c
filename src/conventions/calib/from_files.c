/* Makes a set from files. All of them are checked before the output is opened. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io.h"
#include "conventions/calib/builder.h"
#include "conventions/calib/list.h"
#include "conventions/loaded.h"

/* One position in the records. */
typedef struct slot {
    loaded content;
    bool has_warned;
} slot;

typedef struct loader {
    builder builder;
    const char *source;
    file_list list;
    slot *slots;
    buffer text;
} loader;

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
static void hint_at_folder(loader *l, const char *name, tenlode_error *err)
{
    const char *slash = strrchr(l->source, '/');

    l->text.size = 0;
    if (!err || !slash ||
        !buffer_printf(&l->text, "%.*s/%s", (int)(slash - l->source), l->source, name) ||
        access((const char *)l->text.bytes, F_OK) != 0)
        return;
    const size_t used = strlen(err->message);
    (void)snprintf(err->message + used, sizeof err->message - used,
                   " (names start from the working directory, not from the list's)");
}

/* Leaves the file's description, and `with_values` its tensor too, in the input's slot. */
static tenlode_status take(loader *l, const listed_file *file, uint32_t input, bool with_values,
                           tenlode_error *err)
{
    loaded *content = &l->slots[input].content;
    const tenlode_status status =
        l->builder.is_raw
            ? take_raw(file->name, with_values, content, err)
            : take_npy(file->name, with_values, builder_dtype(&l->builder, input), content, err);

    if (status == TENLODE_OK || file->line == 0)
        return status;
    if (status == TENLODE_ERR_NOT_FOUND)
        hint_at_folder(l, file->name, err);
    if (err)
        err->cause = 0;
    error_prefix(err, "line %" PRIu64, file->line);
    return error_place(err, status, l->source, NULL);
}

/* Gives the description in the input's slot the dtype and shape that will be stored. */
static tenlode_status plan_input(loader *l, const listed_file *file, uint32_t input,
                                 tenlode_error *err)
{
    tenlode_info *info = &l->slots[input].content.info;

    if (builder_dtype(&l->builder, input))
        info->dtype = builder_dtype(&l->builder, input);
    if (!(l->builder.options.flags & TENLODE_CALIB_BATCH_AXIS) || l->builder.is_raw)
        return TENLODE_OK;
    if (info->rank == TENLODE_MAX_RANK)
        return error_set(err, TENLODE_ERR_LIMIT, "%s: has no room for one more axis", file->name);
    memmove(info->shape + 1, info->shape, info->rank++ * sizeof *info->shape);
    info->shape[0] = 1;
    return TENLODE_OK;
}

static void warn_of_input(loader *l, const listed_file *file, uint64_t record, uint32_t input)
{
    builder *b = &l->builder;
    slot *s = &l->slots[input];
    tenlode_format format;

    if (record == 0) {
        builder_plan_input(b, input, &s->content.info, file->name);
        if (b->is_raw && tenlode_detect(file->name, &format, NULL) == TENLODE_OK &&
            format == TENLODE_FORMAT_NPY)
            builder_warn(b, "%s: a .npy file is taken as raw bytes, header and all", file->name);
    } else if (!s->has_warned) {
        s->has_warned =
            builder_warn_if_unlike(b, file->name, input, &s->content.info, &b->inputs[input].first);
    }
}

static tenlode_status check_files(loader *l, tenlode_error *err)
{
    for (uint64_t record = 0; record < l->list.record_count; record++) {
        const listed_file *files = list_record(&l->list, record);
        for (uint32_t input = 0; input < l->list.input_count; input++) {
            TRY(take(l, &files[input], input, false, err));
            TRY(plan_input(l, &files[input], input, err));
            warn_of_input(l, &files[input], record, input);
        }
    }
    if (l->list.left_out)
        builder_warn(&l->builder, "%s: left out, as it is no %s file (%" PRIu64 " such in all)",
                     l->list.first_left_out, l->builder.is_raw ? "regular" : ".npy",
                     l->list.left_out);
    return TENLODE_OK;
}

static tenlode_status load_record(void *context, uint64_t record, tenlode_error *err)
{
    loader *l = context;
    builder *b = &l->builder;
    const listed_file *files = list_record(&l->list, record);

    for (uint32_t input = 0; input < b->input_count; input++) {
        const loaded *content = &l->slots[input].content;
        TRY(take(l, &files[input], input, true, err));
        TRY(plan_input(l, &files[input], input, err));
        b->tensors[input] = (tenlode_tensor){content->tensor.dtype, content->info.rank,
                                             content->info.shape, content->tensor.data};
        b->orders[input] = builder_dtype(b, input) ? TENLODE_HOST_ORDER : content->info.byte_order;
        const char *slash = strrchr(files[input].name, '/');
        if (!buffer_printf(&b->description, input ? ",%s" : "%s",
                           slash ? slash + 1 : files[input].name))
            return error_memory(err);
    }
    return TENLODE_OK;
}

static tenlode_status read_list(loader *l, tenlode_error *err)
{
    tenlode_format format;
    const tenlode_status status =
        list_read(&l->list, l->source, l->builder.is_raw ? "" : ".npy", err);

    if (status == TENLODE_ERR_FORMAT && tenlode_detect(l->source, &format, NULL) == TENLODE_OK)
        return error_place(
            err,
            error_set(err, status,
                      "this is not text, but a file of arrays: give it as an array, not as a list"),
            l->source, NULL);
    return status;
}

static tenlode_status prepare(loader *l, const tenlode_calib_build_options *options,
                              tenlode_error *err)
{
    builder *b = &l->builder;

    TRY(builder_begin(b, options, err));
    if (b->options.dtype_count && b->is_raw)
        return error_set(err, TENLODE_ERR_ARGUMENT, "raw files have no dtype to cast from");
    TRY(read_list(l, err));
    if (l->list.input_count > TENLODE_MAX_CALIB_INPUTS)
        return error_set(err, TENLODE_ERR_LIMIT, "%s: a line has more than %d names", l->source,
                         TENLODE_MAX_CALIB_INPUTS);
    TRY(builder_count_inputs(b, l->list.input_count, err));
    b->record_count = l->list.record_count;
    l->slots = calloc(b->input_count, sizeof *l->slots);
    return l->slots ? check_files(l, err) : error_memory(err);
}

tenlode_status tenlode_calib_build(const char *source, const char *name, tenlode_mode mode,
                                   const tenlode_calib_build_options *options, tenlode_error *err)
{
    loader l = {.source = source};

    if (!source || !name)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    tenlode_status status = prepare(&l, options, err);
    if (status == TENLODE_OK)
        status = builder_write(&l.builder, name, mode, load_record, &l, err);
    builder_free(&l.builder);
    for (uint32_t input = 0; l.slots && input < l.list.input_count; input++)
        loaded_free(&l.slots[input].content);
    free(l.slots);
    buffer_free(&l.text);
    list_free(&l.list);
    return status;
}
