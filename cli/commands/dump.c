#include "dump_lines.h"

static int run(const arguments *args)
{
    return dump_file(args, UINT64_MAX, false);
}

const command command_dump = {
    .name = "dump",
    .summary = "print every object, value and attribute as JSON Lines",
    .operands = "FILE [PATH]",
    .details = "One line for each link, parents first. What cannot be read has \"error\" in place "
               "of \"values\", and makes the exit status 1. If the input has several steps, all "
               "are printed, and each line has the key \"step\".",
    .uses = USES_INPUT | USES_STEPS,
    .options =
        (const option[]){{"json", OPTION_FLAG, .help = "the default, and the only form"}, {0}},
    .examples = {{"dump model.h5", "Everything in the file."},
                 {"dump run.bp /fields --step 3", "One group of one step."}},
    .run = run,
};
