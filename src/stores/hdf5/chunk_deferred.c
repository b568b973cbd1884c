#include "stores/hdf5/chunk_deferred.h"

#include "stores/hdf5/element_writer.h"

/* A write is these words, a count and a jump for each axis of its overlap, and its elements. */
enum { FIRST, LENGTH, STRIDE, RANK, HEAD_WORDS };

static size_t head_size(const chunk_overlap *overlap)
{
    return (HEAD_WORDS + 2 * (size_t)overlap->rank) * sizeof(uint32_t);
}

/* Sets the jumps of elements that lie one after another, and gives their number. */
static uint64_t make_dense(const chunk_overlap *overlap, uint64_t *jumps)
{
    uint64_t count = overlap->length;

    for (uint32_t i = 0; i < overlap->rank; count *= overlap->counts[i++])
        jumps[i] = count;
    return count;
}

static void encode(const chunk_overlap *overlap, element_source from, uint8_t *dst)
{
    uint32_t head[HEAD_WORDS + 2 * TENLODE_MAX_RANK];
    chunk_overlap dense;

    head[FIRST] = (uint32_t)overlap->first;
    head[LENGTH] = (uint32_t)(dense.length = overlap->length);
    head[STRIDE] = (uint32_t)overlap->stride;
    head[RANK] = dense.rank = overlap->rank;
    for (uint32_t i = 0; i < overlap->rank; i++) {
        head[HEAD_WORDS + 2 * i] = (uint32_t)(dense.counts[i] = overlap->counts[i]);
        head[HEAD_WORDS + 2 * i + 1] = (uint32_t)overlap->chunk_jumps[i];
        dense.slice_jumps[i] = overlap->slice_jumps[i];
    }
    memcpy(dst, head, head_size(overlap));
    dense.first = 0;
    dense.stride = 1;
    dense.index = overlap->index;
    (void)make_dense(&dense, dense.chunk_jumps);
    chunk_overlap_put(&dense, dst + head_size(overlap), from.pitch, from.bytes, from.pitch);
}

/* Gives the elements of the write at *at, and moves on to the next. */
static element_source decode(const cached_chunk *chunk, uint64_t *at, chunk_overlap *overlap)
{
    const size_t pitch = tensor_of_chunk(chunk)->value.type->size;
    const uint8_t *write = chunk->bytes + *at;
    uint32_t head[HEAD_WORDS], axis[2];

    memcpy(head, write, sizeof head);
    overlap->first = head[FIRST];
    overlap->length = head[LENGTH];
    overlap->stride = head[STRIDE];
    overlap->rank = head[RANK];
    overlap->index = 0;
    for (uint32_t i = 0; i < overlap->rank; i++) {
        memcpy(axis, write + sizeof head + i * sizeof axis, sizeof axis);
        overlap->counts[i] = axis[0];
        overlap->chunk_jumps[i] = axis[1];
    }
    *at += head_size(overlap) + make_dense(overlap, overlap->slice_jumps) * pitch;
    return (element_source){write + head_size(overlap), pitch};
}

bool deferred_add(chunk_cache *cache, cached_chunk *chunk, const chunk_overlap *overlap,
                  element_source from)
{
    deferred_writes all = chunk->is_deferred ? *deferred_of(chunk) : DEFERRED_NONE;
    const uint64_t size = all.size + head_size(overlap) + overlap->taken * from.pitch;

    if (size > chunk->size &&
        !chunk_cache_resize(cache, chunk, (size_t)max_u64(size, all.size + all.size / 4)))
        return false;
    encode(overlap, from, chunk->bytes + all.size);
    all.size = size;
    all.first = min_u64(all.first, overlap->first);
    all.last = max_u64(all.last, overlap->last);
    all.runs += chunk_overlap_runs(overlap);
    *(deferred_writes *)chunk->bytes = all;
    chunk->is_deferred = tensor_of_chunk(chunk)->may_have_deferred = true;
    return true;
}

void deferred_apply(const cached_chunk *chunk, uint8_t *elements, uint64_t first)
{
    chunk_overlap overlap;

    for (uint64_t at = sizeof(deferred_writes); at < deferred_of(chunk)->size;) {
        const element_source from = decode(chunk, &at, &overlap);
        overlap.first -= first;
        chunk_overlap_put(&overlap, elements, from.pitch, from.bytes, from.pitch);
    }
}

static tenlode_status store_each(hdf5_store *h, const cached_chunk *chunk, tenlode_error *err)
{
    chunk_overlap overlap;

    for (uint64_t at = sizeof(deferred_writes); at < deferred_of(chunk)->size;) {
        const element_source from = decode(chunk, &at, &overlap);
        TRY(elements_write(h, tensor_of_chunk(chunk), &overlap, chunk->place.address, from, err));
    }
    return TENLODE_OK;
}

tenlode_status deferred_store(hdf5_store *h, const cached_chunk *chunk, tenlode_error *err)
{
    const deferred_writes *writes = deferred_of(chunk);
    const uint64_t pitch = tensor_of_chunk(chunk)->value.type->size;
    const uint64_t address = chunk->place.address + writes->first * pitch;
    const uint64_t size = (writes->last - writes->first + 1) * pitch;
    buffer *copy = &h->chunks->workers->stored;

    if (writes->runs * CALL_BYTES < size)
        return store_each(h, chunk, err);
    copy->size = 0;
    TRY(source_append(&h->source, address, size, "data", copy, err));
    deferred_apply(chunk, copy->bytes, writes->first);
    return source_write(&h->source, address, copy->bytes, copy->size, err);
}
