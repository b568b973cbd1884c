#include "steps.h"

#include <math.h>

#include "base/checked.h"
#include "terminal.h"

#define WAIT_SLICE 0.25 /* so that Ctrl-C is noticed */

static bool is_stream(tenlode_file *file)
{
    return file_has(file, TENLODE_HAS_STEPS) && !file_has(file, TENLODE_HAS_SEEK);
}

static const char *name_of(tenlode_file *file)
{
    tenlode_file_info info;
    tenlode_describe_file(file, &info);
    return info.name;
}

static tenlode_status await_step(tenlode_file *file, double timeout, bool *has_ended,
                                 tenlode_error *err)
{
    const double deadline = seconds_now() + timeout;
    tenlode_step_state state;
    do
        TRY(tenlode_step_begin(file, fmin(timeout, WAIT_SLICE), &state, err));
    while (state == TENLODE_STEP_NOT_YET && seconds_now() < deadline && !is_interrupted());
    *has_ended = state == TENLODE_STEP_END;
    if (state != TENLODE_STEP_NOT_YET)
        return TENLODE_OK;
    error_format(err, TENLODE_ERR_TIMEOUT, "no step came within %g s (see --timeout)", timeout);
    error_prefix_place(err, name_of(file), NULL);
    return TENLODE_ERR_TIMEOUT;
}

tenlode_status go_to_step(const arguments *args, tenlode_file *file, tenlode_error *err)
{
    const uint64_t wanted = arg_count(args, "step", 0);
    if (!is_stream(file))
        return arg_given(args, "step") ? tenlode_step_seek(file, wanted, err) : TENLODE_OK;
    for (uint64_t index = 0;; index++) {
        bool has_ended;
        TRY(await_step(file, timeout_of(args), &has_ended, err));
        if (has_ended) {
            error_format(err, TENLODE_ERR_NOT_FOUND, "the stream ended after %" PRIu64 " step%s",
                         index, plural(index));
            error_prefix_place(err, name_of(file), NULL);
            return TENLODE_ERR_NOT_FOUND;
        }
        if (index == wanted)
            return TENLODE_OK;
        TRY(tenlode_step_end(file, err));
    }
}

tenlode_status open_input(const arguments *args, const char *name, tenlode_file **file,
                          tenlode_error *err)
{
    TRY(open_for_reading(args, name, file, err));
    const tenlode_status status = go_to_step(args, *file, err);
    if (status != TENLODE_OK) {
        tenlode_discard(*file);
        *file = NULL;
    }
    return status;
}

tenlode_status steps_begin(step_loop *steps, const arguments *args, tenlode_file *file,
                           tenlode_error *err)
{
    *steps = (step_loop){.file = file,
                         .timeout = timeout_of(args),
                         .index = arg_count(args, "step", 0),
                         .count = arg_given(args, "step"),
                         .is_chosen = arg_given(args, "step"),
                         .is_stream = is_stream(file)};
    if (steps->count || steps->is_stream)
        return TENLODE_OK;
    TRY(tenlode_step_count(file, &steps->count, err));
    /* A file without a complete step may still have attributes to show. */
    steps->count = max_u64(steps->count, 1);
    return TENLODE_OK;
}

/* Asking for a step after the last one tells whether the file was cut short or never closed. */
static tenlode_status check_end(const step_loop *steps, tenlode_error *err)
{
    tenlode_step_state state;
    TRY(tenlode_step_seek(steps->file, steps->index, err));
    return hint_for_input(tenlode_step_begin(steps->file, 0, &state, err), err);
}

tenlode_status steps_next(step_loop *steps, tenlode_error *err)
{
    steps->is_done = steps->is_chosen || steps->index + 1 == steps->count;
    if (steps->is_done && !steps->is_chosen && file_has(steps->file, TENLODE_HAS_STEPS))
        return check_end(steps, err);
    if (steps->is_done)
        return TENLODE_OK;
    steps->index++;
    if (!steps->is_stream)
        return tenlode_step_seek(steps->file, steps->index, err);
    fflush(stdout);
    TRY(tenlode_step_end(steps->file, err));
    return await_step(steps->file, steps->timeout, &steps->is_done, err);
}
