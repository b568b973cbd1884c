/*
 * A chunk that is stored without filters is changed where it lies, unless the write is scattered.
 * Any other waits in the cache, unless a slice has many whole ones: those go from the caller's
 * memory to the file.
 */
#include "stores/hdf5/chunk_writer.h"

#include "base/options.h"
#include "base/slice.h"
#include "stores/hdf5/chunk_deferred.h"
#include "stores/hdf5/chunk_store.h"
#include "stores/hdf5/element_writer.h"
#include "stores/hdf5/filters/chunk_encoder.h"
#include "stores/hdf5/format/chunk_btree1.h"
#include "stores/hdf5/format/chunk_index.h"

/* A smaller slab would not repay the setting up of its encoders. */
#define SMALLEST_SLAB (256 << 10)

/* Fewer runs than this are not worth an entry in the cache. */
#define FEWEST_SCATTERED 4

typedef struct write_pass {
    hdf5_store *h;
    open_tensor *t;
    const tenlode_range *slice;
    element_source from;
    buffer *records; /* of an index that is built at the end; or NULL */
} write_pass;

typedef struct lossy_pass {
    hdf5_store *h;
    const open_tensor *t;
    const tenlode_range *slice;
    bool is_any;
} lossy_pass;

/* The elements of a chunk that can ever lie within the tensor. */
static uint64_t capacity_of(const store_value *value, const uint64_t *cell)
{
    uint64_t count = 1;

    for (uint32_t axis = 0; axis < value->rank; axis++)
        count *=
            min_u64(value->chunk[axis], value->max_shape[axis] - cell[axis] * value->chunk[axis]);
    return count;
}

bool write_is_scattered(const open_tensor *t, const chunk_overlap *overlap)
{
    const uint64_t run = overlap->stride == 1 ? overlap->length : 1;

    return !t->has_handles && run * t->value.type->size < CALL_BYTES &&
           overlap->taken >= FEWEST_SCATTERED * run;
}

static tenlode_status write_in_bytes(hdf5_store *h, open_tensor *t, cached_chunk *chunk,
                                     const chunk_overlap *overlap, element_source from,
                                     tenlode_error *err)
{
    if (overlap->left || t->has_handles || from.pitch == 0 || chunk->is_deferred)
        TRY(chunk_load(h, chunk, err));
    if (!chunk_cache_pad(h->chunk_cache, chunk, (overlap->last + 1) * t->value.type->size,
                         t->stored.layout.chunk_size, &t->fill))
        return error_memory(err);
    return elements_put(h, t, overlap, chunk->bytes, from, err);
}

/* Other chunks keep their bytes while they can, as a commit or a read would soon want them. */
static bool should_defer(const hdf5_store *h, const open_tensor *t, const cached_chunk *chunk,
                         const chunk_overlap *overlap, element_source from)
{
    const uint64_t size = t->stored.layout.chunk_size;
    /* What is stored does not count for one that is dirty, even if it has only the fill value. */
    const bool is_in_memory =
        chunk->bytes || (chunk_is_dirty(chunk) && chunk->place.address != HDF5_UNDEFINED);

    if (t->has_handles || from.pitch == 0 || (is_in_memory && !chunk->is_deferred))
        return false;
    if (chunk_is_plain_in_file(chunk))
        return true;
    if (chunk->is_deferred)
        return deferred_of(chunk)->size + deferred_of(chunk)->spilled < deferred_most(chunk);
    return overlap->left &&
           !chunk_cache_has_room(h->chunk_cache, size + h->chunk_cache->budget.limit / 4);
}

static tenlode_status write_in_cache(hdf5_store *h, open_tensor *t, cached_chunk *chunk,
                                     const chunk_overlap *overlap, element_source from,
                                     tenlode_error *err)
{
    chunk_cache *cache = h->chunk_cache;

    if (!should_defer(h, t, chunk, overlap, from))
        TRY(write_in_bytes(h, t, chunk, overlap, from, err));
    else if (!deferred_add(cache, chunk, overlap, from))
        return error_memory(err);
    if (!chunk_is_dirty(chunk))
        chunk_cache_set_state(cache, chunk, CHUNK_DIRTY);

    /* Once as much was written as it holds, it is likely to be finished. */
    if (chunk->left == 0)
        chunk->left = capacity_of(&t->value, chunk->cell);
    chunk->left -= min_u64(chunk->left, overlap->taken);
    if (chunk->left == 0)
        chunk_cache_set_state(cache, chunk, CHUNK_DUE);
    return TENLODE_OK;
}

/* Fresh memory for a large share of the elements costs more than to read and store the others. */
static bool is_thick(const open_tensor *t, const chunk_overlap *overlap)
{
    return overlap->last - overlap->first < 4 * overlap->taken &&
           overlap->taken * t->value.type->size >= (uint64_t)4 * CALL_BYTES;
}

tenlode_status chunk_write(hdf5_store *h, open_tensor *t, const uint64_t *cell,
                           const tenlode_range *slice, element_source from, tenlode_error *err)
{
    cached_chunk *chunk = NULL;
    chunk_overlap overlap;

    chunk_overlap_init(&overlap, &t->value, slice, cell);
    const bool is_scattered = from.pitch && write_is_scattered(t, &overlap);
    const bool waits = t->is_hopping || (is_scattered && !is_thick(t, &overlap));
    element_writer *in_place = is_scattered ? elements_merge : elements_write;
    if (t->value.layout == TENLODE_LAYOUT_CONTIGUOUS && !waits) {
        const chunk_key key = chunk_key_of(t, cell);
        if (!chunk_cache_find(h->chunk_cache, &key))
            return in_place(h, t, &overlap, band_address(t, cell), from, err);
    }
    TRY(chunk_get(h, t, cell, &chunk, err));
    TRY(t->value.filter_count || chunk_is_dirty(chunk) || chunk->bytes || waits
            ? write_in_cache(h, t, chunk, &overlap, from, err)
            : in_place(h, t, &overlap, chunk->place.address, from, err));
    return chunks_settle(h, chunk, err);
}

static tenlode_status write_cell(void *context, const uint64_t *cell, const chunk_place *place,
                                 tenlode_error *err)
{
    const write_pass *pass = context;

    (void)place;
    return chunk_write(pass->h, pass->t, cell, pass->slice, pass->from, err);
}

static tenlode_status refuse_chunk(void *context, const uint64_t *cell, const chunk_place *place,
                                   tenlode_error *err)
{
    const lossy_pass *pass = context;
    chunk_overlap overlap;

    (void)place;
    chunk_overlap_init(&overlap, &pass->t->value, pass->slice, cell);
    if (overlap.left == 0 && !pass->is_any)
        return TENLODE_OK;
    pass->h->base.is_refusal = true;
    return error_set(err, TENLODE_ERR_UNSUPPORTED,
                     "its scale-offset filter would round the rest of a stored chunk again: write "
                     "whole chunks, or replace the tensor");
}

tenlode_status chunks_check_lossless(hdf5_store *h, open_tensor *t, const tenlode_range *slice,
                                     bool is_any, tenlode_error *err)
{
    lossy_pass pass = {h, t, slice, is_any};
    chunk_scan scan = {&t->stored, slice, refuse_chunk, &pass, .wants_unwritten = false};

    return chunk_index_scan(&h->source, &scan, err);
}

/* Sets `cell` if the slice lies within one chunk. */
static bool is_in_one_chunk(const store_value *value, const tenlode_range *slice, uint64_t *cell)
{
    for (uint32_t axis = 0; axis < value->rank; axis++) {
        const tenlode_range range = slice[axis];
        const uint64_t extent = value->chunk[axis];
        cell[axis] = range.start < extent ? 0 : range.start / extent;
        if (range.start + (range.count - 1) * range.step - cell[axis] * extent >= extent)
            return false;
    }
    return true;
}

static bool is_slab(const hdf5_store *h, const open_tensor *t, const tenlode_range *slice)
{
    const store_value *value = &t->value;
    const uint64_t size = slice_count(value->rank, slice) * value->type->size;

    if (size < SMALLEST_SLAB || t->has_handles || value->layout != TENLODE_LAYOUT_CHUNKED)
        return false;
    /* In the cache, the chunks of several slices can share the threads. */
    if (value->filter_count && size / h->threads < t->stored.layout.chunk_size)
        return false;
    for (uint32_t axis = 0; axis < value->rank; axis++) {
        const tenlode_range range = slice[axis];
        const uint64_t end = range.start + range.count, extent = value->chunk[axis];
        /* A few rows that are appended are likely to be followed by the rest of their chunk. */
        const bool ends_axis =
            end == value->shape[axis] && (end == value->max_shape[axis] || range.count > extent);
        if (range.step != 1 || range.start % extent || (end % extent && !ends_axis))
            return false;
    }
    return true;
}

static tenlode_status take_chunk(void *context, const uint64_t *offset, const uint8_t *stored,
                                 size_t stored_size, uint32_t skip_mask, tenlode_error *err)
{
    const write_pass *pass = context;
    source *s = &pass->h->source;
    open_tensor *t = pass->t;
    uint64_t cell[TENLODE_MAX_RANK];

    TRY(options_ask_cancel(pass->h->options, err));
    cell[0] = offset[0] / t->value.chunk[0];
    for (uint32_t axis = 1; axis < t->value.rank; axis++)
        cell[axis] = offset[axis] / t->value.chunk[axis];
    if (!pass->records)
        return chunk_overwrite(pass->h, t, cell,
                               &(store_chunk){offset, skip_mask, stored_size, stored}, err);

    chunk_place place = {0, stored_size, skip_mask};
    TRY(chunk_check_size(stored_size, err));
    TRY(source_add(s, stored, stored_size, &place.address, err));
    t->stored_rows = cell[0] + 1;
    return chunk_btree1_gather(s, &t->stored, cell, &place, pass->records, err);
}

static tenlode_status write_slab(write_pass *pass, tenlode_error *err)
{
    open_tensor *t = pass->t;
    const hdf5_pipeline pipeline = tensor_pipeline(&t->stored);
    uint64_t start[TENLODE_MAX_RANK], count[TENLODE_MAX_RANK];
    buffer records = {0};

    for (uint32_t axis = 0; axis < t->value.rank; axis++) {
        start[axis] = pass->slice[axis].start;
        count[axis] = pass->slice[axis].count;
    }
    const chunk_slab slab = {.rank = t->value.rank,
                             .element_size = t->value.type->size,
                             .chunk = t->value.chunk,
                             .start = start,
                             .count = count,
                             .elements = pass->from.bytes,
                             .fill = t->fill.size ? t->fill.bytes : NULL};
    const bool is_first = t->stored.layout.index_type == HDF5_INDEX_BTREE1 &&
                          t->stored.layout.address == HDF5_UNDEFINED &&
                          t->chunks.after == &t->chunks;

    pass->records = is_first ? &records : NULL;
    tenlode_status status =
        chunks_encode(&slab, &pipeline, pass->h->threads, take_chunk, pass, err);
    if (status == TENLODE_OK && is_first)
        status = chunk_btree1_build(&pass->h->source, &t->stored, &records, err);
    pass->records = NULL;
    buffer_free(&records);
    return status;
}

tenlode_status chunks_write(hdf5_store *h, open_tensor *t, const tenlode_range *slice,
                            element_source from, tenlode_error *err)
{
    write_pass pass = {h, t, slice, from, NULL};
    uint64_t cell[TENLODE_MAX_RANK];

    if (is_slab(h, t, slice))
        return write_slab(&pass, err);
    return is_in_one_chunk(&t->value, slice, cell)
               ? chunk_write(h, t, cell, slice, from, err)
               : chunk_cells_visit(&t->stored, slice, write_cell, &pass, err);
}
