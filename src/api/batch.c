#include "tenlode/batch.h"

#include <stdlib.h>

#include "api/value.h"
#include "base/cast.h"
#include "base/checked.h"
#include "base/dtype.h"
#include "base/error.h"
#include "base/options.h"
#include "base/slice.h"

/* Enough to be worth a thread. */
#define PATHS_PER_TURN 1024

typedef struct kept_batch {
    tenlode_batch batch;
    arena memory[PARALLEL_MAX_THREADS];
    tenlode_tensor items[];
} kept_batch;

typedef struct batch_job {
    tenlode_node at;
    const char *const *paths;
    uint64_t count;
    tenlode_batch_options options;
    tenlode_tensor stack; /* its dtype, and where results are stacked, their shape and place */
    kept_batch *kept;     /* or NULL */
} batch_job;

typedef struct batch_item {
    const batch_job *job;
    uint64_t index;
    uint32_t worker;
} batch_item;

static tenlode_status keep_one(value *v, void *context, tenlode_error *err)
{
    const batch_item *item = context;
    const batch_job *job = item->job;
    TRY(value_check_elements(v, err));
    tenlode_tensor *tensor = &job->kept->items[item->index];
    const tenlode_dtype dtype = job->stack.dtype ? job->stack.dtype : v->type->dtype;
    const bool has_numbers = dtype_is_number(dtype) && !v->stored->is_null;
    const uint64_t shape_size = (v->rank + v->rank % 2) * sizeof(uint64_t);
    uint64_t size = 0;
    if (has_numbers &&
        (!checked_mul(v->count, tenlode_dtype_size(dtype), &size) || size > INT64_MAX))
        return error_memory(err);
    uint8_t *room = arena_alloc(&job->kept->memory[item->worker], shape_size + size);
    if (!room)
        return error_memory(err);
    *tensor = (tenlode_tensor){dtype, v->rank, memcpy(room, v->shape, v->rank * sizeof(uint64_t)),
                               has_numbers ? room + shape_size : NULL};
    return has_numbers ? value_read_all(v, dtype, job->options.cast, room + shape_size, err)
                       : TENLODE_OK;
}

static tenlode_status stack_one(value *v, void *context, tenlode_error *err)
{
    const batch_item *item = context;
    const tenlode_tensor *stack = &item->job->stack;
    TRY(value_check_elements(v, err));
    if (v->stored->is_null || v->rank != stack->rank ||
        (v->rank && memcmp(v->shape, stack->shape, v->rank * sizeof *v->shape) != 0)) {
        char own[SHAPE_TEXT_SIZE];
        char wanted[SHAPE_TEXT_SIZE];
        return error_set(err, TENLODE_ERR_SHAPE, "has the shape %s, not %s",
                         v->stored->is_null ? "(null)" : shape_text(v->rank, v->shape, own),
                         shape_text(stack->rank, stack->shape, wanted));
    }
    const uint64_t start = item->index * v->count * tenlode_dtype_size(stack->dtype);
    uint8_t *dst = stack->data ? (uint8_t *)stack->data + start : NULL;
    return value_read_all(v, stack->dtype, item->job->options.cast, dst, err);
}

static tenlode_status read_turn(void *context, uint64_t turn, uint32_t worker, tenlode_error *err)
{
    const batch_job *job = context;
    batch_item item = {job, turn * PATHS_PER_TURN, worker};
    const value_job one = {job->kept ? keep_one : stack_one, &item, .reads = true};
    for (const uint64_t end = min_u64(item.index + PATHS_PER_TURN, job->count); item.index < end;
         item.index++)
        TRY(value_run(&job->at, job->paths[item.index], &one, err));
    return TENLODE_OK;
}

static tenlode_status run(batch_job *job, const tenlode_batch_options *options, tenlode_error *err)
{
    const tenlode_file *file = job->at.file;
    if (!file || (job->count && !job->paths))
        return error_set(err, TENLODE_ERR_ARGUMENT, "the node has no file, or `paths` is NULL");
    TRY(options_copy(&job->options, sizeof job->options, options, err));
    TRY(cast_check_rule(job->options.cast, err));
    uint32_t threads = file->has_clones ? file->request.options.threads : 1;
    if (job->options.threads && job->options.threads < threads)
        threads = job->options.threads;
    tenlode_error own;
    const tenlode_status status =
        parallel_for(ceil_div(job->count, PATHS_PER_TURN), threads, read_turn, job, &own);
    return error_deliver(err, status, &own);
}

tenlode_status tenlode_read_batch(tenlode_node at, const char *const *paths, uint64_t count,
                                  tenlode_dtype dtype, const tenlode_batch_options *options,
                                  tenlode_batch **out, tenlode_error *err)
{
    if (!out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_read_batch: `out` is NULL");
    *out = NULL;
    batch_job job = {at, paths, count, .stack.dtype = dtype};
    if (count > SIZE_MAX / 2 / sizeof(tenlode_tensor) ||
        !(job.kept = calloc(1, sizeof *job.kept + (size_t)count * sizeof(tenlode_tensor))))
        return error_memory(err);
    job.kept->batch = (tenlode_batch){count, job.kept->items};
    const tenlode_status status = run(&job, options, err);
    if (status == TENLODE_OK)
        *out = &job.kept->batch;
    else
        tenlode_batch_free(&job.kept->batch);
    return status;
}

void tenlode_batch_free(tenlode_batch *batch)
{
    kept_batch *kept = (kept_batch *)batch;
    for (size_t i = 0; kept && i < PARALLEL_MAX_THREADS; i++)
        arena_free(&kept->memory[i]);
    free(kept);
}

tenlode_status tenlode_read_stacked(tenlode_node at, const char *const *paths, uint64_t count,
                                    tenlode_dtype dtype, uint32_t rank, const uint64_t *shape,
                                    void *dst, const tenlode_batch_options *options,
                                    tenlode_error *err)
{
    if (rank > TENLODE_MAX_RANK || (rank && !shape))
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_read_stacked: there is no such shape");
    return run(&(batch_job){at, paths, count, .stack = {dtype, rank, shape, dst}}, options, err);
}
