#include "api/change.h"
#include "api/detect.h"
#include "api/file_store.h"
#include "base/error.h"
#include "base/host.h"

typedef struct step_call {
    enum { STEP_BEGIN, STEP_END, STEP_COUNT, STEP_SEEK } kind;
    double timeout;
    tenlode_step_state *state;
    uint64_t *count;
    uint64_t index;
} step_call;

static tenlode_status in_store_with_steps(store *s, const step_call *call, tenlode_error *err)
{
    if (call->kind == STEP_BEGIN)
        return s->ops->step_begin(s, call->timeout, call->state, err);
    if (call->kind == STEP_END)
        return s->ops->step_end(s, err);
    if (call->kind == STEP_COUNT)
        return s->ops->step_count(s, call->count, err);
    return s->ops->step_seek(s, call->index, err);
}

static tenlode_status in_single_step(tenlode_file *file, const step_call *call, tenlode_error *err)
{
    const char *format = format_label(file->request.options.format);
    if (call->kind == STEP_COUNT)
        *call->count = 1;
    if (call->kind == STEP_SEEK && call->index > 0)
        return error_set(err, TENLODE_ERR_NOT_FOUND,
                         "there is no step %" PRIu64 ": %s files have just step 0", call->index,
                         format);
    if (call->kind == STEP_BEGIN && file->has_stepped && file->mode != TENLODE_READ)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "%s files hold just one step", format);
    if (call->kind == STEP_BEGIN)
        *call->state = file->has_stepped ? TENLODE_STEP_END : TENLODE_STEP_READY;
    file->has_stepped |= call->kind == STEP_BEGIN || call->kind == STEP_SEEK;
    return TENLODE_OK;
}

static tenlode_status step(tenlode_file *file, const step_call *call, tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    tenlode_error own;
    if (!file || (call->kind == STEP_BEGIN && (!call->state || !(call->timeout >= 0))) ||
        (call->kind == STEP_COUNT && !call->count))
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL, or the timeout negative");

    const bool is_writer = file->mode != TENLODE_READ;
    tenlode_status status = is_writer ? file_check_writable(file, &own) : TENLODE_OK;
    if (status == TENLODE_OK)
        status = file->store->ops->step_begin ? in_store_with_steps(file->store, call, &own)
                                              : in_single_step(file, call, &own);
    if (is_writer && (status == TENLODE_ERR_IO || status == TENLODE_ERR_MEMORY))
        file_break(file, &own);
    return error_deliver(err, error_place(&own, status, file->request.name, NULL), &own);
}

tenlode_status tenlode_step_begin(tenlode_file *file, double timeout, tenlode_step_state *state,
                                  tenlode_error *err)
{
    return step(file, &(step_call){.kind = STEP_BEGIN, .timeout = timeout, .state = state}, err);
}

tenlode_status tenlode_step_end(tenlode_file *file, tenlode_error *err)
{
    return step(file, &(step_call){.kind = STEP_END}, err);
}

tenlode_status tenlode_step_count(tenlode_file *file, uint64_t *count, tenlode_error *err)
{
    return step(file, &(step_call){.kind = STEP_COUNT, .count = count}, err);
}

tenlode_status tenlode_step_seek(tenlode_file *file, uint64_t index, tenlode_error *err)
{
    return step(file, &(step_call){.kind = STEP_SEEK, .index = index}, err);
}

tenlode_status tenlode_step_join(tenlode_file *file, uint64_t first, uint64_t last,
                                 tenlode_error *err)
{
    tenlode_error own;
    if (!file || first > last)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the file is NULL, or the steps are reversed");
    if (first == last || file->mode != TENLODE_READ || !file->store->ops->step_join)
        return tenlode_step_seek(file, last, err);
    const tenlode_status status = file->store->ops->step_join(file->store, first, last, &own);
    return error_deliver(err, error_place(&own, status, file->request.name, NULL), &own);
}

tenlode_status tenlode_step_continues(tenlode_file *file, int32_t *continues, tenlode_error *err)
{
    tenlode_error own;
    if (!file || !continues)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_step_continues: an argument is NULL");
    *continues = 0;
    if (file->mode != TENLODE_READ || !file->store->ops->step_continues)
        return TENLODE_OK;
    const tenlode_status status = file->store->ops->step_continues(file->store, continues, &own);
    return error_deliver(err, error_place(&own, status, file->request.name, NULL), &own);
}
