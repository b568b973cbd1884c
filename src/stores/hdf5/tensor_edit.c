#include "stores/hdf5/tensor_edit.h"

#include <stdlib.h>

#include "base/slice.h"
#include "stores/hdf5/chunk_store.h"
#include "stores/hdf5/chunk_writer.h"
#include "stores/hdf5/element_writer.h"
#include "stores/hdf5/format/dataspace.h"
#include "stores/hdf5/tensor_read.h"
#include "stores/hdf5/tensor_resize.h"

/* The pager holds a page for each write, so it has room for few that are smaller than this. */
#define SMALL_WRITE 512

static bool is_chunked(const open_tensor *t)
{
    return t->value.layout == TENLODE_LAYOUT_CHUNKED;
}

static tenlode_status open_chunks(hdf5_store *h, open_tensor *t, tenlode_error *err)
{
    data_layout *layout = &t->stored.layout;

    if (t->value.rank == 0)
        return error_damaged(err, "damaged layout message");
    /* Reads have filed its chunks under its id, which will not notice what changes from now on. */
    tensors_forget(h);
    /* libhdf5 frees a single chunk that it cuts off, but leaves its address in the header. */
    if (layout->index_type == HDF5_INDEX_SINGLE && t->value.count == 0)
        layout->address = HDF5_UNDEFINED;
    if (layout->index_type == HDF5_INDEX_IMPLICIT)
        t->stored_rows = UINT64_MAX;
    else if (layout->address != HDF5_UNDEFINED)
        t->stored_rows = ceil_div(t->value.shape[0], t->value.chunk[0]);
    return chunks_prepare(h, err);
}

/* Each band lies in one piece: the last axes are whole, and those before the cut have one index. */
static void choose_bands(store_value *value)
{
    uint64_t room = BAND_BYTES / value->type->size;

    for (uint32_t axis = value->rank; axis-- > 0; room /= max_u64(value->shape[axis], 1))
        value->chunk[axis] = max_u64(min_u64(value->shape[axis], room), 1);
}

static tenlode_status describe(hdf5_store *h, const object_header *header, open_tensor *t,
                               tenlode_error *err)
{
    store_value *value = &t->value;
    data_layout *layout = &t->stored.layout;

    TRY(tensor_decode(h, header, value, &t->stored, err));
    if (!(value->type = type_clone(value->type, &t->memory)))
        return error_memory(err);
    TRY(fill_value_read(&h->shared, header, value->type->size, &t->rules, &t->fill, err));
    t->has_handles = type_has_handles(value->type);
    t->is_lossy = filters_are_lossy(value->filters, value->filter_count);
    if (layout->compact)
        t->compact_at = (uint32_t)(layout->compact - header_body(header, HDF5_MESSAGE_LAYOUT).next);
    layout->compact = NULL;
    layout->own_part = (cursor){0};
    t->flushed = *layout;
    if (is_chunked(t))
        return open_chunks(h, t, err);
    choose_bands(value);
    t->filled = layout->address == HDF5_UNDEFINED ? 0 : value->count;
    return TENLODE_OK;
}

tenlode_status tensor_open(hdf5_store *h, const object_header *header, open_tensor **out,
                           tenlode_error *err)
{
    open_tensor *t = calloc(1, sizeof *t);

    *out = NULL;
    if (!t)
        return error_memory(err);
    chunk_ring_init(&t->chunks);
    t->stored.value = &t->value;
    const tenlode_status status = describe(h, header, t, err);
    if (status == TENLODE_OK)
        *out = t;
    else
        tensor_close(h, t);
    return status;
}

void tensor_close(hdf5_store *h, open_tensor *t)
{
    if (!t)
        return;
    chunk_cache_drop_all(h->chunk_cache, &t->chunks);
    stored_pipeline_free(&t->stored.pipeline);
    buffer_free(&t->fill);
    arena_free(&t->memory);
    free(t);
}

/* Passes on the result of a step whose failure leaves a change half made. */
static tenlode_status midway(open_tensor *t, tenlode_status status)
{
    t->is_half_changed |= status != TENLODE_OK;
    return status;
}

bool tensor_is_half_changed(const open_tensor *t)
{
    return t->is_half_changed;
}

static tenlode_status prepare_change(hdf5_store *h, open_tensor *t, tenlode_error *err)
{
    const hdf5_pipeline pipeline = tensor_pipeline(&t->stored);

    if (t->is_writable)
        return TENLODE_OK;
    if (t->value.is_external || t->value.layout == TENLODE_LAYOUT_VIRTUAL)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "cannot write through %s",
                         t->value.is_external ? "external storage" : "a virtual dataset");
    TRY(pipeline_check_encoding(&pipeline, err));
    TRY(pipeline_check_decoding(&pipeline, err));
    TRY(midway(t, chunks_mark_edges(h, t, err)));
    t->is_writable = true;
    return TENLODE_OK;
}

static void note_write(open_tensor *t, const chunk_overlap *overlap)
{
    const uint64_t size = t->value.type->size;
    const uint64_t distance =
        max_u64(overlap->first, t->last_written) - min_u64(overlap->first, t->last_written);

    t->is_hopping =
        !t->has_handles && overlap->taken * size < SMALL_WRITE && distance * size > BAND_BYTES;
    t->last_written = overlap->first;
}

/* New storage is filled only as far as a write needs, so slabs in order write each byte once. */
static tenlode_status write_contiguous(hdf5_store *h, open_tensor *t, const tenlode_range *slice,
                                       const chunk_overlap *overlap, element_source from,
                                       tenlode_error *err)
{
    const uint64_t size = t->value.type->size, end = overlap->last + 1;
    uint64_t *address = &t->stored.layout.address;

    if (*address == HDF5_UNDEFINED)
        TRY(source_allocate(&h->source, t->value.count * size, address, err));
    note_write(t, overlap);
    if (overlap->first < t->filled || overlap->taken < end - overlap->first) {
        TRY(contiguous_fill(h, t, end, err));
        if (t->chunks.after == &t->chunks && !t->is_hopping && !write_is_scattered(t, overlap))
            return elements_write(h, t, overlap, *address, from, err);
        TRY(chunks_prepare(h, err));
        return chunks_write(h, t, slice, from, err);
    }
    TRY(contiguous_fill(h, t, overlap->first, err));
    t->filled = end;
    return source_write(&h->source, *address + overlap->first * size, from.bytes,
                        (size_t)(overlap->taken * size), err);
}

static tenlode_status write_stored(hdf5_store *h, open_tensor *t, object_header *header,
                                   const tenlode_range *slice, const void *elements,
                                   tenlode_error *err)
{
    const element_source from = {elements, t->value.type->size};
    chunk_overlap overlap;

    if (is_chunked(t))
        return chunks_write(h, t, slice, from, err);
    chunk_overlap_init(&overlap, &t->value, slice, NULL);
    if (t->value.layout == TENLODE_LAYOUT_CONTIGUOUS)
        return write_contiguous(h, t, slice, &overlap, from, err);
    uint8_t *body = header_edit(header, header->first[HDF5_MESSAGE_LAYOUT]);
    return elements_put(h, t, &overlap, body + t->compact_at, from, err);
}

tenlode_status tensor_write(hdf5_store *h, open_tensor *t, object_header *header,
                            const tenlode_type *type, const tenlode_range *slice,
                            const void *elements, tenlode_error *err)
{
    tenlode_range all[TENLODE_MAX_RANK];
    buffer stored = {0};

    TRY(prepare_change(h, t, err));
    if (t->value.count == 0)
        return TENLODE_OK;
    if (!slice) {
        slice_of_all(t->value.rank, t->value.shape, all);
        slice = all;
    }
    if (t->is_lossy)
        TRY(chunks_check_lossless(h, t, slice, false, err));
    if (!t->has_handles)
        return midway(t, write_stored(h, t, header, slice, elements, err));

    tenlode_status status = elements_store(h, type, t->value.type, elements,
                                           slice_count(t->value.rank, slice), &stored, err);
    if (status == TENLODE_OK)
        status = midway(t, write_stored(h, t, header, slice, stored.bytes, err));
    buffer_free(&stored);
    return status;
}

tenlode_status tensor_write_chunk(hdf5_store *h, open_tensor *t, const store_chunk *chunk,
                                  tenlode_error *err)
{
    const store_value *value = &t->value;
    const uint32_t unfiltered = chunk_unfiltered_mask(&t->stored);
    store_chunk stored = *chunk;
    uint64_t cell[TENLODE_MAX_RANK];

    if (!is_chunked(t))
        return error_set(err, TENLODE_ERR_ARGUMENT, "the tensor has no chunks");
    for (uint32_t axis = 0; axis < value->rank; axis++) {
        if (chunk->offset[axis] >= value->shape[axis] || chunk->offset[axis] % value->chunk[axis])
            return error_set(err, TENLODE_ERR_SHAPE, "no chunk starts at %" PRIu64 " on axis %u",
                             chunk->offset[axis], axis);
        cell[axis] = chunk->offset[axis] / value->chunk[axis];
    }
    stored.skip_mask &= unfiltered;
    if (chunk->size == 0 ||
        (stored.skip_mask == unfiltered && chunk->size != t->stored.layout.chunk_size))
        return error_set(err, TENLODE_ERR_SHAPE, "a chunk cannot have %" PRIu64 " bytes",
                         chunk->size);
    TRY(midway(t, chunks_mark_edges(h, t, err)));
    return midway(t, chunk_overwrite(h, t, cell, &stored, err));
}

static tenlode_status check_shape(const hdf5_store *h, const open_tensor *t, const uint64_t *shape,
                                  tenlode_error *err)
{
    const store_value *value = &t->value;
    uint64_t size = 0;

    for (uint32_t axis = 0; axis < value->rank; axis++) {
        if (shape[axis] > value->max_shape[axis])
            return error_set(err, TENLODE_ERR_SHAPE, "axis %u cannot grow past %" PRIu64, axis,
                             value->max_shape[axis]);
        TRY(dataspace_check_extent(&h->source.file, shape[axis], err));
    }
    if (!checked_count(value->rank, shape, &size) || !checked_mul(size, value->type->size, &size))
        return error_set(err, TENLODE_ERR_LIMIT, "its shape comes to 2^64 bytes or more");
    return TENLODE_OK;
}

tenlode_status tensor_resize(hdf5_store *h, open_tensor *t, const uint64_t *shape,
                             tenlode_error *err)
{
    store_value *value = &t->value;

    if (!is_chunked(t))
        return memcmp(shape, value->shape, value->rank * sizeof *shape) == 0
                   ? TENLODE_OK
                   : error_set(err, TENLODE_ERR_UNSUPPORTED, "only chunked tensors are resized");
    TRY(check_shape(h, t, shape, err));
    if (t->is_lossy)
        TRY(chunks_check_lossless_resize(h, t, shape, err));
    /* Also if no chunk changes: an append must be refused before its tensor has grown. */
    TRY(prepare_change(h, t, err));
    TRY(midway(t, chunks_resize(h, t, shape, err)));
    value->has_max_shape = false;
    for (uint32_t axis = 0; axis < value->rank; axis++)
        value->has_max_shape |= value->max_shape[axis] > shape[axis];
    return TENLODE_OK;
}

tenlode_status tensors_store_chunks(hdf5_store *h, tenlode_error *err)
{
    return chunks_store_dirty(h, NULL, err);
}

static tenlode_status flush_shape(const hdf5_store *h, const open_tensor *t, object_header *header,
                                  tenlode_error *err)
{
    const header_message old = header->first[HDF5_MESSAGE_DATASPACE];

    if (!(old.flags & HDF5_MESSAGE_IS_SHARED) &&
        dataspace_update(header_edit(header, old), &h->source.file, &t->value))
        return TENLODE_OK;
    dataspace_encode(header_begin(header, HDF5_MESSAGE_DATASPACE, 0, 0), &h->source.file,
                     &t->value);
    return header_end_as(header, old, err);
}

tenlode_status tensor_flush(hdf5_store *h, open_tensor *t, object_header *header,
                            tenlode_error *err)
{
    const data_layout *layout = &t->stored.layout, *old = &t->flushed;

    TRY(chunks_store_dirty(h, t, err));
    TRY(contiguous_fill(h, t, t->value.count, err));
    if (t->is_reshaped)
        TRY(flush_shape(h, t, header, err));
    t->is_reshaped = false;
    if (layout->address != old->address || layout->chunk_flags != old->chunk_flags ||
        layout->single_size != old->single_size ||
        layout->single_skip_mask != old->single_skip_mask) {
        layout_update(header_edit(header, header->first[HDF5_MESSAGE_LAYOUT]), &h->source.file,
                      layout);
        t->flushed = *layout;
    }
    return TENLODE_OK;
}

static tenlode_status release_mappings(hdf5_store *h, const data_layout *layout, tenlode_error *err)
{
    const heap_id id = {layout->address, layout->heap_index};
    cursor unused;

    if (heap_id_is_null(id))
        return TENLODE_OK;
    TRY(global_heap_object(&h->source, &h->strings, id, &unused, err));
    return global_heap_release(&h->heap, id, err);
}

static tenlode_status release_open(hdf5_store *h, open_tensor *t, const object_header *header,
                                   tenlode_error *err)
{
    const store_value *value = &t->value;
    const uint64_t address = t->stored.layout.address;

    if (is_chunked(t))
        return chunks_release(h, t, err);
    chunk_cache_drop_all(h->chunk_cache, &t->chunks);
    if (value->layout == TENLODE_LAYOUT_VIRTUAL)
        return release_mappings(h, &t->stored.layout, err);
    if (value->layout == TENLODE_LAYOUT_COMPACT && t->has_handles)
        return elements_release(h, t, header_body(header, HDF5_MESSAGE_LAYOUT).next + t->compact_at,
                                value->count, err);
    if (value->layout != TENLODE_LAYOUT_CONTIGUOUS || t->value.is_external || value->count == 0 ||
        address == HDF5_UNDEFINED)
        return TENLODE_OK;
    if (t->has_handles)
        TRY(elements_release_at(h, t, address, t->filled, err));
    return source_release(&h->source, address, value->count * value->type->size, err);
}

/* Most tensors are small and plain, and are not worth opening. */
static tenlode_status release_plain(hdf5_store *h, const object_header *header, bool *is_released,
                                    tenlode_error *err)
{
    stored_tensor stored = {0};
    store_value value;

    memset(&value, 0, offsetof(store_value, shape));
    const tenlode_status status = tensor_decode(h, header, &value, &stored, err);
    stored_pipeline_free(&stored.pipeline);
    TRY(status);
    *is_released = tensor_is_plain(&value);
    if (!*is_released || value.count == 0)
        return TENLODE_OK;
    return source_release(&h->source, stored.layout.address, value.count * value.type->size, err);
}

tenlode_status tensor_release(hdf5_store *h, open_tensor *t, const object_header *header,
                              tenlode_error *err)
{
    bool is_released = false;

    if (t)
        return release_open(h, t, header, err);
    TRY(release_plain(h, header, &is_released, err));
    if (is_released)
        return TENLODE_OK;
    TRY(tensor_open(h, header, &t, err));
    const tenlode_status status = release_open(h, t, header, err);
    tensor_close(h, t);
    return status;
}
