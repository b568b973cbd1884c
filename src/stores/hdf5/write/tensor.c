#include "stores/hdf5/write/tensor.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/slice.h"
#include "stores/hdf5/format/pipeline_message.h"

/* Elements up to this size lie in the header, which saves a reader one access. */
#define LARGEST_AUTO_COMPACT 256

#define FILL_RUN_BYTES (256 << 10)

static uint64_t bytes_of(const store_value *described)
{
    return described->count * described->type->size;
}

/* Fills `size` bytes with copies of one element. */
static void repeat(uint8_t *dst, size_t size, const void *element, size_t element_size)
{
    for (size_t at = 0; at < size; at += element_size)
        memcpy(dst + at, element, element_size);
}

static void add_fill(header *h, const store_value *described, tenlode_layout layout,
                     const void *fill)
{
    const uint32_t allocation = layout == TENLODE_LAYOUT_COMPACT   ? HDF5_ALLOCATE_EARLY
                                : layout == TENLODE_LAYOUT_CHUNKED ? HDF5_ALLOCATE_INCREMENTAL
                                                                   : HDF5_ALLOCATE_LATE;
    /* libhdf5 refuses variable strings whose storage it may not initialise. */
    const uint32_t time =
        type_has_handles(described->type) ? HDF5_FILL_ON_ALLOCATION : HDF5_FILL_IF_SET;
    const size_t start = message_begin(h, HDF5_MESSAGE_FILL, HDF5_MESSAGE_IS_CONSTANT);
    pack_uint(&h->messages, 3, 1);
    pack_uint(&h->messages, allocation | time << 2 | (fill ? HDF5_FILL_HAS_VALUE : 0), 1);
    if (fill) {
        pack_uint(&h->messages, described->type->size, 4);
        pack_bytes(&h->messages, fill, described->type->size);
    }
    message_end(h, start);
}

static void add_pipeline(header *h, const store_value *described)
{
    const size_t start = message_begin(h, HDF5_MESSAGE_PIPELINE, HDF5_MESSAGE_IS_CONSTANT);
    pipeline_message_encode(&h->messages,
                            &(hdf5_pipeline){described->filter_count, described->filters});
    message_end(h, start);
}

/* Adds all messages up to the layout's class. The caller adds the rest of that one, and ends it. */
static size_t begin_layout(header *h, const store_value *described, tenlode_layout layout,
                           const void *fill)
{
    header_add_dataspace(h, described);
    header_add_datatype(h, described->type);
    add_fill(h, described, layout, fill);
    if (described->filter_count)
        add_pipeline(h, described);
    const size_t start = message_begin(h, HDF5_MESSAGE_LAYOUT, 0);
    pack_uint(&h->messages, 3, 1);
    pack_uint(&h->messages,
              layout == TENLODE_LAYOUT_COMPACT   ? HDF5_LAYOUT_COMPACT
              : layout == TENLODE_LAYOUT_CHUNKED ? HDF5_LAYOUT_CHUNKED
                                                 : HDF5_LAYOUT_CONTIGUOUS,
              1);
    return start;
}

static void describe_contiguous(header *h, const store_value *described, const void *fill,
                                uint64_t address)
{
    const size_t start = begin_layout(h, described, TENLODE_LAYOUT_CONTIGUOUS, fill);
    pack_uint(&h->messages, address, WORD);
    pack_uint(&h->messages, bytes_of(described), WORD);
    message_end(h, start);
}

static void describe_compact(header *h, const store_definition *definition, const void *elements)
{
    packer *p = &h->messages;
    const size_t size = (size_t)bytes_of(&definition->value);
    const size_t start =
        begin_layout(h, &definition->value, TENLODE_LAYOUT_COMPACT, definition->fill);
    pack_uint(p, size, 2);
    if (elements)
        pack_bytes(p, elements, size);
    else
        pack_zeros(p, size);
    if (!elements && definition->fill && !p->failed)
        repeat(p->data.bytes + p->data.size - size, size, definition->fill,
               definition->value.type->size);
    message_end(h, start);
}

static tenlode_status fill_the_rest(writer *w, open_tensor *t, tenlode_error *err)
{
    if (!t->fill || t->is_filled || t->address == HDF5_UNDEFINED)
        return TENLODE_OK;
    const size_t size = t->value.type->size;
    const uint64_t per_run = min_u64(ceil_div(FILL_RUN_BYTES, size), t->value.count - t->written);
    uint8_t *run = buffer_reuse(&w->elements, per_run * size);
    if (!run)
        return error_memory(err);
    repeat(run, (size_t)per_run * size, t->fill, size);
    for (uint64_t at = t->written; at < t->value.count; at += per_run)
        TRY(output_write_at(&w->out, t->address + at * size, run,
                            (size_t)min_u64(per_run, t->value.count - at) * size, err));
    t->is_filled = true;
    return TENLODE_OK;
}

tenlode_status tensor_describe(writer *w, open_tensor *t, header *h, tenlode_error *err)
{
    const store_value *described = &t->value;
    if (described->layout != TENLODE_LAYOUT_CHUNKED) {
        TRY(fill_the_rest(w, t, err));
        describe_contiguous(h, described, t->fill, t->address);
        return header_status(h, err);
    }
    uint64_t index = HDF5_UNDEFINED;
    TRY(chunks_write_index(w, t, &index, err));
    const size_t start = begin_layout(h, described, TENLODE_LAYOUT_CHUNKED, t->fill);
    pack_uint(&h->messages, described->rank + 1, 1);
    pack_uint(&h->messages, index, WORD);
    for (uint32_t axis = 0; axis < described->rank; axis++)
        pack_uint(&h->messages, described->chunk[axis], 4);
    pack_uint(&h->messages, described->type->size, 4);
    message_end(h, start);
    return header_status(h, err);
}

/* The elements as the file holds them: a copy, if their strings had to go to the heap. */
static tenlode_status with_handles(writer *w, const tenlode_type *type, uint64_t count,
                                   const void **elements, tenlode_error *err)
{
    if (!*elements || !type_has_handles(type))
        return TENLODE_OK;
    w->elements.size = 0;
    if (!buffer_append(&w->elements, *elements, (size_t)count * type->size))
        return error_memory(err);
    *elements = w->elements.bytes;
    return string_heap_take(&w->strings, &w->out, type, w->elements.bytes, count, err);
}

static tenlode_status write_run(writer *w, open_tensor *t, uint64_t count, const void *elements,
                                tenlode_error *err)
{
    if (t->address == HDF5_UNDEFINED) {
        const uint64_t address = output_end(&w->out);
        TRY(output_reserve(&w->out, bytes_of(&t->value), err));
        t->address = address;
    }
    const size_t size = t->value.type->size;
    return output_write_at(&w->out, t->address + t->written * size, elements, (size_t)count * size,
                           err);
}

static bool is_next_run(const open_tensor *t, const tenlode_range *slice)
{
    slice_runs runs;
    slice_runs_init(&runs, t->value.rank, t->value.shape, slice);
    return runs.total == 1 && runs.stride == 1 && runs.first == t->written;
}

tenlode_status held_tensor_write(writer *w, held_object *held, const tenlode_range *slice,
                                 const void *elements, tenlode_error *err)
{
    open_tensor *t = held ? held->tensor : NULL;
    tenlode_range all[TENLODE_MAX_RANK];
    if (t && !slice) {
        slice_of_all(t->value.rank, t->value.shape, all);
        slice = all;
    }
    const bool is_chunked = t && t->value.layout == TENLODE_LAYOUT_CHUNKED;
    if (!t || !(is_chunked ? chunks_can_take(t, slice) : is_next_run(t, slice)))
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "the direct writer takes a tensor whole or in consecutive slabs");

    const uint64_t count = slice_count(t->value.rank, slice);
    TRY(with_handles(w, t->value.type, count, &elements, err));
    TRY(is_chunked ? held_chunks_write(w, t, slice, elements, err)
                   : write_run(w, t, count, elements, err));
    t->written += count;
    if (t->written < t->value.count || t->value.has_max_shape)
        return TENLODE_OK;
    TRY(tensor_describe(w, t, &held->header, err));
    tensor_free(t);
    held->tensor = NULL;
    return TENLODE_OK;
}

tenlode_status tensor_check(writer *w, const store_definition *definition, tenlode_error *err)
{
    const tenlode_type *type = definition->value.type;
    /* All elements would share one string, which libhdf5 frees when it overwrites any of them. */
    if (definition->fill && type_has_handles(type))
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "the direct writer has no fill values for variable-length strings");
    if (!definition->fill && !type->field_count && !type->label_count)
        return TENLODE_OK;
    header_reset(&w->draft);
    header_add_datatype(&w->draft, type);
    add_fill(&w->draft, &definition->value, TENLODE_LAYOUT_AUTO, definition->fill);
    return header_status(&w->draft, err);
}

static tenlode_status open_tensor_for(held_object *held, const store_definition *definition,
                                      tenlode_error *err)
{
    open_tensor *t = held->tensor = calloc(1, sizeof *t);
    if (!t)
        return error_memory(err);
    const tenlode_type *type = definition->value.type;
    t->value = definition->value;
    t->address = HDF5_UNDEFINED;
    if (t->value.layout == TENLODE_LAYOUT_AUTO)
        t->value.layout = TENLODE_LAYOUT_CONTIGUOUS;
    if (!(t->value.type = type_clone(type, &t->memory)) ||
        !(t->value.filters = filters_clone(t->value.filters, t->value.filter_count, &t->memory)) ||
        (definition->fill && !(t->fill = arena_copy(&t->memory, definition->fill, type->size))))
        return error_memory(err);
    return TENLODE_OK;
}

tenlode_status held_tensor_define(writer *w, held_object *held, const store_definition *definition,
                                  const void *elements, tenlode_error *err)
{
    const store_value *described = &definition->value;
    const uint64_t size = bytes_of(described);
    const bool is_small = elements && size > 0 && size <= LARGEST_AUTO_COMPACT;
    const bool is_compact = described->layout == TENLODE_LAYOUT_COMPACT ||
                            (described->layout == TENLODE_LAYOUT_AUTO && is_small);
    if (described->layout == TENLODE_LAYOUT_CHUNKED || (!is_compact && !elements && size > 0)) {
        TRY(open_tensor_for(held, definition, err));
        return elements && size > 0 ? held_tensor_write(w, held, NULL, elements, err) : TENLODE_OK;
    }

    TRY(with_handles(w, described->type, described->count, &elements, err));
    if (is_compact) {
        describe_compact(&held->header, definition, elements);
    } else {
        describe_contiguous(&held->header, described, definition->fill,
                            size ? output_end(&w->out) : HDF5_UNDEFINED);
        TRY(output_append(&w->out, elements, (size_t)size, err));
    }
    return header_status(&held->header, err);
}

void tensor_free(open_tensor *t)
{
    if (!t)
        return;
    arena_free(&t->memory);
    buffer_free(&t->chunks.data);
    buffer_free(&t->rows);
    free(t);
}
