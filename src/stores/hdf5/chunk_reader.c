#include "stores/hdf5/chunk_reader.h"

#include <stdlib.h>

#include "base/io.h"
#include "base/slice.h"
#include "stores/hdf5/chunk_keeping.h"
#include "stores/hdf5/format/chunk_index.h"
#include "stores/hdf5/format/fill_value.h"

/* Chunks that are gathered from the index before they are read. */
#define BATCH_CHUNKS 8192

/* Neighbouring chunks are one thread's turn, and one read, up to this size and across this gap. */
#define TURN_BYTES (128 << 10)
#define TURN_GAP 4096

/* Less than this is done before a thread has started. */
#define BYTES_PER_THREAD (256 << 10)

/* Threads are left out rather than decode more than this at once. */
#define MOST_BYTES_AT_ONCE ((uint64_t)512 << 20)

/* What the cache gets of a chunk that is not read whole. With filters, it always gets the bytes. */
typedef enum keeping { KEEP_NOTHING, KEEP_PLACE, KEEP_BYTES } keeping;

typedef struct chunk_job {
    chunk_place place;
    bool is_filtered;
    keeping keeps;
} chunk_job;

typedef struct chunk_turn {
    uint32_t first_job;
    uint32_t jobs;
    uint64_t address;
    uint64_t size;
    bool is_closed; /* its one chunk is read by itself */
} chunk_turn;

typedef struct chunk_pass {
    chunk_reader *reader;
    source *source;
    const chunk_request *request;
    const store_value *value;
    uint64_t chunk_size;
    uint32_t threads; /* of this batch */
    uint64_t budget;
    bool uses_cache;
} chunk_pass;

void chunk_reader_free(chunk_reader *reader)
{
    buffer_free(&reader->jobs);
    buffer_free(&reader->cells);
    buffer_free(&reader->turns);
    for (size_t i = 0; i < PARALLEL_MAX_THREADS; i++) {
        buffer_free(&reader->workers[i].stored);
        pipeline_scratch_free(&reader->workers[i].scratch);
    }
}

static void deliver(const chunk_pass *pass, const chunk_overlap *overlap, const uint8_t *chunk)
{
    const size_t pitch = pass->value->type->size;
    chunk_overlap_deliver(overlap, chunk + overlap->first * pitch, pitch, pass->request->sink);
}

/* Where the overlap goes in the caller's memory, if it can be written there in one piece. */
static uint8_t *direct_place(const chunk_pass *pass, const chunk_overlap *overlap)
{
    const store_sink *sink = pass->request->sink;
    return sink->direct && overlap->rank == 0 && overlap->stride == 1
               ? sink->direct + overlap->index * sink->element_size
               : NULL;
}

static chunk_use use_of(const chunk_pass *pass, const uint64_t *cell, const chunk_overlap *overlap)
{
    const chunk_request *request = pass->request;
    return (chunk_use){
        {request->owner, request->id, pass->value->rank, cell}, pass->value, overlap};
}

static void keep(const chunk_pass *pass, const chunk_job *job, const uint64_t *cell,
                 const chunk_overlap *overlap, uint8_t *bytes)
{
    const chunk_use use = use_of(pass, cell, overlap);
    chunk_cache_keep(pass->request->cache, &use, &job->place, bytes, (size_t)pass->chunk_size);
}

static tenlode_status decode_job(const chunk_pass *pass, chunk_worker *worker, const chunk_job *job,
                                 const uint64_t *cell, const chunk_overlap *overlap,
                                 const uint8_t *stored, tenlode_error *err)
{
    const hdf5_pipeline pipeline = tensor_pipeline(pass->request->tensor);
    const size_t size = (size_t)pass->chunk_size;
    const bool takes_all = overlap->length * pass->value->type->size == size;
    uint8_t *direct = takes_all ? direct_place(pass, overlap) : NULL;
    uint8_t *kept = job->keeps && overlap->left ? malloc(size) : NULL;
    const uint8_t *chunk = NULL;

    const tenlode_status status =
        pipeline_decode(&pipeline, job->place.skip_mask, &worker->scratch, stored,
                        (size_t)job->place.size, kept ? kept : direct, size, &chunk, err);
    if (status != TENLODE_OK) {
        free(kept);
        return error_wrap(err, status, "chunk at address %" PRIu64, job->place.address);
    }
    if (!direct)
        deliver(pass, overlap, chunk);
    if (kept)
        keep(pass, job, cell, overlap, kept);
    return TENLODE_OK;
}

/* Small chunks come through the block cache, unless threads would have to share it. */
static tenlode_status fetch(const chunk_pass *pass, chunk_worker *worker, uint64_t address,
                            uint64_t size, const uint8_t **bytes, tenlode_error *err)
{
    const hdf5_extent *file = &pass->source->file;

    if (pass->threads == 1 && size <= BLOCK_SIZE / 2 &&
        (pass->value->filter_count || pass->chunk_size <= BLOCK_SIZE / 2)) {
        cursor view;
        TRY(source_view(pass->source, address, size, "chunk", &view, err));
        *bytes = view.next;
        return TENLODE_OK;
    }
    uint8_t *stored = buffer_reuse(&worker->stored, size);
    if (!stored)
        return error_memory(err);
    *bytes = stored;
    return extent_read(file, address, stored, (size_t)size, err);
}

/* Reads no more of a chunk without filters than lies between the elements that are taken. */
static tenlode_status read_plain(const chunk_pass *pass, chunk_worker *worker, const chunk_job *job,
                                 const chunk_overlap *overlap, tenlode_error *err)
{
    const hdf5_extent *file = &pass->source->file;
    store_sink *sink = pass->request->sink;
    const size_t pitch = pass->value->type->size;
    const uint64_t address = job->place.address + overlap->first * pitch;
    const uint64_t count = overlap->last - overlap->first + 1;
    uint8_t *dst = direct_place(pass, overlap);
    const uint8_t *bytes = NULL;

    if (dst && pass->chunk_size > BLOCK_SIZE / 2)
        return extent_read(file, address, dst, (size_t)count * pitch, err);
    if (sink_discards(sink) && count * pitch > TURN_BYTES)
        return sink_read_slice(sink, pager_reader(file->pager), file->base + address, 1, &count,
                               NULL, 1, err);
    TRY(fetch(pass, worker, address, count * pitch, &bytes, err));
    chunk_overlap_deliver(overlap, bytes, pitch, sink);
    return TENLODE_OK;
}

static tenlode_status load_plain(const chunk_pass *pass, const chunk_job *job, const uint64_t *cell,
                                 const chunk_overlap *overlap, tenlode_error *err)
{
    const size_t size = (size_t)pass->chunk_size;
    uint8_t *bytes = malloc(size);
    const tenlode_status status =
        bytes ? extent_read(&pass->source->file, job->place.address, bytes, size, err)
              : error_memory(err);

    if (status != TENLODE_OK) {
        free(bytes);
        return status;
    }
    deliver(pass, overlap, bytes);
    keep(pass, job, cell, overlap, bytes);
    return TENLODE_OK;
}

static tenlode_status take_turn(void *context, uint64_t index, uint32_t worker_number,
                                tenlode_error *err)
{
    const chunk_pass *pass = context;
    chunk_reader *reader = pass->reader;
    chunk_worker *worker = &reader->workers[worker_number];
    const chunk_turn *turn = (const chunk_turn *)reader->turns.bytes + index;
    const uint8_t *bytes = NULL;

    for (size_t i = turn->first_job; i < turn->first_job + turn->jobs; i++) {
        const chunk_job *job = (const chunk_job *)reader->jobs.bytes + i;
        const uint64_t *cell = (const uint64_t *)reader->cells.bytes + i * pass->value->rank;
        chunk_overlap overlap;
        chunk_overlap_init(&overlap, pass->value, pass->request->slice, cell);
        if (!job->is_filtered && job->keeps == KEEP_BYTES)
            return load_plain(pass, job, cell, &overlap, err);
        if (!job->is_filtered && job->keeps && overlap.left)
            keep(pass, job, cell, &overlap, NULL);
        if (turn->jobs == 1 && !job->is_filtered)
            return read_plain(pass, worker, job, &overlap, err);
        if (i == turn->first_job)
            TRY(fetch(pass, worker, turn->address, turn->size, &bytes, err));
        const uint8_t *stored = bytes + (job->place.address - turn->address);
        if (job->is_filtered)
            TRY(decode_job(pass, worker, job, cell, &overlap, stored, err));
        else
            deliver(pass, &overlap, stored);
    }
    return TENLODE_OK;
}

static tenlode_status run_batch(chunk_pass *pass, tenlode_error *err)
{
    chunk_reader *reader = pass->reader;
    const uint64_t jobs = reader->jobs.size / sizeof(chunk_job);
    const uint64_t turns = reader->turns.size / sizeof(chunk_turn);

    if (jobs == 0)
        return TENLODE_OK;
    const uint64_t useful = min_u64(min_u64(turns, jobs * pass->chunk_size / BYTES_PER_THREAD),
                                    MOST_BYTES_AT_ONCE / pass->chunk_size);

    pass->threads = (uint32_t)max_u64(1, min_u64(useful, pass->request->threads));
    const tenlode_status status = parallel_for(turns, pass->threads, take_turn, pass, err);
    reader->jobs.size = reader->cells.size = reader->turns.size = 0;
    return status;
}

/* Adds the job to the last turn if it lies just after that, and otherwise starts another. */
static bool add_to_turns(const chunk_pass *pass, const chunk_place *place, uint32_t job_number,
                         bool is_alone)
{
    buffer *turns = &pass->reader->turns;
    chunk_turn *last = turns->size ? (chunk_turn *)(turns->bytes + turns->size) - 1 : NULL;

    if (last && !last->is_closed && !is_alone &&
        (last->jobs + 1) * pass->chunk_size <= TURN_BYTES &&
        place->address - (last->address + last->size) <= TURN_GAP &&
        place->address + place->size - last->address <= TURN_BYTES) {
        last->jobs++;
        last->size = place->address + place->size - last->address;
        return true;
    }
    const chunk_turn turn = {job_number, 1, place->address, place->size, is_alone};
    return buffer_append(turns, &turn, sizeof turn);
}

static tenlode_status deliver_fill(const chunk_pass *pass, const uint64_t *cell, tenlode_error *err)
{
    const chunk_request *request = pass->request;
    chunk_overlap overlap;

    TRY(fill_value_spell_out(request->fill, pass->value->type->size, err));
    chunk_overlap_init(&overlap, pass->value, request->slice, cell);
    chunk_overlap_deliver(&overlap, request->fill->bytes, 0, request->sink);
    return TENLODE_OK;
}

static tenlode_status add_job(chunk_pass *pass, const uint64_t *cell, const chunk_place *place,
                              keeping keeps, bool is_small_part, tenlode_error *err)
{
    chunk_reader *reader = pass->reader;
    const stored_tensor *tensor = pass->request->tensor;
    const uint32_t skip_mask = chunk_skip_mask(tensor, cell, place);
    const chunk_job job = {*place, skip_mask != chunk_unfiltered_mask(tensor), keeps};
    const bool is_alone = !job.is_filtered && (is_small_part || keeps == KEEP_BYTES);
    const uint32_t number = (uint32_t)(reader->jobs.size / sizeof job);

    TRY(chunk_check(&pass->source->file, tensor, place, skip_mask, &pass->budget, err));
    if (!buffer_append(&reader->jobs, &job, sizeof job) ||
        !buffer_append(&reader->cells, cell, pass->value->rank * sizeof *cell) ||
        !add_to_turns(pass, place, number, is_alone))
        return error_memory(err);
    return number + 1 == BATCH_CHUNKS ? run_batch(pass, err) : TENLODE_OK;
}

static tenlode_status use_cached(const chunk_pass *pass, cached_chunk *chunk,
                                 chunk_overlap *overlap, tenlode_error *err)
{
    const chunk_request *request = pass->request;

    if (chunk->window.count)
        chunk_overlap_init_part(overlap, pass->value, request->slice, chunk->cell, chunk->window);
    /* Only the thread that changes a file meets chunks that are not spelled out. */
    else if (!chunk_cache_pad(request->cache, chunk, (overlap->last + 1) * pass->value->type->size,
                              pass->chunk_size, request->fill))
        return error_memory(err);
    deliver(pass, overlap, chunk->bytes);
    return TENLODE_OK;
}

/* Whether a read of the overlap alone is cheaper than a share in one of several whole chunks. */
static bool takes_little(const chunk_pass *pass, const chunk_overlap *overlap)
{
    return (overlap->last - overlap->first) * pass->value->type->size + TURN_GAP < pass->chunk_size;
}

static tenlode_status use_place(chunk_pass *pass, const uint64_t *cell, const chunk_loan *loan,
                                const chunk_overlap *overlap, tenlode_error *err)
{
    if (pass->value->filter_count || loan->repays_loading)
        return add_job(pass, cell, &loan->place, KEEP_BYTES, false, err);
    if ((overlap->last - overlap->first) * pass->value->type->size >= BYTES_PER_THREAD)
        return add_job(pass, cell, &loan->place, KEEP_NOTHING, true, err);
    pass->threads = 1;
    return read_plain(pass, pass->reader->workers, &(chunk_job){.place = loan->place}, overlap,
                      err);
}

static tenlode_status read_cached(chunk_pass *pass, const uint64_t *cell, chunk_overlap *overlap,
                                  bool *is_cached, tenlode_error *err)
{
    const chunk_use use = use_of(pass, cell, overlap);
    chunk_loan loan;

    chunk_overlap_init(overlap, pass->value, pass->request->slice, cell);
    *is_cached = chunk_cache_borrow(pass->request->cache, &use, &loan);
    if (!*is_cached)
        return TENLODE_OK;
    if (!loan.chunk)
        return use_place(pass, cell, &loan, overlap, err);
    const tenlode_status status = use_cached(pass, loan.chunk, overlap, err);
    chunk_cache_give_back(pass->request->cache, loan.chunk);
    return status;
}

static tenlode_status try_cached(void *context, const uint64_t *cell, bool *is_cached,
                                 tenlode_error *err)
{
    chunk_overlap overlap;
    return read_cached(context, cell, &overlap, is_cached, err);
}

static tenlode_status add_chunk(void *context, const uint64_t *cell, const chunk_place *place,
                                tenlode_error *err)
{
    chunk_pass *pass = context;
    chunk_overlap overlap;
    bool is_cached = false;

    if (pass->uses_cache && (place || pass->request->owner))
        TRY(read_cached(pass, cell, &overlap, &is_cached, err));
    if (is_cached)
        return TENLODE_OK;
    if (!place)
        return deliver_fill(pass, cell, err);
    return pass->uses_cache
               ? add_job(pass, cell, place, KEEP_PLACE, takes_little(pass, &overlap), err)
               : add_job(pass, cell, place, KEEP_NOTHING, false, err);
}

tenlode_status chunks_read(chunk_reader *reader, source *s, const chunk_request *request,
                           tenlode_error *err)
{
    const stored_tensor *tensor = request->tensor;
    const store_value *value = tensor->value;
    const bool keeps = !sink_discards(request->sink);
    chunk_pass pass = {
        reader, s, request, value, tensor->layout.chunk_size, .budget = s->file.size};

    pass.uses_cache =
        request->owner || (keeps && !slice_is_all(value->rank, value->shape, request->slice));
    chunk_scan scan = {
        tensor, request->slice,           add_chunk,
        &pass,  .wants_unwritten = keeps, .try_known = pass.uses_cache ? try_cached : NULL};

    reader->jobs.size = reader->cells.size = reader->turns.size = 0;
    TRY(chunk_index_scan(s, &scan, err));
    return run_batch(&pass, err);
}
