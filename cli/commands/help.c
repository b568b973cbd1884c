#include "help.h"

static int run(const arguments *args)
{
    const bool has_family = args->operand_count > 0 && is_family(args->operands[0]);
    const char *family = has_family ? args->operands[0] : NULL;
    const char *word = args->operands[has_family];
    const command *found = word ? find_command(family, word) : NULL;
    if (word && !found)
        return fail_no_command(args, family, word);
    if (arg_given(args, "man"))
        print_man_page();
    else if (found)
        print_command_help(found);
    else
        print_overview(family);
    return EXIT_DONE;
}

const command command_help = {
    .name = "help",
    .summary = "explain a command",
    .operands = "[COMMAND...]",
    .options = (const option[]){{"man", OPTION_FLAG, .help = "print the man page, in roff"}, {0}},
    .examples = {{"help minmax ranges", "The options of one command."},
                 {"help --man | man -l -", "Read the manual without installing it."}},
    .run = run,
};
