#include "keras_files.h"

#include "files.h"
#include "terminal.h"

int with_keras_model(const arguments *args, keras_job *job)
{
    const tenlode_open_options options = input_options(args);
    tenlode_keras *model = NULL;
    tenlode_keras_info info;
    tenlode_error err;

    if (hint_for_input(tenlode_keras_open(args->operands[0], &options, &model, &err), &err) !=
        TENLODE_OK)
        return fail(&err);
    tenlode_keras_describe(model, &info);
    const uint64_t state_count = arg_given(args, "optimizer") ? info.state_count : 0;
    const int status = job(args, model, &info, info.weight_count + state_count);
    tenlode_keras_close(model);
    return status;
}
