#include <string.h>

#include "keras_files.h"
#include "safe_text.h"
#include "terminal.h"

static int print_config(const arguments *args, const tenlode_keras *model,
                        const tenlode_keras_info *info, uint64_t count)
{
    const bool is_training = arg_given(args, "training");
    const char *text = is_training ? info->training_config : info->config;

    (void)model;
    (void)count;
    if (!text && is_training)
        return fail_text("%s: has no training_config%s", args->operands[0],
                         info->format == TENLODE_KERAS_ARCHIVE
                             ? ": a .keras file has compile_config within its config"
                             : "");
    if (!text)
        return fail_text("%s: has no model_config, as it holds only weights", args->operands[0]);
    print_document(text, strlen(text));
    putchar('\n');
    return EXIT_DONE;
}

static int run(const arguments *args)
{
    return with_keras_model(args, print_config);
}

const command command_keras_config = {
    .name = "keras config",
    .summary = "print a Keras model's configuration: the whole JSON text, as saved",
    .operands = "FILE",
    .uses = USES_INPUT,
    .options = (const option[]){{"training", OPTION_FLAG,
                                 .help = "print a legacy file's training_config instead"},
                                {0}},
    .examples = {{"keras config model.h5", "The architecture."}},
    .run = run,
};
