#include <math.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "tenlode/steps.h"

#define DEFAULT_TIMEOUT 30.0
#define WAIT_SLICE 0.25 /* seconds between two questions to `is_cancelled` */

static tenlode_file_info facts_of(tenlode_file *file)
{
    tenlode_file_info info;
    tenlode_describe_file(file, &info);
    return info;
}

#define refuse(steps, err, status, ...)                                                            \
    (error_format(err, status, __VA_ARGS__),                                                       \
     error_prefix_place(err, facts_of((steps)->file).name, NULL), (status))

static tenlode_status set_up(tenlode_file *file, const tenlode_steps_options *given,
                             tenlode_steps *steps, tenlode_error *err)
{
    tenlode_steps_options options;
    TRY(options_copy(&options, sizeof options, given, err));
    if (!file || !steps || !(options.timeout >= 0))
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL, or the timeout negative");
    const uint32_t capabilities = facts_of(file).capabilities;
    const bool is_one = options.flags & TENLODE_STEPS_ONE;
    *steps = (tenlode_steps){.file = file,
                             .index = is_one ? options.index : 0,
                             .count = is_one,
                             .timeout = options.timeout > 0 ? options.timeout : DEFAULT_TIMEOUT,
                             .is_stream = capabilities & TENLODE_HAS_STEPS &&
                                          !(capabilities & TENLODE_HAS_SEEK),
                             .flags = options.flags,
                             .context = options.context,
                             .is_cancelled = options.is_cancelled};
    return TENLODE_OK;
}

static tenlode_status check_cancel(const tenlode_steps *steps, tenlode_error *err)
{
    return steps->is_cancelled && steps->is_cancelled(steps->context)
               ? refuse(steps, err, TENLODE_ERR_CANCELLED, "cancelled")
               : TENLODE_OK;
}

/* It sets `is_done` at the end of the stream. */
static tenlode_status await_step(tenlode_steps *steps, tenlode_error *err)
{
    const double deadline = monotonic_seconds() + steps->timeout;
    do {
        tenlode_step_state state;
        TRY(tenlode_step_begin(steps->file, fmin(steps->timeout, WAIT_SLICE), &state, err));
        steps->is_done = state == TENLODE_STEP_END;
        if (state != TENLODE_STEP_NOT_YET)
            return TENLODE_OK;
        TRY(check_cancel(steps, err));
    } while (monotonic_seconds() < deadline);
    return refuse(steps, err, TENLODE_ERR_TIMEOUT, "no step came within %g s", steps->timeout);
}

tenlode_status tenlode_steps_reach(tenlode_file *file, const tenlode_steps_options *options,
                                   tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    tenlode_steps steps;
    TRY(set_up(file, options, &steps, err));
    if (!steps.is_stream)
        return steps.flags & TENLODE_STEPS_ONE ? tenlode_step_seek(file, steps.index, err)
                                               : TENLODE_OK;
    for (uint64_t index = 0;; index++) {
        TRY(await_step(&steps, err));
        if (steps.is_done)
            return refuse(&steps, err, TENLODE_ERR_NOT_FOUND,
                          "the stream ended after %" PRIu64 " step%s", index,
                          index == 1 ? "" : "s");
        if (index == steps.index)
            return TENLODE_OK;
        TRY(tenlode_step_end(file, err));
    }
}

tenlode_status tenlode_steps_begin(tenlode_file *file, const tenlode_steps_options *options,
                                   tenlode_steps *steps, tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    TRY(set_up(file, options, steps, err));
    if (steps->count || steps->is_stream)
        return TENLODE_OK;
    TRY(tenlode_step_count(file, &steps->count, err));
    /* A file without a complete step may still have attributes to show. */
    steps->count = max_u64(steps->count, 1);
    return TENLODE_OK;
}

/* Asking for a step after the last one tells whether the file was cut short or never closed. */
static tenlode_status check_end(const tenlode_steps *steps, tenlode_error *err)
{
    tenlode_step_state state;
    if (steps->flags & TENLODE_STEPS_ONE ||
        !(facts_of(steps->file).capabilities & TENLODE_HAS_STEPS))
        return TENLODE_OK;
    TRY(tenlode_step_seek(steps->file, steps->index, err));
    return tenlode_step_begin(steps->file, 0, &state, err);
}

tenlode_status tenlode_steps_next(tenlode_steps *steps, tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    if (!steps || !steps->file || steps->is_done)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the loop has not begun, or it is done");
    TRY(check_cancel(steps, err));
    steps->is_done = steps->flags & TENLODE_STEPS_ONE || steps->index + 1 == steps->count;
    if (steps->is_done)
        return check_end(steps, err);
    steps->index++;
    if (!steps->is_stream)
        return tenlode_step_seek(steps->file, steps->index, err);
    TRY(tenlode_step_end(steps->file, err));
    return await_step(steps, err);
}
