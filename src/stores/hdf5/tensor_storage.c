/* Tells what storage the current tensor has. */
#include "base/slice.h"
#include "stores/hdf5/chunk_store.h"
#include "stores/hdf5/format/chunk_index.h"
#include "stores/hdf5/format/external_files.h"
#include "stores/hdf5/format/virtual_mappings.h"
#include "stores/hdf5/objects.h"
#include "stores/hdf5/tensor_read.h"

typedef struct box_pass {
    const store_value *value;
    store_box_visitor *visit;
    void *context;
} box_pass;

typedef struct raw_pass {
    source *source;
    stored_tensor tensor;
    store_value value;
    store_chunk_visitor *visit;
    void *context;
    uint64_t budget;
    buffer bytes;
} raw_pass;

static tenlode_status store_waiting(hdf5_store *h, tenlode_error *err)
{
    return h->open ? hdf5_spoil(h, chunks_store_dirty(h, h->open, err), err) : TENLODE_OK;
}

static tenlode_status visit_chunks(hdf5_store *h, chunk_visitor *visit, void *context,
                                   tenlode_error *err)
{
    TRY(store_waiting(h, err));
    return chunk_index_visit(&h->source, current_tensor(h), visit, context, err);
}

static tenlode_status visit_box(void *context, const uint64_t *cell, const chunk_place *place,
                                tenlode_error *err)
{
    const box_pass *pass = context;
    const store_value *value = pass->value;
    tenlode_range box[TENLODE_MAX_RANK];

    (void)place;
    for (uint32_t axis = 0; axis < value->rank; axis++) {
        const uint64_t start = cell[axis] * value->chunk[axis];
        box[axis] =
            (tenlode_range){start, min_u64(value->chunk[axis], value->shape[axis] - start), 1};
    }
    return pass->visit(pass->context, box, err);
}

tenlode_status hdf5_boxes(store *s, store_box_visitor *visit, void *context, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    const store_value *value = &h->current.value;
    tenlode_range all[TENLODE_MAX_RANK];

    if (value->count == 0)
        return TENLODE_OK;
    if (value->layout == TENLODE_LAYOUT_CHUNKED)
        return visit_chunks(h, visit_box, &(box_pass){value, visit, context}, err);
    if (value->layout == TENLODE_LAYOUT_CONTIGUOUS &&
        current_tensor(h)->layout.address == HDF5_UNDEFINED && !value->is_external)
        return TENLODE_OK;
    slice_of_all(value->rank, value->shape, all);
    return visit(context, all, err);
}

static tenlode_status visit_raw(void *context, const uint64_t *cell, const chunk_place *place,
                                tenlode_error *err)
{
    raw_pass *pass = context;
    uint64_t offset[TENLODE_MAX_RANK];
    const uint32_t skip_mask = chunk_skip_mask(&pass->tensor, cell, place);

    TRY(chunk_check(&pass->source->file, &pass->tensor, place, skip_mask, &pass->budget, err));
    pass->bytes.size = 0;
    TRY(source_append(pass->source, place->address, place->size, "chunk", &pass->bytes, err));
    for (uint32_t axis = 0; axis < pass->value.rank; axis++)
        offset[axis] = cell[axis] * pass->value.chunk[axis];
    return pass->visit(pass->context,
                       &(store_chunk){offset, skip_mask, place->size, pass->bytes.bytes}, err);
}

tenlode_status hdf5_chunks(store *s, store_chunk_visitor *visit, void *context, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);

    TRY(store_waiting(h, err));
    /* With copies of the description, the visitor may write another tensor of this file. */
    raw_pass pass = {&h->source, *current_tensor(h),           h->current.value, visit,
                     context,    .budget = h->source.file.size};

    pass.tensor.value = &pass.value;
    const tenlode_status status =
        chunk_index_visit(&h->source, &pass.tensor, visit_raw, &pass, err);
    buffer_free(&pass.bytes);
    return status;
}

static tenlode_status add_size(void *context, const uint64_t *cell, const chunk_place *place,
                               tenlode_error *err)
{
    (void)cell;
    return checked_add(*(uint64_t *)context, place->size, context)
               ? TENLODE_OK
               : error_damaged_at(err, "chunk", place->address, "has the wrong size");
}

static tenlode_status measure_storage(hdf5_store *h, uint64_t *size, tenlode_error *err)
{
    const store_value *value = &h->current.value;

    *size = 0;
    if (value->layout == TENLODE_LAYOUT_CHUNKED)
        return visit_chunks(h, add_size, size, err);
    if (value->layout == TENLODE_LAYOUT_COMPACT ||
        (value->layout == TENLODE_LAYOUT_CONTIGUOUS &&
         current_tensor(h)->layout.address != HDF5_UNDEFINED))
        *size = value->count * value->type->size;
    return TENLODE_OK;
}

static tenlode_status list_sources(hdf5_store *h, tenlode_storage *storage, tenlode_error *err)
{
    const heap_id id = {current_tensor(h)->layout.address, current_tensor(h)->layout.heap_index};
    cursor object;

    arena_reset(&h->storage);
    if (h->current.value.is_external)
        return external_files_decode(
            &h->source, header_body(&h->header, HDF5_MESSAGE_EXTERNAL_FILES), &h->storage,
            &storage->externals, &storage->external_count, err);
    if (h->current.value.layout != TENLODE_LAYOUT_VIRTUAL || heap_id_is_null(id))
        return TENLODE_OK;
    TRY(global_heap_object(&h->source, &h->strings, id, &object, err));
    return mappings_decode(object, h->source.file.length_size, &h->storage, &storage->mappings,
                           &storage->mapping_count, err);
}

tenlode_status hdf5_storage(store *s, bool measure, tenlode_storage *storage, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    fill_rules rules;

    TRY(fill_value_read(&h->shared, &h->header, h->current.value.type->size, &rules, &h->fill,
                        err));
    storage->has_fill = rules.is_set;
    storage->fill_time = rules.time;
    storage->needs_hdf5_1_10 = h->superblock.version >= 3 || h->superblock.has_space_strategy ||
                               current_tensor(h)->layout.version >= 4;
    storage->mapping_count = storage->external_count = 0;
    storage->mappings = NULL;
    storage->externals = NULL;
    TRY(list_sources(h, storage, err));
    return measure ? measure_storage(h, &storage->stored_bytes, err) : TENLODE_OK;
}
