#include "conventions/calib/set.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/dtype.h"
#include "base/io.h"
#include "base/options.h"
#include "conventions/layout.h"
#include "conventions/loaded.h"
#include "tenlode/storage.h"

#define RAW_MARK "rawData"

/* Bounds the memory for nodes at 34 MiB. Further records are looked up by name. */
#define MOST_KEPT_RECORDS (1 << 18)

bool calib_one_accepts(const tenlode_info *info)
{
    if (info->dtype == TENLODE_BOOL)
        return true;
    return info->flavor == TENLODE_FLAVOR_PLAIN &&
           (info->dtype == TENLODE_F32 || info->dtype == TENLODE_I32 || info->dtype == TENLODE_I64);
}

/* ONE builds libhdf5 1.8 without zlib, szip or plugins. */
static bool one_has_filter(uint32_t id)
{
    return id == TENLODE_FILTER_ID_SHUFFLE || id == TENLODE_FILTER_ID_FLETCHER32 ||
           id == TENLODE_FILTER_ID_NBIT || id == TENLODE_FILTER_ID_SCALE_OFFSET;
}

tenlode_status calib_judge_storage(tenlode_node tensor, char cause[CALIB_CAUSE_SIZE],
                                   tenlode_error *err)
{
    tenlode_storage *storage;

    *cause = '\0';
    TRY(tenlode_describe_storage(tensor, NULL, 0, &storage, err));
    if (storage->layout == TENLODE_LAYOUT_VIRTUAL)
        (void)snprintf(cause, CALIB_CAUSE_SIZE, "is virtual, which ONE's libhdf5 1.8 cannot read");
    for (uint32_t i = 0; !*cause && i < storage->filter_count; i++) {
        const uint32_t id = storage->filters[i].id;
        const char *name = tenlode_filter_name(id);
        char number[NUMBER_NAME_SIZE];
        (void)number_name(id, number);
        if (!one_has_filter(id))
            (void)snprintf(
                cause, CALIB_CAUSE_SIZE,
                "is compressed with %s%s, which ONE cannot read: its libhdf5 is built without it",
                name ? "" : "filter ", name ? name : number);
    }
    if (!*cause && storage->needs_hdf5_1_10)
        (void)snprintf(cause, CALIB_CAUSE_SIZE,
                       "is in the format of HDF5 1.10 or later, which ONE's libhdf5 1.8 cannot "
                       "read: `tenlode convert` makes a copy that it can");
    tenlode_free(storage);
    return TENLODE_OK;
}

bool calib_model_input_size(const tenlode_model_tensor *input, uint64_t *size)
{
    return dtype_is_number(input->dtype) && checked_count(input->rank, input->shape, size) &&
           checked_mul(*size, tenlode_dtype_size(input->dtype), size);
}

static tenlode_status start_new(tenlode_calib *set, bool is_raw, tenlode_error *err)
{
    set->is_raw = is_raw;
    const tenlode_status status =
        tenlode_make_group(tenlode_root(set->file), CALIB_VALUES, &set->values, err);
    if (status == TENLODE_ERR_UNSUPPORTED)
        return error_at(err, tenlode_root(set->file), status,
                        "this format cannot hold a calibration set: use .h5");
    TRY(status);
    return is_raw ? tenlode_write_attr_text(set->values, NULL, RAW_MARK, "1", NULL, err)
                  : TENLODE_OK;
}

/* Names go by the alphabet, so looking up 0, 1, 2, ... would jump all over the file. */
static tenlode_status keep_records(tenlode_calib *set, numbered_links *links, tenlode_error *err)
{
    const numbered_node *nodes = (const numbered_node *)links->nodes.bytes;

    if (links->nodes.size == 0)
        return TENLODE_OK;
    if (!(set->records = calloc((size_t)set->record_count, sizeof(const tenlode_node *))))
        return error_memory(err);
    set->nodes = links->nodes;
    links->nodes = (buffer){0};
    for (size_t i = 0; i < set->nodes.size / sizeof *nodes; i++)
        if (nodes[i].number < set->record_count)
            set->records[nodes[i].number] = &nodes[i].node;
    return TENLODE_OK;
}

/* The way to a record or, with `input`, to one of its inputs. */
typedef struct route {
    tenlode_node at;
    input_path path;
} route;

static route route_to(const tenlode_calib *set, uint64_t record, const uint32_t *input)
{
    const tenlode_node *kept =
        set->records && record < set->record_count ? set->records[record] : NULL;
    route r = {.at = kept ? *kept : set->values};

    if (!kept && input)
        r.path = path_of_input(record, *input);
    else if (!kept || input)
        (void)number_name(input ? *input : record, r.path.text);
    return r;
}

static tenlode_status count_records(tenlode_calib *set, numbered_links *links, tenlode_error *err)
{
    tenlode_file_info file;

    tenlode_describe_file(set->file, &file);
    links->most_nodes = file.mode == TENLODE_READ ? MOST_KEPT_RECORDS : 0;
    TRY(numbered_list(set->values, NULL, links, err));
    set->record_count = links->count + links->stray_count;
    TRY(keep_records(set, links, err));
    set->has_gap = links->stray_count ||
                   (links->count && numbered_at(links, links->count - 1) != links->count - 1);

    char first[NUMBER_NAME_SIZE];
    tenlode_info info;
    (void)number_name(links->count ? numbered_at(links, 0) : 0, first);
    /* A record that is missing or damaged fails when it is read. */
    const tenlode_status status = tenlode_describe(set->values, first, &info, err);
    if (status == TENLODE_ERR_MEMORY || status == TENLODE_ERR_IO)
        return status;
    const bool holds_tensors = status == TENLODE_OK && info.kind != TENLODE_KIND_GROUP;
    if (holds_tensors || (links->stray_count && !links->count))
        return layout_error(err, set->file, LAYOUT_CALIBRATION,
                            CALIB_VALUES " holds no numbered groups");
    return TENLODE_OK;
}

static tenlode_status survey(tenlode_calib *set, tenlode_error *err)
{
    tenlode_info info = {.kind = TENLODE_KIND_UNKNOWN};
    tenlode_node mark;
    numbered_links links = {0};

    tenlode_status status = tenlode_find(tenlode_root(set->file), CALIB_VALUES, &set->values, err);
    if (status != TENLODE_ERR_NOT_FOUND) {
        TRY(status);
        TRY(tenlode_describe(set->values, NULL, &info, err));
    }
    if (info.kind != TENLODE_KIND_GROUP)
        return layout_error(err, set->file, LAYOUT_CALIBRATION, "it has no group " CALIB_VALUES);

    /* ONE asks only whether the mark is there. */
    status = info.attr_count ? tenlode_find_attr(set->values, NULL, RAW_MARK, &mark, err)
                             : TENLODE_ERR_NOT_FOUND;
    if (status != TENLODE_ERR_NOT_FOUND)
        TRY(status);
    set->is_raw = status == TENLODE_OK;

    status = count_records(set, &links, err);
    numbered_free(&links);
    return status;
}

static tenlode_status open_set(tenlode_calib *set, const char *name, tenlode_mode mode,
                               const tenlode_calib_options *options, tenlode_error *err)
{
    tenlode_calib_options own;

    TRY(options_copy(&own, sizeof own, options, err));
    TRY(options_copy(&set->write, sizeof set->write, own.write, err));
    set->write.struct_size = sizeof set->write;
    if (own.flags & ~(uint32_t)TENLODE_CALIB_RAW)
        return error_set(err, TENLODE_ERR_ARGUMENT, "unknown flags 0x%" PRIx32, own.flags);
    if (mode == TENLODE_UPDATE_OR_CREATE)
        mode = io_mode_for_adding(name);
    TRY(layout_open(name, mode, own.open, LAYOUT_CALIBRATION, &set->file, err));
    if (mode_makes_new(mode))
        return start_new(set, own.flags & TENLODE_CALIB_RAW, err);
    return survey(set, err);
}

tenlode_status tenlode_calib_open(const char *name, tenlode_mode mode,
                                  const tenlode_calib_options *options, tenlode_calib **out,
                                  tenlode_error *err)
{
    tenlode_error why;

    if (!name || !out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    if (!(*out = calloc(1, sizeof **out)))
        return error_memory(err);
    const tenlode_status status = open_set(*out, name, mode, options, &why);
    if (status != TENLODE_OK) {
        tenlode_calib_discard(*out);
        *out = NULL;
        if (err)
            *err = why;
    }
    return status;
}

/* Returns the file, which is still open. */
static tenlode_file *release(tenlode_calib *set)
{
    if (!set)
        return NULL;
    tenlode_file *file = set->file;
    buffer_free(&set->nodes);
    free(set->records);
    free(set);
    return file;
}

tenlode_status tenlode_calib_close(tenlode_calib *set, tenlode_error *err)
{
    return tenlode_close(release(set), err);
}

void tenlode_calib_discard(tenlode_calib *set)
{
    tenlode_discard(release(set));
}

tenlode_file *tenlode_calib_file(tenlode_calib *set)
{
    return set ? set->file : NULL;
}

uint64_t tenlode_calib_record_count(const tenlode_calib *set)
{
    return set->record_count;
}

int32_t tenlode_calib_is_raw(const tenlode_calib *set)
{
    return set->is_raw;
}

tenlode_status tenlode_calib_input_count(tenlode_calib *set, uint64_t record, uint32_t *count,
                                         tenlode_error *err)
{
    const route r = route_to(set, record, NULL);
    tenlode_walk *walk = NULL;
    const tenlode_entry *entry = NULL;
    tenlode_status status;

    *count = 0;
    TRY(tenlode_walk_open(r.at, r.path.text, TENLODE_WALK_ANY_ORDER | TENLODE_WALK_NO_INFO, &walk,
                          err));
    while ((status = tenlode_walk_next(walk, &entry, err)) == TENLODE_OK && entry)
        ++*count;
    tenlode_walk_close(walk);
    return status;
}

tenlode_status tenlode_calib_find(tenlode_calib *set, uint64_t record, uint32_t input,
                                  tenlode_node *out, tenlode_error *err)
{
    const route r = route_to(set, record, &input);
    return tenlode_find(r.at, r.path.text, out, err);
}

static tenlode_status describe_input(tenlode_calib *set, uint64_t record, uint32_t input,
                                     tenlode_node *node, tenlode_info *info, tenlode_error *err)
{
    TRY(tenlode_calib_find(set, record, input, node, err));
    TRY(tenlode_describe(*node, NULL, info, err));
    if (info->kind != TENLODE_KIND_TENSOR)
        return error_at(err, *node, TENLODE_ERR_TYPE, "is not a tensor");
    return TENLODE_OK;
}

tenlode_status tenlode_calib_describe(tenlode_calib *set, uint64_t record, uint32_t input,
                                      tenlode_info *info, tenlode_error *err)
{
    tenlode_node node;
    return describe_input(set, record, input, &node, info, err);
}

tenlode_status tenlode_calib_read(tenlode_calib *set, uint64_t record, uint32_t input,
                                  tenlode_dtype dtype, void *dst, uint64_t count,
                                  tenlode_error *err)
{
    const route r = route_to(set, record, &input);

    if (!set->is_raw)
        return tenlode_read(r.at, r.path.text, dtype, dst, count, NULL, err);
    if (dtype != TENLODE_U8)
        return error_at(err, set->values, TENLODE_ERR_TYPE,
                        "the set is raw, so it holds bytes and no %s", tenlode_dtype_name(dtype));
    return tenlode_calib_read_bytes(set, record, input, dst, count, err);
}

tenlode_status tenlode_calib_read_bytes(tenlode_calib *set, uint64_t record, uint32_t input,
                                        void *dst, uint64_t size, tenlode_error *err)
{
    tenlode_node node;
    tenlode_info info;

    TRY(describe_input(set, record, input, &node, &info, err));
    if (set->is_raw ? info.dtype != TENLODE_U8 : !dtype_is_number(info.dtype))
        return error_at(err, node, TENLODE_ERR_TYPE, "holds %s, not %s",
                        tenlode_dtype_name(info.dtype),
                        set->is_raw ? "the uint8 of a raw set" : "numbers");
    const uint64_t own_size = info.count * tenlode_dtype_size(info.dtype);
    if (size != own_size)
        return error_at(err, node, TENLODE_ERR_SHAPE,
                        "has %" PRIu64 " bytes, but the buffer has %" PRIu64, own_size, size);
    return tenlode_read(node, NULL, info.dtype, dst, info.count, NULL, err);
}

static tenlode_status write_input(tenlode_calib *set, uint32_t input, const tenlode_tensor *tensor,
                                  tenlode_byte_order order, tenlode_error *err)
{
    const input_path path = path_of_input(set->record_count, input);
    tenlode_write_options options = set->write;
    uint64_t size = 0;

    if (order != TENLODE_HOST_ORDER)
        options.byte_order = order;
    if (!set->is_raw)
        return tenlode_write(set->values, path.text, tensor, &options, err);
    if (!dtype_is_number(tensor->dtype) || (tensor->rank && !tensor->shape) ||
        !checked_count(tensor->rank, tensor->shape, &size) ||
        !checked_mul(size, tenlode_dtype_size(tensor->dtype), &size))
        return error_at(err, set->values, TENLODE_ERR_ARGUMENT,
                        "input %" PRIu32 " is not a tensor of numbers, which a raw set needs",
                        input);
    options.stored_dtype = TENLODE_U8;
    return tenlode_write(set->values, path.text,
                         &(tenlode_tensor){TENLODE_U8, 1, &size, tensor->data}, &options, err);
}

tenlode_status calib_append(tenlode_calib *set, const tenlode_tensor *inputs,
                            const tenlode_byte_order *orders, uint32_t input_count,
                            const char *description, tenlode_error *err)
{
    char name[NUMBER_NAME_SIZE];

    if (!inputs || input_count == 0)
        return error_at(err, set->values, TENLODE_ERR_ARGUMENT, "a record needs an input");
    if (set->has_gap)
        return error_at(err, set->values, TENLODE_ERR_FORMAT,
                        "the records are not numbered 0, 1, 2, ...: see `tenlode calib check`");
    TRY(write_input(set, 0, &inputs[0], orders ? orders[0] : TENLODE_HOST_ORDER, err));

    tenlode_status status = TENLODE_OK;
    for (uint32_t i = 1; status == TENLODE_OK && i < input_count; i++)
        status = write_input(set, i, &inputs[i], orders ? orders[i] : TENLODE_HOST_ORDER, err);
    (void)number_name(set->record_count, name);
    if (status == TENLODE_OK && description)
        status = tenlode_write_attr_text(set->values, name, "desc", description, NULL, err);
    if (status == TENLODE_OK)
        set->record_count++;
    else if (tenlode_remove(set->values, name, NULL) != TENLODE_OK)
        set->has_gap = true;
    return status;
}

tenlode_status tenlode_calib_append(tenlode_calib *set, const tenlode_tensor *inputs,
                                    uint32_t input_count, const char *description,
                                    tenlode_error *err)
{
    return calib_append(set, inputs, NULL, input_count, description, err);
}
