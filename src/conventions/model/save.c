/*
 * Sets ranges by writing new tables, from the root down to each range, and then the whole old file:
 *
 *     root offset, identifier | padding | new tables | old file
 */
#include <stdlib.h>

#include "base/bytes.h"
#include "base/checked.h"
#include "base/host.h"
#include "base/io.h"
#include "base/staged_file.h"
#include "conventions/model/model.h"
#include "conventions/model/prefix.h"

enum { HEADER_SIZE = 8, LEAST_ALIGNMENT = 64, LARGEST_PAGE = 16384, COPY_SIZE = 256 << 10 };

typedef struct dialect {
    table_schema model, subgraph, tensor, quantization;
} dialect;

static const dialect tflite = {{"Model", "4rrrrrrrrr"},
                               {"SubGraph", "rrrrr4"},
                               {"Tensor", "r14rr1rr1r4"},
                               {"QuantizationParameters", "rrrr1r4"}};
static const dialect circle = {{"Model", "4rrrrrrr"},
                               {"SubGraph", "rrrrr1"},
                               {"Tensor", "r14rr1rr1r1"},
                               {"QuantizationParameters", "rrrr1r4"}};

typedef struct editor {
    prefix prefix;
    flat_file *f;
    const dialect *dialect;
    const tenlode_model_range *next; /* the ranges still to set, in order */
    const tenlode_model_range *end;
} editor;

static uint64_t add_number(editor *e, float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t vector = prefix_add_vector(&e->prefix, 1);
    prefix_store(&e->prefix, vector + 4, bits, 4);
    return vector;
}

static uint64_t add_quantization(editor *e, flat_table old)
{
    tenlode_model_range range = *e->next;
    for (;
         e->next < e->end && e->next->subgraph == range.subgraph && e->next->tensor == range.tensor;
         e->next++) {
        range.min = e->next->min < range.min ? e->next->min : range.min;
        range.max = e->next->max > range.max ? e->next->max : range.max;
    }
    uint64_t fields[TABLE_MAX_SLOTS] = {0};
    const uint64_t table = prefix_copy_table(&e->prefix, old, &e->dialect->quantization,
                                             1 << QUANTIZATION_MIN | 1 << QUANTIZATION_MAX, fields);
    prefix_refer(&e->prefix, fields[QUANTIZATION_MIN], add_number(e, range.min));
    prefix_refer(&e->prefix, fields[QUANTIZATION_MAX], add_number(e, range.max));
    return table;
}

static uint64_t add_tensor(editor *e, flat_table old)
{
    uint64_t fields[TABLE_MAX_SLOTS] = {0};
    const uint64_t table =
        prefix_copy_table(&e->prefix, old, &e->dialect->tensor, 1 << TENSOR_QUANTIZATION, fields);
    prefix_refer(&e->prefix, fields[TENSOR_QUANTIZATION],
                 add_quantization(e, flat_child(e->f, old, TENSOR_QUANTIZATION)));
    return table;
}

/* Copies a table and its vector of tables in `slot`, whose items are left to the caller. */
static uint64_t add_parent(editor *e, flat_table old, const table_schema *schema, unsigned slot,
                           flat_vector *items)
{
    uint64_t fields[TABLE_MAX_SLOTS] = {0};
    const uint64_t table = prefix_copy_table(&e->prefix, old, schema, 1U << slot, fields);
    items->count = flat_items(e->f, old, slot, 4).count;
    items->first = prefix_add_vector(&e->prefix, items->count) + 4;
    prefix_refer(&e->prefix, fields[slot], items->first - 4);
    return table;
}

static uint64_t add_subgraph(editor *e, flat_table old, uint32_t index)
{
    flat_vector items;
    const flat_vector tensors = flat_items(e->f, old, SUBGRAPH_TENSORS, 4);
    const uint64_t table = add_parent(e, old, &e->dialect->subgraph, SUBGRAPH_TENSORS, &items);
    for (uint32_t i = 0; i < items.count && flat_ok(e->f); i++) {
        const flat_table tensor = flat_table_item(e->f, tensors, i);
        const uint64_t item = items.first + UINT64_C(4) * i;
        if (e->next < e->end && e->next->subgraph == index && e->next->tensor == i)
            prefix_refer(&e->prefix, item, add_tensor(e, tensor));
        else
            prefix_refer_to_old(&e->prefix, item, tensor.position);
    }
    return table;
}

static uint64_t add_model(editor *e, tenlode_model *model)
{
    flat_vector items;
    const uint64_t table = add_parent(e, model->root, &e->dialect->model, MODEL_SUBGRAPHS, &items);
    for (uint32_t i = 0; i < items.count && flat_ok(e->f); i++) {
        const flat_table subgraph = model_subgraph(model, i);
        const uint64_t item = items.first + UINT64_C(4) * i;
        if (e->next < e->end && e->next->subgraph == i)
            prefix_refer(&e->prefix, item, add_subgraph(e, subgraph, i));
        else
            prefix_refer_to_old(&e->prefix, item, subgraph.position);
    }
    if (e->next < e->end)
        flat_fail(e->f, TENLODE_ERR_NOT_FOUND, "no tensor %" PRIu32 " in subgraph %" PRIu32,
                  e->next->tensor, e->next->subgraph);
    prefix_finish(&e->prefix);
    return table;
}

/* How far the old file moves: weights keep their alignment, up to a page for those that are mapped.
 */
static uint64_t choose_shift(tenlode_model *model, uint64_t tables_size)
{
    const file_offset *data = (const file_offset *)model->outer_data.bytes;
    uint64_t alignment = LEAST_ALIGNMENT;
    uint64_t flat_size = model->flat.size;
    for (size_t i = 0; i < model->outer_data.size / sizeof *data; i++) {
        alignment = max_u64(alignment, min_u64(data[i].value & -data[i].value, LARGEST_PAGE));
        flat_size = min_u64(flat_size, data[i].value);
    }
    const uint64_t shift = ceil_div(HEADER_SIZE + tables_size, alignment) * alignment;
    if (shift + flat_size >= INT32_MAX)
        flat_fail(&model->flat, TENLODE_ERR_LIMIT, "with ranges its FlatBuffer would exceed 2 GiB");
    return shift;
}

static void gather_offsets(tenlode_model *model, uint64_t shift, buffer *offsets)
{
    if (!buffer_append(offsets, model->outer_data.bytes, model->outer_data.size))
        flat_fail(&model->flat, TENLODE_ERR_MEMORY, "out of memory");
    zip_trailer_offsets(&model->flat, offsets);
    const file_offset *all = (const file_offset *)offsets->bytes;
    for (size_t i = 0; i < offsets->size / sizeof *all; i++)
        if (all[i].width == 4 && all[i].value + shift >= UINT32_MAX)
            flat_fail(&model->flat, TENLODE_ERR_LIMIT,
                      "the ZIP archive at its end would pass 4 GiB");
}

static tenlode_status copy_old_file(tenlode_model *model, uint64_t shift, int fd, const char *name,
                                    tenlode_error *err)
{
    uint8_t *block = malloc(COPY_SIZE);
    tenlode_status status = block ? TENLODE_OK : error_memory(err);
    const char *culprit = name;
    for (uint64_t done = 0; done < model->flat.size && status == TENLODE_OK; done += COPY_SIZE) {
        const size_t size = (size_t)min_u64(COPY_SIZE, model->flat.size - done);
        status = io_read(model->flat.fd, done, block, size, err);
        if (status == TENLODE_OK)
            status = io_write(fd, shift + done, block, size, err);
        else
            culprit = model->name;
    }
    free(block);
    return error_place(err, status, culprit, NULL);
}

/* An offset is set, not raised, so one that several tables share moves once. */
static tenlode_status write_changes(tenlode_model *model, const buffer *tables, uint64_t root,
                                    const buffer *offsets, uint64_t shift, int fd,
                                    tenlode_error *err)
{
    uint8_t bytes[HEADER_SIZE];
    store_le(bytes, shift - tables->size + root, 4);
    memcpy(bytes + 4, model->format == TENLODE_MODEL_CIRCLE ? "CIR0" : "TFL3", 4);
    TRY(io_write(fd, 0, bytes, HEADER_SIZE, err));
    TRY(io_write(fd, shift - tables->size, tables->bytes, tables->size, err));

    const file_offset *all = (const file_offset *)offsets->bytes;
    for (size_t i = 0; i < offsets->size / sizeof *all; i++) {
        store_le(bytes, all[i].value + shift, 8);
        TRY(io_write(fd, shift + all[i].position, bytes, all[i].width, err));
    }
    return TENLODE_OK;
}

static int compare_ranges(const void *left, const void *right)
{
    const tenlode_model_range *a = left;
    const tenlode_model_range *b = right;
    if (a->subgraph != b->subgraph)
        return a->subgraph < b->subgraph ? -1 : 1;
    return (a->tensor > b->tensor) - (a->tensor < b->tensor);
}

tenlode_status model_write(tenlode_model *model, const tenlode_model_range *ranges, uint64_t count,
                           int fd, const char *name, tenlode_error *err)
{
    if (count == 0)
        return copy_old_file(model, 0, fd, name, err);
    tenlode_model_range *sorted = calloc((size_t)count, sizeof *sorted);
    if (!sorted)
        return error_memory(err);
    memcpy(sorted, ranges, (size_t)count * sizeof *sorted);
    qsort(sorted, (size_t)count, sizeof *sorted, compare_ranges);

    editor e = {.prefix = {.old = &model->flat},
                .f = &model->flat,
                .dialect = model->format == TENLODE_MODEL_CIRCLE ? &circle : &tflite,
                .next = sorted,
                .end = sorted + count};
    buffer offsets = {0};
    const uint64_t root = add_model(&e, model);
    const uint64_t shift = choose_shift(model, e.prefix.bytes.size);
    gather_offsets(model, shift, &offsets);

    tenlode_status status = model_status(model, err);
    if (status == TENLODE_OK)
        status = copy_old_file(model, shift, fd, name, err);
    if (status == TENLODE_OK) {
        status = write_changes(model, &e.prefix.bytes, root, &offsets, shift, fd, err);
        status = error_place(err, status, name, NULL);
    }
    buffer_free(&offsets);
    prefix_free(&e.prefix);
    free(sorted);
    return status;
}

typedef struct ranged_model {
    tenlode_model *model;
    const tenlode_model_range *ranges;
    uint64_t count;
    const char *name;
} ranged_model;

static tenlode_status write_ranged(const void *context, int fd, tenlode_error *err)
{
    const ranged_model *r = context;
    return model_write(r->model, r->ranges, r->count, fd, r->name, err);
}

tenlode_status tenlode_model_save(tenlode_model *model, const tenlode_model_range *ranges,
                                  uint64_t count, const char *name, tenlode_mode mode,
                                  const tenlode_open_options *options, tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    if (!model || (count && !ranges))
        return error_set(err, TENLODE_ERR_ARGUMENT, "the model or the ranges are NULL");
    return staged_save(name, mode, options, write_ranged,
                       &(ranged_model){model, ranges, count, name}, err);
}

tenlode_status tenlode_model_save_with_ranges(tenlode_model *model,
                                              const tenlode_model_range *ranges, uint64_t count,
                                              const char *name, tenlode_mode mode,
                                              tenlode_error *err)
{
    return tenlode_model_save(model, ranges, count, name, mode, NULL, err);
}
