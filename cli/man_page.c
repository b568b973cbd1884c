/* The man page, in roff. */
#include <stdio.h>

#include "common_options.h"
#include "help.h"

/* Prints `before`, which is roff, then `text` as a line of plain text. */
static void print_line(const char *before, const char *text)
{
    printf("%s\\&", before);
    for (; *text; text++) {
        switch (*text) {
        case '\\':
            fputs("\\e", stdout);
            break;
        case '-':
            fputs("\\-", stdout);
            break;
        case '\'':
            fputs("\\(aq", stdout);
            break;
        case '"':
            fputs("\\(dq", stdout);
            break;
        case '\n':
            fputs("\n.PP\n\\&", stdout);
            break;
        default:
            putchar(*text);
        }
    }
    putchar('\n');
}

static void print_options(const option_list *list, size_t count)
{
    char synopsis[SYNOPSIS_SIZE];
    char help[OPTION_HELP_SIZE];
    for (size_t i = 0; i < count; i++) {
        print_line(".TP\n.B ", option_synopsis(list->items[i], synopsis));
        print_line("", option_help(list->items[i], help));
    }
}

static void print_command(const command *c)
{
    char synopsis[SYNOPSIS_SIZE];
    print_line(".SS tenlode ", command_synopsis(c, synopsis));
    print_line("", c->summary);
    if (c->details)
        print_line(".PP\n", c->details);
    const option_list list = list_options(c, 0);
    print_options(&list, list.own_count);
    for (size_t i = 0; i < MAX_EXAMPLES && c->examples[i].line; i++) {
        print_line(".TP\n$ tenlode ", c->examples[i].line);
        print_line("", c->examples[i].purpose ? c->examples[i].purpose : "");
    }
}

void print_man_page(void)
{
    printf(".TH TENLODE 1 \"\" \"tenlode %s\" \"User Commands\"\n.nh\n.ad l\n", tenlode_version());
    print_line(".SH NAME\ntenlode \\- ", PROGRAM_SUMMARY);
    print_line(".SH SYNOPSIS\n.B tenlode\n", "COMMAND [OPERAND...] [OPTION...]");
    print_line(".SH DESCRIPTION\n",
               "The kind of an input comes from its content, that of an output from its extension: "
               ".h5, .npy, .npz, .bp, .bp4, .bp5 or .sst. Options may follow the operands.");
    puts(".SH COMMANDS");
    for (const command *const *c = all_commands; *c; c++)
        print_command(*c);
    puts(".SH COMMON OPTIONS");
    const option_list list = list_options(NULL, UINT32_MAX);
    print_options(&list, list.count);
    print_line(".SH EXIT STATUS\n", EXIT_STATUS_TEXT);
    print_line(".SH ENVIRONMENT\n.TP\n.B NO_COLOR\n", "If set and not empty, turns colour off.");
}
