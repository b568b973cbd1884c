#include "stores/hdf5/tensor_read.h"

#include <stdlib.h>

#include "base/slice.h"
#include "stores/hdf5/chunk_keeping.h"
#include "stores/hdf5/chunk_store.h"
#include "stores/hdf5/element_writer.h"
#include "stores/hdf5/format/dataspace.h"

static inline tenlode_status decode_type(hdf5_store *h, const object_header *header,
                                         store_value *value, tenlode_error *err)
{
    const header_message message = header->first[HDF5_MESSAGE_DATATYPE];
    const cursor body = header_message_body(header, message);
    const bool is_shared = message.flags & HDF5_MESSAGE_IS_SHARED;

    h->described = 0; /* its type may not outlast this one */
    if (is_shared)
        value->type_id = shared_message_address(body, &h->source.file);
    return type_cache_get(&h->types, &h->shared, body, is_shared, &value->type, err);
}

tenlode_status hdf5_describe_type(hdf5_store *h, tenlode_error *err)
{
    return decode_type(h, &h->header, &h->current.value, err);
}

static tenlode_status decode_filters(hdf5_store *h, const object_header *header, store_value *value,
                                     stored_pipeline *pipeline, tenlode_error *err)
{
    cursor message;

    TRY(message_of(&h->shared, header, HDF5_MESSAGE_PIPELINE, &message, err));
    TRY(pipeline_message_decode(message, pipeline, err));
    value->filters = pipeline->steps.filters;
    value->filter_count = pipeline->steps.count;
    return TENLODE_OK;
}

tenlode_status tensor_decode(hdf5_store *h, const object_header *header, store_value *value,
                             stored_tensor *tensor, tenlode_error *err)
{
    const hdf5_extent *file = &h->source.file;
    cursor space;

    if (!header_has(header, HDF5_MESSAGE_DATATYPE) || !header_has(header, HDF5_MESSAGE_DATASPACE) ||
        !header_has(header, HDF5_MESSAGE_LAYOUT))
        return error_damaged_at(err, "object header", header->address,
                                "describes no group, tensor or type");
    TRY(decode_type(h, header, value, err));
    TRY(message_of(&h->shared, header, HDF5_MESSAGE_DATASPACE, &space, err));
    TRY(dataspace_decode(space, file, value, value->max_shape, err));
    for (uint32_t axis = 0; axis < value->rank; axis++)
        value->has_max_shape |= value->max_shape[axis] > value->shape[axis];
    TRY(layout_decode(header_body(header, HDF5_MESSAGE_LAYOUT), file, value, &tensor->layout, err));
    value->is_external = value->layout == TENLODE_LAYOUT_CONTIGUOUS &&
                         header_has(header, HDF5_MESSAGE_EXTERNAL_FILES);
    if (value->layout != TENLODE_LAYOUT_CHUNKED || !header_has(header, HDF5_MESSAGE_PIPELINE))
        return TENLODE_OK;
    return decode_filters(h, header, value, &tensor->pipeline, err);
}

tenlode_status hdf5_describe_tensor(hdf5_store *h, tenlode_error *err)
{
    store_value *value = &h->current.value;

    if (!h->open || h->open->value.layout == TENLODE_LAYOUT_COMPACT)
        return tensor_decode(h, &h->header, value, &h->tensor, err);
    const store_value *own = &h->open->value;
    memcpy(value, own, offsetof(store_value, shape));
    for (uint32_t axis = 0; axis < own->rank; axis++) {
        value->shape[axis] = own->shape[axis];
        value->chunk[axis] = own->chunk[axis];
        value->max_shape[axis] = own->max_shape[axis];
    }
    h->tensor.layout = h->open->stored.layout;
    return TENLODE_OK;
}

static tenlode_status load_fill(hdf5_store *h, tenlode_error *err)
{
    fill_rules rules;

    h->fill.size = 0;
    if (h->current.kind != TENLODE_KIND_TENSOR)
        return TENLODE_OK;
    return fill_value_read(&h->shared, &h->header, h->current.value.type->size, &rules, &h->fill,
                           err);
}

static tenlode_status read_unwritten(hdf5_store *h, const tenlode_range *slice, store_sink *sink,
                                     tenlode_error *err)
{
    const store_value *value = &h->current.value;

    TRY(load_fill(h, err));
    if (sink_discards(sink))
        return TENLODE_OK;
    TRY(fill_value_spell_out(&h->fill, value->type->size, err));
    sink_put_strided(sink, 0, h->fill.bytes, 0,
                     slice ? slice_count(value->rank, slice) : value->count);
    return TENLODE_OK;
}

static void deliver_from_memory(const store_value *value, const uint8_t *elements,
                                const tenlode_range *slice, store_sink *sink)
{
    if (slice)
        sink_put_slice(sink, elements, value->rank, value->shape, slice);
    else
        sink_put(sink, 0, elements, (size_t)value->count);
}

static tenlode_status read_contiguous(hdf5_store *h, const tenlode_range *slice, store_sink *sink,
                                      tenlode_error *err)
{
    const store_value *value = &h->current.value;
    const hdf5_extent *file = &h->source.file;
    const uint64_t address = current_tensor(h)->layout.address;
    const uint64_t size = value->count * value->type->size;
    cursor view;

    if (h->open)
        TRY(contiguous_fill(h, h->open, value->count, err));
    if (address == HDF5_UNDEFINED)
        return read_unwritten(h, slice, sink, err);
    if (size > BLOCK_SIZE)
        return sink_read_slice(sink, pager_reader(file->pager), file->base + address, value->rank,
                               value->shape, slice, h->threads, err);
    TRY(source_view(&h->source, address, size, "data", &view, err));
    deliver_from_memory(value, view.next, slice, sink);
    return TENLODE_OK;
}

static tenlode_status read_chunked(hdf5_store *h, const tenlode_range *slice, store_sink *sink,
                                   tenlode_error *err)
{
    const store_value *value = &h->current.value;
    const stored_tensor *tensor = current_tensor(h);
    const hdf5_pipeline pipeline = tensor_pipeline(tensor);
    tenlode_range all[TENLODE_MAX_RANK];

    TRY(pipeline_check_decoding(&pipeline, err));
    TRY(load_fill(h, err));
    TRY(chunks_prepare(h, err));
    if (!slice)
        slice_of_all(value->rank, value->shape, all);
    const chunk_request request = {.cache = h->chunk_cache,
                                   .owner = h->open ? &h->open->chunks : NULL,
                                   .id = h->open ? 0 : h->described,
                                   .tensor = tensor,
                                   .slice = slice ? slice : all,
                                   .sink = sink,
                                   .threads = h->threads,
                                   .fill = &h->fill};
    return chunks_read(h->chunks, &h->source, &request, err);
}

static tenlode_status read_elements(store *s, const tenlode_range *slice, store_sink *sink,
                                    tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    const store_value *value = &h->current.value;

    if (value->is_external || value->layout == TENLODE_LAYOUT_VIRTUAL)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "%s",
                         value->is_external ? "external storage" : "virtual dataset");
    /* This carries out writes, and one that fails midway would pass for stored at the commit. */
    if (h->open)
        TRY(hdf5_spoil(h, chunks_expose(h, h->open, slice, err), err));
    if (value->layout == TENLODE_LAYOUT_CONTIGUOUS)
        return read_contiguous(h, slice, sink, err);
    if (value->layout == TENLODE_LAYOUT_CHUNKED)
        return read_chunked(h, slice, sink, err);
    deliver_from_memory(value, h->tensor.layout.compact, slice, sink);
    return TENLODE_OK;
}

tenlode_status hdf5_read(store *s, const tenlode_range *slice, store_sink *sink, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);

    if (!sink->field || h->editor || !h->described)
        return read_elements(s, slice, sink, err);
    const field_request request = {s,     read_elements,          h->described, &h->current.value,
                                   slice, &h->chunk_cache->budget};
    return field_cache_read(&h->fields, &request, sink, err);
}

tenlode_status hdf5_fill(store *s, const void **element, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);

    TRY(load_fill(h, err));
    *element = h->fill.size ? h->fill.bytes : NULL;
    return TENLODE_OK;
}

void tensors_init(hdf5_store *h, const hdf5_store *origin, uint64_t cache_memory)
{
    h->tensor.value = &h->current.value;
    h->chunk_cache = origin ? origin->chunk_cache : &h->own_chunks;
    if (!origin)
        chunk_cache_init(h->chunk_cache, cache_memory);
}

void tensors_forget(hdf5_store *h)
{
    chunk_cache_forget(h->chunk_cache);
}

void tensors_free(hdf5_store *h)
{
    buffer_free(&h->fill);
    scratch_close(&h->spill);
    field_cache_free(&h->fields, &h->chunk_cache->budget);
    pattern_free(&h->last_defined);
    arena_free(&h->storage);
    if (h->chunk_cache == &h->own_chunks)
        chunk_cache_free(h->chunk_cache);
    stored_pipeline_free(&h->tensor.pipeline);
    if (h->chunks)
        chunk_reader_free(h->chunks);
    free(h->chunks);
}
