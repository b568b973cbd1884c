#include "stores/hdf5/tensor_read.h"

#include <stdlib.h>

#include "base/slice.h"
#include "stores/hdf5/format/dataspace.h"
#include "stores/hdf5/format/fill_value.h"

tenlode_status hdf5_describe_type(hdf5_store *h, tenlode_error *err)
{
    const header_message message = h->header.first[HDF5_MESSAGE_DATATYPE];

    return type_cache_get(&h->types, &h->shared, header_message_body(&h->header, message),
                          message.flags & HDF5_MESSAGE_IS_SHARED, &h->current.value.type, err);
}

static tenlode_status describe_chunks(hdf5_store *h, tenlode_error *err)
{
    store_value *value = &h->current.value;
    stored_tensor *tensor = &h->tensor;
    cursor message;

    stored_pipeline_clear(&tensor->pipeline);
    if (header_has(&h->header, HDF5_MESSAGE_PIPELINE)) {
        TRY(message_of(&h->shared, &h->header, HDF5_MESSAGE_PIPELINE, &message, err));
        TRY(pipeline_message_decode(message, &tensor->pipeline, err));
    }
    value->filters = tensor->pipeline.steps.filters;
    value->filter_count = tensor->pipeline.steps.count;
    return TENLODE_OK;
}

tenlode_status hdf5_describe_tensor(hdf5_store *h, tenlode_error *err)
{
    const object_header *header = &h->header;
    const hdf5_extent *file = &h->source.file;
    store_value *value = &h->current.value;
    cursor space;

    if (!header_has(header, HDF5_MESSAGE_DATATYPE) || !header_has(header, HDF5_MESSAGE_DATASPACE) ||
        !header_has(header, HDF5_MESSAGE_LAYOUT))
        return error_damaged_at(err, "object header", header->address,
                                "describes no group, tensor or type");
    TRY(hdf5_describe_type(h, err));
    TRY(message_of(&h->shared, header, HDF5_MESSAGE_DATASPACE, &space, err));
    TRY(dataspace_decode(space, file, value, value->max_shape, err));
    for (uint32_t axis = 0; axis < value->rank; axis++)
        value->has_max_shape |= value->max_shape[axis] > value->shape[axis];
    TRY(layout_decode(header_body(header, HDF5_MESSAGE_LAYOUT), file, value, &h->tensor.layout,
                      err));
    return value->layout == TENLODE_LAYOUT_CHUNKED ? describe_chunks(h, err) : TENLODE_OK;
}

/* What the elements of the current value are kept in, if that is not this file; or NULL. */
static const char *outside_storage(const hdf5_store *h)
{
    const tenlode_layout layout = h->current.value.layout;

    if (layout == TENLODE_LAYOUT_VIRTUAL)
        return "virtual dataset";
    if (layout == TENLODE_LAYOUT_CONTIGUOUS && header_has(&h->header, HDF5_MESSAGE_EXTERNAL_FILES))
        return "external storage";
    return NULL;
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
    const uint64_t address = h->tensor.layout.address, size = value->count * value->type->size;
    cursor view;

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
    tenlode_range all[TENLODE_MAX_RANK];

    TRY(stored_pipeline_check(&h->tensor.pipeline, err));
    TRY(load_fill(h, err));
    if (!h->chunks && !(h->chunks = calloc(1, sizeof *h->chunks)))
        return error_memory(err);
    slice_of_all(value->rank, value->shape, all);
    const chunk_request request = {h->described, &h->tensor, slice ? slice : all,
                                   sink,         h->threads, &h->fill};
    return chunks_read(h->chunks, &h->source, &request, err);
}

tenlode_status hdf5_read(store *s, const tenlode_range *slice, store_sink *sink, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    const store_value *value = &h->current.value;
    const char *outside = outside_storage(h);

    if (outside)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "%s", outside);
    if (value->layout == TENLODE_LAYOUT_CONTIGUOUS)
        return read_contiguous(h, slice, sink, err);
    if (value->layout == TENLODE_LAYOUT_CHUNKED)
        return read_chunked(h, slice, sink, err);
    deliver_from_memory(value, h->tensor.layout.compact, slice, sink);
    return TENLODE_OK;
}

tenlode_status hdf5_fill(store *s, const void **element, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);

    TRY(load_fill(h, err));
    *element = h->fill.size ? h->fill.bytes : NULL;
    return TENLODE_OK;
}

void tensors_forget(hdf5_store *h)
{
    if (h->chunks)
        chunk_cache_free(&h->chunks->cache);
}

void tensors_free(hdf5_store *h)
{
    buffer_free(&h->fill);
    stored_pipeline_free(&h->tensor.pipeline);
    if (h->chunks)
        chunk_reader_free(h->chunks);
    free(h->chunks);
}
