#include "json.h"
#include "keras_files.h"
#include "safe_text.h"
#include "table.h"

static int print_json(const tenlode_keras *model, const tenlode_keras_info *info, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        const tenlode_keras_weight *weight = tenlode_keras_weight_at(model, i);
        json_begin_object(NULL);
        json_string("layer", weight->layer);
        json_string("weight", weight->name);
        json_string("path", weight->path);
        json_string("dtype", tenlode_dtype_name(weight->dtype));
        json_uints("shape", weight->shape, weight->rank);
        json_string("key", weight->key);
        if (weight->variable)
            json_string("variable", weight->variable);
        else
            json_null("variable");
        json_bool("order_is_guess", weight->is_guess);
        if (i >= info->weight_count)
            json_bool("optimizer", true);
        json_end_object();
    }
    return EXIT_DONE;
}

static int summarise(const arguments *args, const tenlode_keras *model,
                     const tenlode_keras_info *info, uint64_t count)
{
    char shape[TENLODE_SHAPE_TEXT_SIZE];
    uint64_t parameters = 0;
    table rows;

    if (arg_given(args, "json"))
        return print_json(model, info, count);
    table_begin(&rows, "lllllr", "layer|weight|variable|dtype|shape|parameters");
    for (uint64_t i = 0; i < count; i++) {
        const tenlode_keras_weight *weight = tenlode_keras_weight_at(model, i);
        table_printf(&rows, weight->is_guess ? STYLE_WARNING : STYLE_GROUP, "%s%s", weight->layer,
                     weight->is_guess ? " (?)" : "");
        table_text(&rows, STYLE_NAME, weight->name);
        table_text(&rows, weight->variable ? STYLE_NAME : STYLE_DIM,
                   weight->variable ? weight->variable : "-");
        table_text(&rows, STYLE_PLAIN, tenlode_dtype_name(weight->dtype));
        table_text(&rows, STYLE_PLAIN, tenlode_shape_text(weight->rank, weight->shape, shape));
        table_count(&rows, weight->count);
        parameters += weight->count;
    }
    const int status = table_end(&rows);

    printf("\n%" PRIu64 " parameter%s in %" PRIu64 " weight%s", parameters, plural(parameters),
           count, plural(count));
    if (info->version) {
        printf(", saved by Keras ");
        print_safe(info->version);
    }
    printf(".\n");
    if (count < info->weight_count + info->state_count)
        printf("--optimizer adds %" PRIu64 " of training state.\n", info->state_count);
    if (info->guess_count)
        printf("The file does not record the order of the weights marked (?): it is a guess.\n");
    else if (!info->is_ordered)
        printf("The file does not record the order of its layers: they are listed by path.\n");
    return status;
}

static int run(const arguments *args)
{
    return with_keras_model(args, summarise);
}

const command command_keras_summary = {
    .name = "keras summary",
    .summary = "list a Keras model's weights, in its order and under its layers' names",
    .operands = "FILE",
    .details = "FILE is a legacy .h5, a .keras file or folder, a .weights.h5, or the .weights.json "
               "of sharded weights.",
    .uses = USES_INPUT,
    .options = (const option[]){{"json", OPTION_FLAG, .help = "one line of JSON for each weight"},
                                {"optimizer", OPTION_FLAG,
                                 .help = "add the state of optimizers and metrics"},
                                {0}},
    .examples = {{"keras summary model.keras", "Layers, weights and shapes."}},
    .run = run,
};
