#include "stores/hdf5/tensor_resize.h"

#include "base/slice.h"
#include "stores/hdf5/chunk_store.h"
#include "stores/hdf5/chunk_writer.h"
#include "stores/hdf5/element_writer.h"
#include "stores/hdf5/format/chunk_index_edit.h"

typedef struct cell_pass {
    hdf5_store *h;
    open_tensor *t;
    tenlode_range box[TENLODE_MAX_RANK];
    uint32_t axis; /* the one that is cut */
    buffer cells;
    buffer fill;
} cell_pass;

typedef tenlode_status cell_change(cell_pass *pass, const uint64_t *cell, tenlode_error *err);

static bool is_implicit(const open_tensor *t)
{
    return t->stored.layout.index_type == HDF5_INDEX_IMPLICIT;
}

/* Parallel HDF5 relies on every chunk of such a tensor being stored. */
static bool has_every_chunk(const open_tensor *t)
{
    return t->rules.allocation == HDF5_ALLOCATE_EARLY || is_implicit(t);
}

static tenlode_status note_cell(void *context, const uint64_t *cell, const chunk_place *place,
                                tenlode_error *err)
{
    cell_pass *pass = context;

    (void)place;
    return buffer_append(&pass->cells, cell, pass->t->value.rank * sizeof *cell)
               ? TENLODE_OK
               : error_memory(err);
}

/* The stored chunks in the box are listed first, as a change may rearrange the index. */
static tenlode_status change_cells(cell_pass *pass, cell_change *change, tenlode_error *err)
{
    const size_t size = pass->t->value.rank * sizeof(uint64_t);
    chunk_scan scan = {&pass->t->stored, pass->box, note_cell, pass, .wants_unwritten = false};
    tenlode_status status = TENLODE_OK;

    if (pass->t->value.count)
        status = chunk_index_scan(&pass->h->source, &scan, err);
    for (size_t end = pass->cells.size; end > 0 && status == TENLODE_OK; end -= size)
        status = change(pass, (const uint64_t *)(pass->cells.bytes + end - size), err);
    buffer_free(&pass->cells);
    buffer_free(&pass->fill);
    return status;
}

static void start_pass(cell_pass *pass, hdf5_store *h, open_tensor *t)
{
    *pass = (cell_pass){.h = h, .t = t};
    slice_of_all(t->value.rank, t->value.shape, pass->box);
}

/* Takes a stored chunk out of the cache, with the handles in it released. */
static tenlode_status give_up(hdf5_store *h, open_tensor *t, const uint64_t *cell,
                              chunk_place *place, tenlode_error *err)
{
    cached_chunk *chunk = NULL;

    TRY(chunk_get(h, t, cell, &chunk, err));
    if (t->has_handles) {
        TRY(chunk_load(h, chunk, err));
        TRY(elements_release(h, t, chunk->bytes, chunk->size / t->value.type->size, err));
    }
    *place = chunk->place;
    chunk_cache_drop(h->chunk_cache, chunk);
    return TENLODE_OK;
}

static tenlode_status cut_chunk(cell_pass *pass, const uint64_t *cell, tenlode_error *err)
{
    hdf5_store *h = pass->h;
    open_tensor *t = pass->t;
    chunk_place place;

    if (cell[pass->axis] * t->value.chunk[pass->axis] < pass->box[pass->axis].start) {
        if (t->fill.size == 0)
            TRY(fill_value_spell_out(&pass->fill, t->value.type->size, err));
        const element_source fill = {t->fill.size ? t->fill.bytes : pass->fill.bytes, 0};
        return chunk_write(h, t, cell, pass->box, fill, err);
    }
    TRY(give_up(h, t, cell, &place, err));
    if (is_implicit(t))
        return TENLODE_OK;
    TRY(source_release(&h->source, place.address, place.size, err));
    return chunk_index_set(&h->source, &t->stored, cell, &CHUNK_NOWHERE, err);
}

static void set_extent(open_tensor *t, uint32_t axis, uint64_t extent)
{
    t->value.shape[axis] = extent;
    (void)checked_count(t->value.rank, t->value.shape, &t->value.count);
    t->is_reshaped = true;
}

static tenlode_status shrink(hdf5_store *h, open_tensor *t, uint32_t axis, uint64_t extent,
                             tenlode_error *err)
{
    cell_pass pass;

    TRY(chunks_store_dirty(h, t, err));
    start_pass(&pass, h, t);
    pass.axis = axis;
    pass.box[axis] = (tenlode_range){extent, t->value.shape[axis] - extent, 1};
    TRY(change_cells(&pass, cut_chunk, err));
    set_extent(t, axis, extent);
    return TENLODE_OK;
}

static tenlode_status add_blank_chunk(void *context, const uint64_t *cell, const chunk_place *place,
                                      tenlode_error *err)
{
    const cell_pass *pass = context;
    cached_chunk *chunk = NULL;

    (void)place;
    TRY(chunk_get(pass->h, pass->t, cell, &chunk, err));
    if (!chunk_is_dirty(chunk))
        chunk_cache_set_state(pass->h->chunk_cache, chunk, CHUNK_DIRTY);
    return chunks_settle(pass->h, chunk, err);
}

static tenlode_status grow_with_chunks(hdf5_store *h, open_tensor *t, uint32_t axis,
                                       uint64_t extent, tenlode_error *err)
{
    const uint64_t old = t->value.shape[axis], chunk = t->value.chunk[axis];
    const uint64_t spare = (chunk - old % chunk) % chunk;
    cell_pass pass;

    set_extent(t, axis, extent);
    if (extent - old <= spare || t->value.count == 0)
        return TENLODE_OK;
    TRY(chunk_index_reserve(&h->source, &t->stored, err));
    start_pass(&pass, h, t);
    pass.box[axis] = (tenlode_range){old + spare, extent - old - spare, 1};
    return chunk_cells_visit(&t->stored, pass.box, add_blank_chunk, &pass, err);
}

tenlode_status chunks_check_lossless_resize(hdf5_store *h, open_tensor *t, const uint64_t *shape,
                                            tenlode_error *err)
{
    const store_value *value = &t->value;
    tenlode_range edge[TENLODE_MAX_RANK];

    for (uint32_t axis = 0; value->count && axis < value->rank; axis++) {
        const uint64_t kept = min_u64(shape[axis], value->shape[axis]);
        if (shape[axis] == value->shape[axis] || kept % value->chunk[axis] == 0)
            continue;
        slice_of_all(value->rank, value->shape, edge);
        edge[axis] = (tenlode_range){kept - 1, 1, 1};
        TRY(chunks_check_lossless(h, t, edge, true, err));
    }
    return TENLODE_OK;
}

tenlode_status chunks_resize(hdf5_store *h, open_tensor *t, const uint64_t *shape,
                             tenlode_error *err)
{
    for (uint32_t axis = 0; axis < t->value.rank; axis++)
        if (shape[axis] < t->value.shape[axis])
            TRY(shrink(h, t, axis, shape[axis], err));
    for (uint32_t axis = 0; axis < t->value.rank; axis++) {
        if (shape[axis] == t->value.shape[axis])
            continue;
        if (has_every_chunk(t))
            TRY(grow_with_chunks(h, t, axis, shape[axis], err));
        else
            set_extent(t, axis, shape[axis]);
    }
    return TENLODE_OK;
}

static tenlode_status mark_edge(cell_pass *pass, const uint64_t *cell, tenlode_error *err)
{
    stored_tensor *tensor = &pass->t->stored;
    chunk_place place;

    TRY(chunk_index_find(&pass->h->source, tensor, cell, &place, err));
    place.skip_mask = chunk_unfiltered_mask(tensor);
    return chunk_index_set(&pass->h->source, tensor, cell, &place, err);
}

tenlode_status chunks_mark_edges(hdf5_store *h, open_tensor *t, tenlode_error *err)
{
    const store_value *value = &t->value;
    cell_pass pass;

    if (!(t->stored.layout.chunk_flags & HDF5_CHUNKS_EDGES_UNFILTERED) || !value->filter_count)
        return TENLODE_OK;
    chunk_cache_drop_all(h->chunk_cache, &t->chunks);
    for (uint32_t axis = 0; axis < value->rank; axis++) {
        if (value->shape[axis] % value->chunk[axis] == 0)
            continue;
        start_pass(&pass, h, t);
        pass.box[axis] = (tenlode_range){value->shape[axis] - 1, 1, 1};
        TRY(change_cells(&pass, mark_edge, err));
    }
    t->stored.layout.chunk_flags &= ~(uint32_t)HDF5_CHUNKS_EDGES_UNFILTERED;
    return TENLODE_OK;
}

static tenlode_status release_handles(cell_pass *pass, const uint64_t *cell, tenlode_error *err)
{
    chunk_place unused;
    return give_up(pass->h, pass->t, cell, &unused, err);
}

tenlode_status chunks_release(hdf5_store *h, open_tensor *t, tenlode_error *err)
{
    const hdf5_pipeline pipeline = tensor_pipeline(&t->stored);
    tenlode_error unused;
    cell_pass pass;

    /* Behind a filter that we lack, what the handles lead to stays in the file. */
    if (t->has_handles && pipeline_check_decoding(&pipeline, &unused) == TENLODE_OK) {
        TRY(chunks_store_dirty(h, t, err));
        start_pass(&pass, h, t);
        TRY(change_cells(&pass, release_handles, err));
    }
    chunk_cache_drop_all(h->chunk_cache, &t->chunks);
    return chunk_index_release(&h->source, &t->stored, err);
}
