#include "tenlode/batch.h"

#include <stdlib.h>

#include "api/locate.h"
#include "api/value_run.h"
#include "base/bytes.h"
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
    keyed *order;         /* the id of each path, or 0, and its index; by id */

    pthread_mutex_t lock;
    _Atomic uint64_t failed_index;
    tenlode_error failure;
} batch_job;

/* The paths of one turn that are yet to be read, and where the first one's twins go. */
typedef struct batch_item {
    batch_job *job;
    const keyed *next;
    const keyed *end;
    uint32_t worker;
    buffer twins;
    size_t twin_count;
} batch_item;

static void read_twins(batch_item *item, value *v, tenlode_dtype dtype)
{
    const store_ids ids = {&item->next[1].key, sizeof(keyed), (size_t)(item->end - item->next) - 1};
    const bool is_same_file = item->next->key && v->store == v->place->view->store;
    item->twin_count =
        is_same_file ? value_read_twins(v, ids, dtype, item->job->options.cast, &item->twins) : 0;
}

/* They share the shape of `first`. */
static tenlode_status keep_twins(batch_item *item, value *v, const tenlode_tensor *first,
                                 size_t size, tenlode_error *err)
{
    kept_batch *kept = item->job->kept;
    read_twins(item, v, first->dtype);
    if (!item->twin_count)
        return TENLODE_OK;
    const uint8_t *data =
        arena_copy(&kept->memory[item->worker], item->twins.bytes, item->twin_count * size);
    if (!data)
        return error_memory(err);
    for (size_t i = 0; i < item->twin_count; i++)
        kept->items[item->next[1 + i].value] =
            (tenlode_tensor){first->dtype, first->rank, first->shape, data + i * size};
    return TENLODE_OK;
}

static tenlode_status keep_one(value *v, void *context, tenlode_error *err)
{
    batch_item *item = context;
    const batch_job *job = item->job;
    TRY(value_check_elements(v, err));
    tenlode_tensor *tensor = &job->kept->items[item->next->value];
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
    if (!has_numbers)
        return TENLODE_OK;
    TRY(value_read_all(v, dtype, job->options.cast, room + shape_size, err));
    return keep_twins(item, v, tensor, (size_t)size, err);
}

static tenlode_status stack_one(value *v, void *context, tenlode_error *err)
{
    batch_item *item = context;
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
    const size_t size = (size_t)v->count * tenlode_dtype_size(stack->dtype);
    uint8_t *all = (uint8_t *)stack->data;
    TRY(value_read_all(v, stack->dtype, item->job->options.cast,
                       all ? all + item->next->value * size : NULL, err));
    read_twins(item, v, stack->dtype);
    for (size_t i = 0; all && i < item->twin_count; i++)
        copy_short(all + item->next[1 + i].value * size, item->twins.bytes + i * size, size);
    return TENLODE_OK;
}

/* Errors give the cause alone. */
static tenlode_status read_located(const batch_item *item, const value_job *one, tenlode_error *err)
{
    const batch_job *job = item->job;
    place p = {.file = job->at.file, .ref.id = item->next->key};
    TRY(view_take(p.file, &p.view, err));
    tenlode_status status =
        path_absolute(node_of(&job->at), job->paths[item->next->value], &p.view->path, err);
    p.ref.path = (const char *)p.view->path.bytes;
    p.view->store->is_sweeping = paths_sweep(p.file, job->count);
    if (status == TENLODE_OK)
        status = value_run_at(&p, one, err);
    p.view->store->is_sweeping = false;
    place_leave(&p);
    return status;
}

static void read_next(batch_item *item, tenlode_error *err)
{
    batch_job *job = item->job;
    const uint64_t index = item->next->value;
    const value_job one = {job->kept ? keep_one : stack_one, item, .reads = true};

    if (!item->next->key) {
        if (value_run(&job->at, job->paths[index], &one, err) == TENLODE_OK)
            return;
    } else {
        if (read_located(item, &one, err) == TENLODE_OK)
            return;
        node_place_error(node_of(&job->at), job->paths[index], NULL, err);
    }
    item->twin_count = 0;
    pthread_mutex_lock(&job->lock);
    if (index < job->failed_index) {
        job->failed_index = index;
        job->failure = *err;
    }
    pthread_mutex_unlock(&job->lock);
}

/* After a failure it goes on with the paths before that one, as one of them may fail too. */
static tenlode_status read_turn(void *context, uint64_t turn, uint32_t worker, tenlode_error *err)
{
    batch_job *job = context;
    const uint64_t first = turn * PATHS_PER_TURN;
    batch_item item = {job, job->order + first,
                       job->order + min_u64(first + PATHS_PER_TURN, job->count), .worker = worker};
    for (; item.next < item.end; item.next += 1 + item.twin_count) {
        item.twin_count = 0;
        if (item.next->value < job->failed_index)
            read_next(&item, err);
    }
    buffer_free(&item.twins);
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
    job->order = locate_paths(&job->at, job->paths, job->count, threads);
    if (!job->order)
        return error_memory(err);
    job->failed_index = UINT64_MAX;
    pthread_mutex_init(&job->lock, NULL);
    tenlode_status status =
        parallel_for(ceil_div(job->count, PATHS_PER_TURN), threads, read_turn, job, err);
    if (job->failed_index != UINT64_MAX)
        status = error_deliver(err, job->failure.status, &job->failure);
    pthread_mutex_destroy(&job->lock);
    free(job->order);
    return status;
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
