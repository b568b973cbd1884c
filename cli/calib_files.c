#include "calib_files.h"

#include "files.h"
#include "shorthands.h"

tenlode_status calib_files_open(calib_files *files, const arguments *args, tenlode_error *err)
{
    const tenlode_open_options open = input_options(args);
    const tenlode_calib_options options = TENLODE_CALIB_OPTIONS(.open = &open);
    const char *model = arg_text(args, "model");

    *files = (calib_files){0};
    TRY(hint_for_input(
        tenlode_calib_open(args->operands[0], TENLODE_READ, &options, &files->set, err), err));
    const tenlode_status status =
        model ? tenlode_model_open(model, &files->model, err) : TENLODE_OK;
    if (status != TENLODE_OK)
        calib_files_close(files);
    return status;
}

void calib_files_close(calib_files *files)
{
    tenlode_calib_discard(files->set);
    tenlode_model_close(files->model);
}
