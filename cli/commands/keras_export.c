#include "files.h"
#include "keras_files.h"
#include "terminal.h"

static int export_weights(const arguments *args, const tenlode_keras *model,
                          const tenlode_keras_info *info, uint64_t count)
{
    const char *name = arg_text(args, "output");
    tenlode_write_options options = compression_options(args);
    tenlode_file *output = NULL;
    tenlode_error err;

    if (check_output_name(args->operands[0], name, &err) != TENLODE_OK ||
        open_output(args, name, &output, &err) != TENLODE_OK)
        return fail(&err);
    tenlode_status status = TENLODE_OK;
    for (uint64_t i = 0; status == TENLODE_OK && i < count; i++) {
        const tenlode_keras_weight *weight = tenlode_keras_weight_at(model, i);
        const tenlode_type *type = tenlode_type_of(weight->dtype);
        options.stored_dtype = type && type->type_class == TENLODE_CLASS_FLOAT
                                   ? arg_dtype(args, "as")
                                   : TENLODE_NO_DTYPE;
        progress_show("exporting", i, count, "weights");
        if (is_interrupted())
            status = error_set(&err, TENLODE_ERR_CANCELLED, "%s: cancelled", name);
        else
            status = tenlode_keras_export(weight, tenlode_root(output), &options, &err);
    }
    if (close_output(output, status, &err) != TENLODE_OK)
        return fail(&err);
    if (info->guess_count)
        report("%s: the order of %" PRIu64
               " weight%s is a guess, so go by name; `tenlode keras summary` marks them",
               args->operands[0], info->guess_count, plural(info->guess_count));
    return EXIT_DONE;
}

static int run(const arguments *args)
{
    return with_keras_model(args, export_weights);
}

const command command_keras_export = {
    .name = "keras export",
    .summary = "write a Keras model's weights under their real names",
    .operands = "FILE",
    .details = "Each weight is named LAYER/WEIGHT: the \"key\" of `keras summary --json`. An .npz "
               "file has them in the model's order, and bfloat16 as float32.",
    .uses = USES_INPUT | USES_OUTPUT | USES_FORCE | USES_COMPRESSION,
    .options =
        (const option[]){
            {"output", OPTION_FILE, "OUT.npz", "the file to write: .npz, .h5 or .bp", 'o',
             .is_required = true},
            {"as", OPTION_DTYPE, "DTYPE", .help = "cast the floating-point weights"},
            {"optimizer", OPTION_FLAG, .help = "add the state of optimizers and metrics"},
            {0}},
    .examples = {{"keras export model.h5 -o weights.npz", "For numpy.load()."},
                 {"keras export model.keras --as float16 -o half.h5", "At half the size."}},
    .run = run,
};
