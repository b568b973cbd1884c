/* Makes a set from arrays of the shape (samples, ...), with one sample of each in memory. */
#include <stdlib.h>

#include "base/checked.h"
#include "base/dtype.h"
#include "base/reference_text.h"
#include "conventions/calib/builder.h"
#include "conventions/loaded.h"
#include "tenlode/blocks.h"

/* What the readers of all the arrays hold together. */
#define READERS_MEMORY (64 << 20)

typedef struct array {
    buffer origin; /* "FILE:PATH", or only FILE for a .npy file */
    size_t folder_size;
    uint64_t shape[TENLODE_MAX_RANK];
    size_t sample_size;
    tenlode_blocks *reader;
    const uint8_t *next; /* what is left of the reader's block */
    size_t left;
    buffer joined; /* a sample that came in several blocks */
} array;

typedef struct splitter {
    builder builder;
    array *arrays;
} splitter;

static tenlode_status take_only_tensor(tenlode_walk *walk, tenlode_node *node, tenlode_error *err)
{
    const tenlode_node group = *node;
    char first[256] = "";

    for (const tenlode_entry *entry;;) {
        TRY(tenlode_walk_next(walk, &entry, err));
        if (!entry)
            return *first ? TENLODE_OK
                          : error_at(err, group, TENLODE_ERR_NOT_FOUND, "holds no array");
        if (entry->info.kind != TENLODE_KIND_TENSOR)
            continue;
        if (*first)
            return error_at(err, group, TENLODE_ERR_ARGUMENT,
                            "holds several arrays, such as %s and %s: name the one to take", first,
                            entry->path);
        *node = entry->node;
        (void)tenlode_node_path(*node, first, sizeof first);
    }
}

static tenlode_status find_tensor(tenlode_node *node, tenlode_info *info, tenlode_error *err)
{
    tenlode_walk *walk;

    TRY(tenlode_describe(*node, NULL, info, err));
    if (info->kind != TENLODE_KIND_GROUP)
        return TENLODE_OK;
    TRY(tenlode_walk_open(*node, NULL, TENLODE_WALK_RECURSIVE, &walk, err));
    const tenlode_status status = take_only_tensor(walk, node, err);
    tenlode_walk_close(walk);
    return status == TENLODE_OK ? tenlode_describe(*node, NULL, info, err) : status;
}

static bool name_origin(array *a, tenlode_node node)
{
    tenlode_file_info file;

    tenlode_describe_file(node.file, &file);
    const char *slash = strrchr(file.name, '/');
    a->folder_size = slash && slash[1] ? (size_t)(slash + 1 - file.name) : 0;
    return buffer_printf(&a->origin, "%s", file.name) &&
           (file.format == TENLODE_FORMAT_NPY ||
            (buffer_printf(&a->origin, ":") && append_node_path(&a->origin, node)));
}

static tenlode_status check_array(const splitter *s, uint32_t input, tenlode_node node,
                                  const tenlode_info *info, tenlode_error *err)
{
    const uint64_t count = s->builder.record_count;

    if (info->kind == TENLODE_KIND_TYPE || !dtype_is_number(info->dtype))
        return error_at(err, node, TENLODE_ERR_TYPE, "is not an array of numbers");
    if (info->rank == 0)
        return error_at(err, node, TENLODE_ERR_SHAPE, "is a scalar, so it has no axis of samples");
    if (info->count == 0)
        return error_at(err, node, TENLODE_ERR_SHAPE, "is empty");
    if (input && info->shape[0] != count)
        return error_at(err, node, TENLODE_ERR_SHAPE,
                        "has %" PRIu64 " samples, but %s has %" PRIu64, info->shape[0],
                        (const char *)s->arrays[0].origin.bytes, count);
    return TENLODE_OK;
}

static tenlode_status open_array(splitter *s, uint32_t input, tenlode_node node, tenlode_error *err)
{
    builder *b = &s->builder;
    array *a = &s->arrays[input];
    const tenlode_dtype wanted = builder_dtype(b, input);
    tenlode_info info;

    TRY(find_tensor(&node, &info, err));
    TRY(check_array(s, input, node, &info, err));
    const tenlode_dtype dtype = wanted ? wanted : info.dtype;
    if (!dtype_is_number(dtype))
        return error_set(err, TENLODE_ERR_ARGUMENT, "samples can be cast only to numbers");
    b->record_count = info.shape[0];
    const uint64_t count = info.count / b->record_count;
    if (count > min_u64(TENLODE_MAX_CALIB_INPUT, SIZE_MAX) / tenlode_dtype_size(dtype))
        return error_at(err, node, TENLODE_ERR_LIMIT, "a sample has more than %" PRIu64 " bytes",
                        TENLODE_MAX_CALIB_INPUT);
    a->sample_size = (size_t)count * tenlode_dtype_size(dtype);
    if (!name_origin(a, node))
        return error_memory(err);

    const uint32_t dropped = !(b->options.flags & TENLODE_CALIB_BATCH_AXIS);
    tenlode_info stored = {.dtype = dtype, .rank = info.rank - dropped};
    for (uint32_t axis = 0; axis < stored.rank; axis++)
        stored.shape[axis] = a->shape[axis] = axis + dropped ? info.shape[axis + dropped] : 1;
    b->tensors[input] = (tenlode_tensor){dtype, stored.rank, a->shape, NULL};
    if (b->is_raw)
        stored = (tenlode_info){.dtype = TENLODE_U8, .rank = 1, .shape = {a->sample_size}};
    builder_plan_input(b, input, &stored, (const char *)a->origin.bytes);
    return tenlode_blocks_open(node, NULL,
                               &TENLODE_BLOCKS_OPTIONS(.dtype = dtype, .info = &info,
                                                       .memory = READERS_MEMORY / b->input_count),
                               &a->reader, err);
}

static tenlode_status next_sample(array *a, tenlode_tensor *sample, tenlode_error *err)
{
    for (a->joined.size = 0; a->joined.size < a->sample_size;) {
        if (a->left == 0) {
            const tenlode_block *block;
            TRY(tenlode_blocks_next(a->reader, &block, err));
            if (block->count == 0)
                return error_set(err, TENLODE_ERR_SHAPE, "%s: has shrunk",
                                 (const char *)a->origin.bytes);
            a->next = block->elements;
            a->left = (size_t)block->count * tenlode_dtype_size(sample->dtype);
        }
        const size_t size = (size_t)min_u64(a->left, a->sample_size - a->joined.size);
        sample->data = a->next;
        a->next += size;
        a->left -= size;
        if (size == a->sample_size)
            return TENLODE_OK;
        if (!buffer_append(&a->joined, sample->data, size))
            return error_memory(err);
    }
    sample->data = a->joined.bytes;
    return TENLODE_OK;
}

static tenlode_status next_record(void *context, uint64_t record, tenlode_error *err)
{
    splitter *s = context;
    builder *b = &s->builder;

    for (uint32_t input = 0; input < b->input_count; input++) {
        array *a = &s->arrays[input];
        TRY(next_sample(a, &b->tensors[input], err));
        if (!buffer_printf(&b->description, "%s%s[%" PRIu64 "]", input ? "," : "",
                           (const char *)a->origin.bytes + a->folder_size, record))
            return error_memory(err);
    }
    return TENLODE_OK;
}

static tenlode_status open_arrays(splitter *s, const tenlode_node *arrays, uint32_t count,
                                  tenlode_error *err)
{
    if (count > TENLODE_MAX_CALIB_INPUTS)
        return error_set(err, TENLODE_ERR_LIMIT, "there are more than %d arrays",
                         TENLODE_MAX_CALIB_INPUTS);
    TRY(builder_count_inputs(&s->builder, count, err));
    if (!(s->arrays = calloc(count, sizeof *s->arrays)))
        return error_memory(err);
    for (uint32_t input = 0; input < count; input++)
        TRY(open_array(s, input, arrays[input], err));
    return TENLODE_OK;
}

tenlode_status tenlode_calib_build_from_arrays(const tenlode_node *arrays, uint32_t array_count,
                                               const char *name, tenlode_mode mode,
                                               const tenlode_calib_build_options *options,
                                               tenlode_error *err)
{
    splitter s = {0};

    if (!arrays || !array_count || !name)
        return error_set(err, TENLODE_ERR_ARGUMENT, "a set needs a name and an array");
    tenlode_status status = builder_begin(&s.builder, options, err);
    if (status == TENLODE_OK)
        status = open_arrays(&s, arrays, array_count, err);
    if (status == TENLODE_OK)
        status = builder_write(&s.builder, name, mode, next_record, &s, err);
    builder_free(&s.builder);
    for (uint32_t input = 0; s.arrays && input < array_count; input++) {
        tenlode_blocks_close(s.arrays[input].reader);
        buffer_free(&s.arrays[input].origin);
        buffer_free(&s.arrays[input].joined);
    }
    free(s.arrays);
    return status;
}
