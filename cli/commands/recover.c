#include "safe_text.h"
#include "terminal.h"

static int run(const arguments *args)
{
    tenlode_error err;
    int32_t rolled_back;
    if (tenlode_recover(args->operands[0], &rolled_back, &err) != TENLODE_OK)
        return fail(&err);
    print_safe(args->operands[0]);
    puts(rolled_back ? ": rolled back to its last commit" : ": no commit was interrupted");
    return EXIT_DONE;
}

const command command_recover = {
    .name = "recover",
    .summary = "roll an interrupted commit back",
    .operands = "FILE",
    .details = "The next writer does this by itself. It also cuts off what a killed writer left "
               "past the end of the data.",
    .examples = {{"recover results.h5", "After a crash or a power cut during an update."}},
    .run = run,
};
