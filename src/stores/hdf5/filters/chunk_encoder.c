#include "stores/hdf5/filters/chunk_encoder.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/slice.h"

/* Chunks are encoded a batch at a time, while the batch before is handed over. */
#define BATCH_BYTES (UINT64_C(16) << 20)
#define BATCH_CHUNKS 4096

/* Each thread needs a few chunks' worth of memory, so large chunks get fewer threads. */
#define THREADS_BYTES (UINT64_C(64) << 20)

/* Less than this is encoded sooner than a thread starts. */
#define LEAST_SHARED_BYTES (UINT64_C(64) << 10)

typedef struct worker {
    pipeline_scratch scratch;
    buffer chunk;
} worker;

typedef struct encoded_chunk {
    buffer stored;
    uint32_t skip_mask;
} encoded_chunk;

typedef struct encoder {
    const chunk_slab *slab;
    const hdf5_pipeline *pipeline;
    chunk_receiver *receive;
    void *context;
    size_t chunk_size;
    uint64_t grid[TENLODE_MAX_RANK];
    worker *workers;
    encoded_chunk *results; /* two batches: chunk i is in results[i % slots] */
    uint64_t slots;
    uint64_t batch_start;
    uint64_t handed_over;
} encoder;

/* The part of the slab that chunk number `index` holds. */
static void locate(const encoder *e, uint64_t index, tenlode_range *part)
{
    for (uint32_t axis = e->slab->rank; axis-- > 0; index /= e->grid[axis]) {
        const uint64_t start = index % e->grid[axis] * e->slab->chunk[axis];
        part[axis] =
            (tenlode_range){start, min_u64(e->slab->chunk[axis], e->slab->count[axis] - start), 1};
    }
}

static void pad(const encoder *e, uint8_t *chunk)
{
    if (!e->slab->fill) {
        memset(chunk, 0, e->chunk_size);
        return;
    }
    memcpy(chunk, e->slab->fill, e->slab->element_size);
    for (size_t done = e->slab->element_size; done < e->chunk_size; done *= 2)
        memcpy(chunk + done, chunk, (size_t)min_u64(done, e->chunk_size - done));
}

/* The whole chunk: in the slab itself if it lies there in one piece. NULL if memory runs out. */
static const uint8_t *gather(const encoder *e, uint64_t index, buffer *room)
{
    const chunk_slab *slab = e->slab;
    const uint8_t *elements = slab->elements;
    const size_t size = slab->element_size;
    tenlode_range part[TENLODE_MAX_RANK] = {{0}};
    locate(e, index, part);
    slice_runs from;
    slice_runs_init(&from, slab->rank, slab->count, part);
    if (from.stride == 1 && from.length * size == e->chunk_size)
        return elements + from.first * size;

    uint8_t *chunk = buffer_reuse(room, e->chunk_size);
    if (!chunk)
        return NULL;
    if (from.total * from.length * size != e->chunk_size)
        pad(e, chunk);

    const uint32_t last = slab->rank - 1;
    uint64_t row[TENLODE_MAX_RANK] = {0};
    for (uint64_t rows = slice_count(last, part); rows > 0; rows--) {
        uint64_t source = 0;
        uint64_t target = 0;
        for (uint32_t axis = 0; axis <= last; axis++) {
            source = source * slab->count[axis] + part[axis].start + row[axis];
            target = target * slab->chunk[axis] + row[axis];
        }
        memcpy(chunk + target * size, elements + source * size, (size_t)part[last].count * size);
        for (uint32_t axis = last; axis-- > 0 && ++row[axis] == part[axis].count;)
            row[axis] = 0;
    }
    return chunk;
}

static tenlode_status encode(const encoder *e, uint64_t index, worker *w, const uint8_t **stored,
                             size_t *size, uint32_t *skip_mask, tenlode_error *err)
{
    const uint8_t *chunk = gather(e, index, &w->chunk);
    if (!chunk)
        return error_memory(err);
    return pipeline_encode(e->pipeline, &w->scratch, chunk, e->chunk_size, stored, size, skip_mask,
                           err);
}

static tenlode_status hand_over(encoder *e, const uint8_t *stored, size_t size, uint32_t skip_mask,
                                tenlode_error *err)
{
    tenlode_range part[TENLODE_MAX_RANK];
    uint64_t offset[TENLODE_MAX_RANK];
    locate(e, e->handed_over++, part);
    for (uint32_t axis = 0; axis < e->slab->rank; axis++)
        offset[axis] = part[axis].start + (e->slab->start ? e->slab->start[axis] : 0);
    return e->receive(e->context, offset, stored, size, skip_mask, err);
}

static tenlode_status hand_over_batch(encoder *e, tenlode_error *err)
{
    while (e->handed_over < e->batch_start) {
        const encoded_chunk *result = &e->results[e->handed_over % e->slots];
        TRY(hand_over(e, result->stored.bytes, result->stored.size, result->skip_mask, err));
    }
    return TENLODE_OK;
}

static tenlode_status encode_turn(void *context, uint64_t turn, uint32_t thread, tenlode_error *err)
{
    encoder *e = context;
    const bool is_callers_thread = thread == 0;
    if (is_callers_thread)
        TRY(hand_over_batch(e, err));

    const uint64_t index = e->batch_start + turn;
    const uint8_t *stored;
    size_t size;
    encoded_chunk *result = &e->results[index % e->slots];
    TRY(encode(e, index, &e->workers[thread], &stored, &size, &result->skip_mask, err));
    result->stored.size = 0;
    if (!buffer_append(&result->stored, stored, size))
        return error_memory(err);
    return TENLODE_OK;
}

static tenlode_status encode_shared(encoder *e, uint64_t total, uint32_t threads,
                                    tenlode_error *err)
{
    const uint64_t wanted = min_u64(BATCH_BYTES / e->chunk_size, BATCH_CHUNKS);
    const uint64_t batch = max_u64(wanted / threads, 1) * threads;
    e->slots = min_u64(2 * batch, total);
    e->results = calloc((size_t)e->slots, sizeof *e->results);
    if (!e->results)
        return error_memory(err);

    tenlode_status status = TENLODE_OK;
    while (status == TENLODE_OK && e->batch_start < total) {
        const uint64_t count = min_u64(batch, total - e->batch_start);
        status = parallel_for(count, threads, encode_turn, e, err);
        if (status == TENLODE_OK)
            status = hand_over_batch(e, err); /* in case the caller's thread got no turn */
        e->batch_start += count;
    }
    if (status == TENLODE_OK)
        status = hand_over_batch(e, err);
    for (uint64_t i = 0; i < e->slots; i++)
        buffer_free(&e->results[i].stored);
    free(e->results);
    return status;
}

static tenlode_status encode_alone(encoder *e, uint64_t total, tenlode_error *err)
{
    for (uint64_t index = 0; index < total; index++) {
        const uint8_t *stored;
        size_t size;
        uint32_t skip_mask;
        TRY(encode(e, index, e->workers, &stored, &size, &skip_mask, err));
        TRY(hand_over(e, stored, size, skip_mask, err));
    }
    return TENLODE_OK;
}

tenlode_status chunks_encode(const chunk_slab *slab, const hdf5_pipeline *pipeline,
                             uint32_t threads, chunk_receiver *receive, void *context,
                             tenlode_error *err)
{
    encoder e = {.slab = slab, .pipeline = pipeline, .receive = receive, .context = context};
    uint64_t size;
    if (!checked_count(slab->rank, slab->chunk, &size) ||
        !checked_mul(size, slab->element_size, &size) || size == 0 || size > TENLODE_MAX_CHUNK)
        return error_set(err, TENLODE_ERR_LIMIT, "a chunk must hold from 1 byte to under 4 GiB");
    e.chunk_size = (size_t)size;
    uint64_t total = 1;
    for (uint32_t axis = 0; axis < slab->rank; axis++) {
        e.grid[axis] = ceil_div(slab->count[axis], slab->chunk[axis]);
        total *= e.grid[axis];
    }

    threads = (uint32_t)min_u64(min_u64(threads, total), max_u64(THREADS_BYTES / size, 2));
    if (threads == 0 || pipeline->count == 0 || total < LEAST_SHARED_BYTES / size)
        threads = 1;
    e.workers = calloc(threads, sizeof *e.workers);
    if (!e.workers)
        return error_memory(err);
    const tenlode_status status =
        threads > 1 ? encode_shared(&e, total, threads, err) : encode_alone(&e, total, err);
    for (uint32_t i = 0; i < threads; i++) {
        pipeline_scratch_free(&e.workers[i].scratch);
        buffer_free(&e.workers[i].chunk);
    }
    free(e.workers);
    return status;
}
