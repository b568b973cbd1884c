#include "steps.h"

#include "terminal.h"

static int32_t is_cancelled(void *context)
{
    (void)context;
    return is_interrupted();
}

static tenlode_steps_options steps_options(const arguments *args)
{
    return TENLODE_STEPS_OPTIONS(.flags = arg_given(args, "step") ? TENLODE_STEPS_ONE : 0,
                                 .index = arg_count(args, "step", 0), .timeout = timeout_of(args),
                                 .is_cancelled = is_cancelled);
}

tenlode_status go_to_step(const arguments *args, tenlode_file *file, tenlode_error *err)
{
    const tenlode_steps_options options = steps_options(args);
    return hint_for_steps(tenlode_steps_reach(file, &options, err), err);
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
    const tenlode_steps_options options = steps_options(args);
    return tenlode_steps_begin(file, &options, steps, err);
}

tenlode_status steps_next(step_loop *steps, tenlode_error *err)
{
    if (steps->is_stream)
        fflush(stdout);
    return hint_for_steps(tenlode_steps_next(steps, err), err);
}
