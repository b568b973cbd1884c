#include "stores/sink.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/io.h"
#include "base/parallel.h"
#include "base/slice.h"

#define GATHER_BYTES 4096

/* One read that needs a buffer: it stays in the L2 cache until it is cast. */
#define WINDOW_BYTES (256 << 10)

/* One thread's turn at a large read. */
#define TURN_BYTES (2 << 20)

/* Reading across a gap up to this size costs less than another system call. */
#define BRIDGED_GAP 4096

static inline void gather_sized(uint8_t *dst, const uint8_t *src, size_t size, size_t stride,
                                uint64_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(dst + i * size, src + i * stride, size);
}

static void gather(uint8_t *dst, const uint8_t *src, size_t size, size_t stride, uint64_t count)
{
    switch (size) {
    case 1:
        gather_sized(dst, src, 1, stride, count);
        break;
    case 2:
        gather_sized(dst, src, 2, stride, count);
        break;
    case 4:
        gather_sized(dst, src, 4, stride, count);
        break;
    case 8:
        gather_sized(dst, src, 8, stride, count);
        break;
    default:
        gather_sized(dst, src, size, stride, count);
    }
}

void sink_put_strided(store_sink *sink, uint64_t index, const void *first, size_t stride,
                      uint64_t count)
{
    const size_t size = sink->element_size;
    const uint8_t *src = first;
    if (stride == size) {
        sink_put(sink, index, src, (size_t)count);
    } else if (sink->direct) {
        gather(sink->direct + index * size, src, size, stride, count);
    } else if (sink->put && size > GATHER_BYTES / 8) {
        for (uint64_t i = 0; i < count; i++)
            sink->put(sink, index + i, src + i * stride, 1);
    } else if (sink->put) {
        uint8_t dense[GATHER_BYTES];
        for (uint64_t done = 0, part; done < count; done += part) {
            part = min_u64(count - done, GATHER_BYTES / size);
            if (stride || done == 0)
                gather(dense, src + done * stride, size, stride, part);
            sink->put(sink, index + done, dense, (size_t)part);
        }
    }
}

void sink_put_runs(store_sink *sink, const void *tensor, const slice_runs *runs)
{
    const size_t size = sink->element_size;
    for (uint64_t run = 0; run < runs->total; run++)
        sink_put_strided(sink, run * runs->length,
                         (const uint8_t *)tensor + slice_run_start(runs, run) * size,
                         (size_t)runs->stride * size, runs->length);
}

void sink_put_slice(store_sink *sink, const void *tensor, uint32_t rank, const uint64_t *shape,
                    const tenlode_range *slice)
{
    slice_runs runs;
    slice_runs_init(&runs, rank, shape, slice);
    sink_put_runs(sink, tensor, &runs);
}

/* Positions count elements of the tensor, and indices those of the slice. */
typedef struct file_read {
    store_sink *sink;
    io_reader file;
    uint64_t offset;
    slice_runs runs;
    uint64_t count;
    uint64_t per_turn;
    uint64_t per_window;
    uint8_t *windows[PARALLEL_MAX_THREADS];
} file_read;

static uint64_t position_of(const slice_runs *runs, uint64_t index)
{
    return slice_run_start(runs, index / runs->length) + index % runs->length * runs->stride;
}

/* A place in the slice, which moves on without a division. */
typedef struct run_cursor {
    uint64_t index;
    uint64_t position;
    uint64_t in_run;    /* elements that are left of its run */
    uint64_t run_start; /* a position */
    uint64_t runs_left; /* after this one, on the innermost axis that tells runs apart */
} run_cursor;

static run_cursor cursor_at(const slice_runs *runs, uint64_t index)
{
    const uint64_t run = index / runs->length, passed = index % runs->length;
    const uint64_t start = slice_run_start(runs, run);
    return (run_cursor){index, start + passed * runs->stride, runs->length - passed, start,
                        runs->rank ? runs->counts[0] - 1 - run % runs->counts[0] : 0};
}

/* `count` is at most `in_run`. */
static inline void cursor_pass(run_cursor *c, const slice_runs *runs, uint64_t count)
{
    c->index += count;
    c->position += count * runs->stride;
    c->in_run -= count;
    if (c->in_run)
        return;
    if (c->runs_left-- == 0) {
        *c = cursor_at(runs, c->index);
        return;
    }
    c->position = c->run_start += runs->jumps[0];
    c->in_run = runs->length;
}

/* The end of the indices from `index` on that one read into a window should cover. */
static uint64_t window_end(const file_read *r, uint64_t index, uint64_t end)
{
    const slice_runs *runs = &r->runs;
    const uint64_t gap = BRIDGED_GAP / r->sink->element_size + 1;
    if (runs->stride > gap)
        return index + 1;
    run_cursor c = cursor_at(runs, index);
    const uint64_t limit = c.position + r->per_window;
    for (uint64_t last = c.position;
         c.index < end && c.position < limit && c.position - last <= gap;) {
        uint64_t taken = min_u64(c.in_run, end - c.index);
        if (c.position + (taken - 1) * runs->stride >= limit)
            taken = ceil_div(limit - c.position, runs->stride);
        last = c.position + (taken - 1) * runs->stride;
        cursor_pass(&c, runs, taken);
    }
    return c.index;
}

static tenlode_status read_window(const file_read *r, uint8_t *window, uint64_t index, uint64_t end,
                                  tenlode_error *err)
{
    const slice_runs *runs = &r->runs;
    const size_t size = r->sink->element_size;
    run_cursor c = cursor_at(runs, index);
    const uint64_t first = c.position;
    const uint64_t span = position_of(runs, end - 1) - first + 1;
    TRY(r->file.read(r->file.context, r->offset + first * size, window, (size_t)span * size, err));
    while (c.index < end) {
        const uint64_t part = min_u64(c.in_run, end - c.index);
        sink_put_strided(r->sink, c.index, window + (c.position - first) * size,
                         (size_t)runs->stride * size, part);
        cursor_pass(&c, runs, part);
    }
    return TENLODE_OK;
}

static tenlode_status read_turn(void *context, uint64_t turn, uint32_t worker, tenlode_error *err)
{
    file_read *r = context;
    const slice_runs *runs = &r->runs;
    const size_t size = r->sink->element_size;
    const uint64_t end = min_u64((turn + 1) * r->per_turn, r->count);
    const bool is_direct = r->sink->direct && runs->stride == 1 &&
                           (runs->total == 1 || runs->length * size >= BRIDGED_GAP);

    for (uint64_t index = turn * r->per_turn, next; index < end; index = next) {
        if (is_direct) {
            next = min_u64(end, index + runs->length - index % runs->length);
            TRY(r->file.read(r->file.context, r->offset + position_of(runs, index) * size,
                             r->sink->direct + index * size, (size_t)(next - index) * size, err));
            continue;
        }
        if (!r->windows[worker] && !(r->windows[worker] = malloc((size_t)r->per_window * size)))
            return error_memory(err);
        next = window_end(r, index, end);
        TRY(read_window(r, r->windows[worker], index, next, err));
    }
    return TENLODE_OK;
}

tenlode_status sink_read_slice(store_sink *sink, io_reader file, uint64_t offset, uint32_t rank,
                               const uint64_t *shape, const tenlode_range *slice, uint32_t threads,
                               tenlode_error *err)
{
    slice_runs runs;
    slice_runs_init(&runs, rank, shape, slice);
    const uint64_t count = runs.total * runs.length;
    const size_t size = sink->element_size;
    if (count == 0)
        return TENLODE_OK;
    /* For a short row, setting up the turns would cost a third as much as the read. */
    if (sink->direct && runs.total == 1 && runs.stride == 1 && count * size <= TURN_BYTES)
        return file.read(file.context, offset + runs.first * size, sink->direct,
                         (size_t)count * size, err);

    file_read r = {.sink = sink, .file = file, .offset = offset, .runs = runs, .count = count};
    const uint64_t span = position_of(&r.runs, r.count - 1) - r.runs.first + 1;
    r.per_turn = max_u64(TURN_BYTES / sink->element_size, 1);
    r.per_window = min_u64(max_u64(WINDOW_BYTES / sink->element_size, 1), span);

    const tenlode_status status =
        parallel_for(ceil_div(r.count, r.per_turn), threads, read_turn, &r, err);
    for (size_t i = 0; i < PARALLEL_MAX_THREADS; i++)
        free(r.windows[i]);
    return status;
}
