#include "stores/hdf5/chunk_store.h"

#include <stdlib.h>

#include "base/options.h"
#include "stores/hdf5/chunk_deferred.h"
#include "stores/hdf5/chunk_spill.h"
#include "stores/hdf5/element_writer.h"
#include "stores/hdf5/format/chunk_index_edit.h"

/* Finished chunks wait until each thread has this much to encode. */
#define DUE_BYTES_PER_THREAD ((uint64_t)4 << 20)

/* Chunks are encoded in batches of at most this many, and of about this size. */
#define BATCH_CHUNKS 256
#define BATCH_BYTES ((uint64_t)32 << 20)

/* Less than this is encoded before a thread has started. */
#define BYTES_PER_THREAD (128 << 10)

typedef struct batch_item {
    cached_chunk *chunk;
    buffer encoded;
    uint32_t skip_mask;
} batch_item;

typedef struct batch {
    hdf5_store *h;
    size_t count;
    uint64_t size;
    batch_item items[BATCH_CHUNKS];
} batch;

tenlode_status chunks_prepare(hdf5_store *h, tenlode_error *err)
{
    if (!h->chunks && !(h->chunks = calloc(1, sizeof *h->chunks)))
        return error_memory(err);
    return TENLODE_OK;
}

static bool is_contiguous(const open_tensor *t)
{
    return t->value.layout == TENLODE_LAYOUT_CONTIGUOUS;
}

uint64_t band_address(const open_tensor *t, const uint64_t *cell)
{
    uint64_t first = 0;

    for (uint32_t axis = 0; axis < t->value.rank; axis++)
        first = first * t->value.shape[axis] + cell[axis] * t->value.chunk[axis];
    return t->stored.layout.address + first * t->value.type->size;
}

static tenlode_status find_place(hdf5_store *h, const open_tensor *t, const uint64_t *cell,
                                 chunk_place *place, tenlode_error *err)
{
    uint64_t budget = UINT64_MAX;

    *place = CHUNK_NOWHERE;
    if (is_contiguous(t))
        *place = (chunk_place){band_address(t, cell), BAND_BYTES, 0};
    if (is_contiguous(t) || cell[0] >= t->stored_rows)
        return TENLODE_OK;
    TRY(chunk_index_find(&h->source, &t->stored, cell, place, err));
    if (place->address == HDF5_UNDEFINED)
        return TENLODE_OK;
    return chunk_check(&h->source.file, &t->stored, place, chunk_skip_mask(&t->stored, cell, place),
                       &budget, err);
}

tenlode_status chunk_get(hdf5_store *h, open_tensor *t, const uint64_t *cell, cached_chunk **chunk,
                         tenlode_error *err)
{
    const chunk_key key = chunk_key_of(t, cell);
    chunk_place place;

    if ((*chunk = chunk_cache_find(h->chunk_cache, &key))) {
        chunk_cache_note_use(h->chunk_cache, *chunk);
        if ((*chunk)->window.count)
            chunk_cache_set_bytes(h->chunk_cache, *chunk, NULL, 0);
        return TENLODE_OK;
    }
    TRY(find_place(h, t, cell, &place, err));
    *chunk = chunk_cache_add(h->chunk_cache, &key, &place);
    if (!*chunk)
        return error_memory(err);
    /* Reads take a clean chunk to be stored. */
    if (place.address == HDF5_UNDEFINED)
        chunk_cache_set_state(h->chunk_cache, *chunk, CHUNK_DIRTY);
    return TENLODE_OK;
}

static tenlode_status decode(hdf5_store *h, const cached_chunk *chunk, uint8_t *bytes, size_t size,
                             tenlode_error *err)
{
    const stored_tensor *tensor = &tensor_of_chunk(chunk)->stored;
    const hdf5_pipeline pipeline = tensor_pipeline(tensor);
    const chunk_place *place = &chunk->place;
    chunk_worker *worker = h->chunks->workers;
    const uint8_t *unused = NULL;

    worker->stored.size = 0;
    TRY(source_append(&h->source, place->address, place->size, "chunk", &worker->stored, err));
    const tenlode_status status =
        pipeline_decode(&pipeline, chunk_skip_mask(tensor, chunk->cell, place), &worker->scratch,
                        worker->stored.bytes, worker->stored.size, bytes, size, &unused, err);
    return error_wrap(err, status, "chunk at address %" PRIu64, place->address);
}

tenlode_status chunk_load(hdf5_store *h, cached_chunk *chunk, tenlode_error *err)
{
    const open_tensor *t = tensor_of_chunk(chunk);
    size_t known = 0;

    if (!chunk->is_deferred && (chunk->bytes || chunk_is_dirty(chunk)))
        return TENLODE_OK;
    const size_t size = (size_t)t->stored.layout.chunk_size;
    uint8_t *bytes = malloc(size);
    if (!bytes)
        return error_memory(err);
    tenlode_status status =
        chunk->is_deferred ? chunk_unspill(h, chunk, bytes, &known, err) : TENLODE_OK;
    if (status == TENLODE_OK && known == 0 && chunk->place.address != HDF5_UNDEFINED)
        status = decode(h, chunk, bytes, size, err);
    else
        fill_value_repeat(&t->fill, bytes + known, size - known);
    if (status != TENLODE_OK) {
        free(bytes);
        return status;
    }
    if (chunk->is_deferred)
        deferred_apply(chunk, bytes, 0);
    chunk_cache_set_bytes(h->chunk_cache, chunk, bytes, size);
    return TENLODE_OK;
}

/*
 * Stores a chunk of `stored->size` bytes, of which `given` are there and the rest is the fill
 * value. It keeps its address if it had that size. The index is written after the chunk, so that
 * zeros at the end of the file can stay a hole.
 */
static tenlode_status chunk_replace(hdf5_store *h, open_tensor *t, const uint64_t *cell,
                                    chunk_place *place, const store_chunk *stored, size_t given,
                                    tenlode_error *err)
{
    const bool stays = place->address != HDF5_UNDEFINED && place->size == stored->size;

    TRY(chunk_check_size(stored->size, err));
    if (!stays) {
        TRY(source_release(&h->source, place->address, place->size, err));
        TRY(source_allocate(&h->source, stored->size, &place->address, err));
    }
    if (given)
        TRY(source_write(&h->source, place->address, stored->bytes, given, err));
    TRY(elements_write_fill(h, t, place->address + given, stored->size - given, err));
    if (stays && place->skip_mask == stored->skip_mask)
        return TENLODE_OK;
    place->size = stored->size;
    place->skip_mask = stored->skip_mask;
    t->stored_rows = max_u64(t->stored_rows, cell[0] + 1);
    return chunk_index_set(&h->source, &t->stored, cell, place, err);
}

tenlode_status chunk_overwrite(hdf5_store *h, open_tensor *t, const uint64_t *cell,
                               const store_chunk *stored, tenlode_error *err)
{
    const chunk_key key = chunk_key_of(t, cell);
    cached_chunk *chunk = chunk_cache_find(h->chunk_cache, &key);
    chunk_place place;

    if (chunk)
        chunk_cache_drop(h->chunk_cache, chunk);
    TRY(find_place(h, t, cell, &place, err));
    return chunk_replace(h, t, cell, &place, stored, (size_t)stored->size, err);
}

static void mark_stored(hdf5_store *h, cached_chunk *chunk)
{
    const open_tensor *t = tensor_of_chunk(chunk);

    chunk->wasted = 0;
    if (chunk->state == CHUNK_DUE || chunk->is_passing || is_contiguous(t) ||
        (!chunk->bytes && t->value.filter_count))
        chunk_cache_drop(h->chunk_cache, chunk);
    else
        chunk_cache_set_state(h->chunk_cache, chunk, CHUNK_CLEAN);
}

/* Later changes to it go straight to the file, so its bytes are of no more use. */
static tenlode_status store_plain(hdf5_store *h, cached_chunk *chunk, tenlode_error *err)
{
    open_tensor *t = tensor_of_chunk(chunk);
    const store_chunk stored = {NULL, 0, t->stored.layout.chunk_size, chunk->bytes};
    size_t unused = 0;

    if (chunk->is_deferred) {
        TRY(chunk_unspill(h, chunk, NULL, &unused, err));
        TRY(deferred_store(h, chunk, err));
    } else {
        TRY(chunk_replace(h, t, chunk->cell, &chunk->place, &stored, chunk->size, err));
    }
    chunk_cache_set_bytes(h->chunk_cache, chunk, NULL, 0);
    mark_stored(h, chunk);
    return TENLODE_OK;
}

static tenlode_status encode_item(void *context, uint64_t index, uint32_t worker_number,
                                  tenlode_error *err)
{
    batch *b = context;
    batch_item *item = &b->items[index];
    chunk_worker *worker = &b->h->chunks->workers[worker_number];
    const cached_chunk *chunk = item->chunk;
    const open_tensor *t = tensor_of_chunk(chunk);
    const hdf5_pipeline pipeline = tensor_pipeline(&t->stored);
    const size_t size = (size_t)t->stored.layout.chunk_size;
    const uint8_t *stored = NULL;
    uint8_t *whole = chunk->bytes;
    size_t stored_size = 0;

    if (chunk->size < size) {
        if (!(whole = buffer_reuse(&worker->stored, size)))
            return error_memory(err);
        if (chunk->size)
            memcpy(whole, chunk->bytes, chunk->size);
        fill_value_repeat(&t->fill, whole + chunk->size, size - chunk->size);
    }
    TRY(pipeline_encode(&pipeline, &worker->scratch, whole, size, &stored, &stored_size,
                        &item->skip_mask, err));
    return buffer_append(&item->encoded, stored, stored_size) ? TENLODE_OK : error_memory(err);
}

static tenlode_status store_batch(batch *b, tenlode_error *err)
{
    hdf5_store *h = b->h;
    const uint64_t useful = min_u64(b->count, b->size / BYTES_PER_THREAD);
    tenlode_status status = options_ask_cancel(h->options, err);
    if (status == TENLODE_OK)
        status = parallel_for(b->count, (uint32_t)max_u64(1, min_u64(useful, h->threads)),
                              encode_item, b, err);

    for (batch_item *item = b->items; item < b->items + b->count; item++) {
        cached_chunk *chunk = item->chunk;
        const store_chunk stored = {NULL, item->skip_mask, item->encoded.size, item->encoded.bytes};
        if (status == TENLODE_OK)
            status = chunk_replace(h, tensor_of_chunk(chunk), chunk->cell, &chunk->place, &stored,
                                   item->encoded.size, err);
        if (status == TENLODE_OK)
            mark_stored(h, chunk);
        buffer_free(&item->encoded);
    }
    b->size = b->count = 0;
    return status;
}

/* Stores the chunk, now or with the batch. */
static tenlode_status add_to_batch(batch *b, cached_chunk *chunk, tenlode_error *err)
{
    hdf5_store *h = b->h;
    const open_tensor *t = tensor_of_chunk(chunk);
    const uint64_t size = t->stored.layout.chunk_size;

    if (chunk->is_deferred && !chunk_is_plain_in_file(chunk)) {
        TRY(chunk_load(h, chunk, err));
        chunk->is_passing = true;
    }
    if (fill_has_handles(t)) {
        if (!chunk_cache_pad(h->chunk_cache, chunk, size, size, &t->fill))
            return error_memory(err);
        TRY(elements_own_fill(h, t->value.type, &t->fill, chunk->bytes, size / t->fill.size, err));
    }
    if (t->value.filter_count == 0)
        return store_plain(h, chunk, err);
    b->items[b->count++] = (batch_item){.chunk = chunk};
    b->size += size;
    const uint64_t most = min_u64(BATCH_BYTES, h->chunk_cache->budget.limit / 8);
    return b->count == BATCH_CHUNKS || (b->size >= most && b->count > 1) ? store_batch(b, err)
                                                                         : TENLODE_OK;
}

static tenlode_status store_state(hdf5_store *h, chunk_state state, tenlode_error *err)
{
    chunk_link *ring = &h->chunk_cache->states[state];
    batch b;

    b.h = h;
    b.size = b.count = 0;
    for (chunk_link *link = ring->after, *next; link != ring; link = next) {
        next = link->after;
        TRY(add_to_batch(&b, chunk_of_state_link(link), err));
    }
    return b.count ? store_batch(&b, err) : TENLODE_OK;
}

tenlode_status chunks_store_dirty(hdf5_store *h, open_tensor *t, tenlode_error *err)
{
    size_t count = 0;
    batch b;

    if (!t) {
        TRY(store_state(h, CHUNK_DUE, err));
        TRY(store_state(h, CHUNK_DIRTY, err));
        scratch_close(&h->spill);
        return TENLODE_OK;
    }
    /* The oldest is the last of them, and chunks mostly come in the order of the index. */
    chunk_link *link = &t->chunks;
    for (; link->after != &t->chunks && chunk_is_dirty((cached_chunk *)link->after); count++)
        link = link->after;
    b.h = h;
    b.size = b.count = 0;
    for (chunk_link *next; count-- > 0; link = next) {
        next = link->before;
        TRY(add_to_batch(&b, (cached_chunk *)link, err));
    }
    t->may_have_deferred = false;
    return b.count ? store_batch(&b, err) : TENLODE_OK;
}

/* Those that are due only for want of room. */
static void spill_unfinished(hdf5_store *h)
{
    chunk_link *ring = &h->chunk_cache->states[CHUNK_DUE];

    for (chunk_link *link = ring->after, *next; link != ring; link = next) {
        cached_chunk *chunk = chunk_of_state_link(link);
        next = link->after;
        if (chunk->left && chunk_spill(h, chunk))
            chunk_cache_set_state(h->chunk_cache, chunk, CHUNK_DIRTY);
    }
}

static tenlode_status settle(hdf5_store *h, cached_chunk *chunk, bool may_spill, tenlode_error *err)
{
    chunk_cache *cache = h->chunk_cache;
    const bool is_shared = h->threads > 1 && tensor_of_chunk(chunk)->value.filter_count;
    const uint64_t most_due =
        is_shared ? min_u64(h->threads * DUE_BYTES_PER_THREAD, cache->budget.limit / 8) : 0;

    chunk_cache_trim(cache, chunk);
    if (cache->sizes[CHUNK_DUE] <= most_due)
        return TENLODE_OK;
    if (may_spill)
        spill_unfinished(h);
    return store_state(h, CHUNK_DUE, err);
}

tenlode_status chunks_settle(hdf5_store *h, cached_chunk *chunk, tenlode_error *err)
{
    return settle(h, chunk, true, err);
}

typedef struct expose_pass {
    hdf5_store *h;
    open_tensor *t;
} expose_pass;

static tenlode_status expose_cell(void *context, const uint64_t *cell, const chunk_place *place,
                                  tenlode_error *err)
{
    const expose_pass *pass = context;
    const chunk_key key = chunk_key_of(pass->t, cell);
    cached_chunk *chunk = chunk_cache_find(pass->h->chunk_cache, &key);

    (void)place;
    if (!chunk || !chunk->is_deferred)
        return TENLODE_OK;
    if (chunk_is_plain_in_file(chunk))
        return store_plain(pass->h, chunk, err);
    TRY(chunk_load(pass->h, chunk, err));
    /* A spill would defer chunks again that the read is about to meet. */
    return settle(pass->h, chunk, false, err);
}

tenlode_status chunks_expose(hdf5_store *h, open_tensor *t, const tenlode_range *slice,
                             tenlode_error *err)
{
    if (!t->may_have_deferred)
        return TENLODE_OK;
    return slice && !is_contiguous(t)
               ? chunk_cells_visit(&t->stored, slice, expose_cell, &(expose_pass){h, t}, err)
               : chunks_store_dirty(h, t, err);
}
