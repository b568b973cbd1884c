/* Finds the command, parses its arguments and runs it. */
#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "help.h"
#include "terminal.h"

/* --version and --help come before any other check. Returns whether either was given. */
static bool answer_question(const arguments *args, const char *family)
{
    if (arg_given(args, "version"))
        printf("tenlode %s\n", tenlode_version());
    else if (arg_given(args, "help") && args->command)
        print_command_help(args->command);
    else if (arg_given(args, "help"))
        print_overview(family);
    else
        return false;
    return true;
}

static int run(arguments *args, int argc, char **argv)
{
    const char *family = NULL;
    while (!args->command) {
        const int index = parse_options(args, argc, argv);
        if (index < 0)
            return EXIT_FAILED;
        if (index >= argc)
            return answer_question(args, family) ? EXIT_DONE : fail_no_command(args, family, NULL);
        argc -= index;
        argv += index;
        args->command = find_command(family, argv[0]);
        if (!args->command && (family || !is_family(argv[0])))
            return fail_no_command(args, family, argv[0]);
        family = argv[0];
    }
    if (parse_options(args, argc, argv) < 0)
        return EXIT_FAILED;
    if (answer_question(args, NULL))
        return EXIT_DONE;
    return check_arguments(args) == EXIT_DONE ? args->command->run(args) : EXIT_FAILED;
}

int main(int argc, char **argv)
{
    prepare_process();
    terminal_begin();
    arguments args = {.operands = calloc((size_t)argc + 4, sizeof(char *))};
    const int status = args.operands ? run(&args, argc, argv) : fail_text("out of memory");
    free(args.operands);
    return terminal_end(status);
}
