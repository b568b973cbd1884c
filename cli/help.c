#include "help.h"

#include <string.h>

#include "arguments.h"
#include "common_options.h"
#include "nearest.h"
#include "terminal.h"

enum { LINE_WIDTH = 80, OPTION_COLUMN = 26, COMMAND_COLUMN = 18 };

/* The name of `c` within `family`, or NULL if it is not a member. */
static const char *name_within(const command *c, const char *family)
{
    if (!family)
        return c->name;
    const size_t size = strlen(family);
    return strncmp(c->name, family, size) == 0 && c->name[size] == ' ' ? c->name + size + 1 : NULL;
}

const command *find_command(const char *family, const char *word)
{
    for (const command *const *c = all_commands; *c; c++) {
        const char *name = name_within(*c, family);
        if (name && strcmp(name, word) == 0)
            return *c;
    }
    return NULL;
}

bool is_family(const char *word)
{
    for (const command *const *c = all_commands; *c; c++)
        if (name_within(*c, word))
            return true;
    return false;
}

/* Appends to a text in an array of `capacity` bytes. */
#define APPEND(text, capacity, ...)                                                                \
    snprintf((text) + strlen(text), (capacity)-strlen(text), __VA_ARGS__)

int fail_no_command(const arguments *args, const char *family, const char *word)
{
    nearest near = nearest_to(word ? word : "");
    char members[SYNOPSIS_SIZE] = "";
    for (const command *const *c = all_commands; *c; c++) {
        const char *name = name_within(*c, family);
        if (!name)
            continue;
        const char *space = strchr(name, ' ');
        if (word && space && strcmp(space + 1, word) == 0)
            return fail_usage(args, "no command '%s'; did you mean '%s'?", word, name);
        char first[NEAREST_NAME_SIZE];
        snprintf(first, sizeof first, "%.*s", (int)strcspn(name, " "), name);
        nearest_consider(&near, first);
        APPEND(members, sizeof members, "%s%s", *members ? ", " : "", name);
    }
    if (near.is_found)
        return fail_usage(args, "no command '%s'; did you mean '%s'?", word, near.name);
    if (family)
        return fail_usage(args, "%s must be followed by one of: %s", family, members);
    return word ? fail_usage(args, "no command '%s'", word) : fail_usage(args, "no command given");
}

const char *command_synopsis(const command *c, char text[SYNOPSIS_SIZE])
{
    snprintf(text, SYNOPSIS_SIZE, "%s", c->name);
    if (c->operands && *c->operands)
        APPEND(text, SYNOPSIS_SIZE, " %s", c->operands);
    const option_list list = list_options(c, 0);
    for (size_t i = 0; i < list.own_count; i++) {
        const option *o = list.items[i];
        if (o->is_required && o->letter)
            APPEND(text, SYNOPSIS_SIZE, " -%c %s", o->letter, o->value);
        else if (o->is_required)
            APPEND(text, SYNOPSIS_SIZE, " --%s %s", o->name, o->value);
    }
    APPEND(text, SYNOPSIS_SIZE, " [OPTION...]");
    return text;
}

const char *option_synopsis(const option *o, char text[SYNOPSIS_SIZE])
{
    *text = 0;
    if (o->letter)
        APPEND(text, SYNOPSIS_SIZE, "-%c, ", o->letter);
    APPEND(text, SYNOPSIS_SIZE, "--%s", o->name);
    if (o->type != OPTION_FLAG)
        APPEND(text, SYNOPSIS_SIZE, " %s", o->value);
    return text;
}

const char *option_help(const option *o, char text[OPTION_HELP_SIZE])
{
    snprintf(text, OPTION_HELP_SIZE, "%s", o->help);
    const char *rest = o->aliases;
    const char *alias;
    const char *joint = "; also ";
    for (size_t size; (size = next_word(&rest, " ", &alias)); joint = ", ")
        APPEND(text, OPTION_HELP_SIZE, "%s--%.*s", joint, (int)size, alias);
    return text;
}

/* Prints from column `indent`, where the line is now, and ends the last line. */
static void print_wrapped(const char *text, size_t indent)
{
    size_t column = indent;
    const char *word;
    for (size_t size; (size = next_word(&text, " \n", &word));) {
        if (column > indent && column + 1 + size > LINE_WIDTH) {
            printf("\n%*s", (int)indent, "");
            column = indent;
        }
        column += (size_t)printf("%s%.*s", column > indent ? " " : "", (int)size, word);
        if (text[0] == '\n' && text[1]) {
            printf("\n\n%*s", (int)indent, "");
            column = indent;
        }
    }
    putchar('\n');
}

static void print_heading(const char *text)
{
    printf("\n%s%s%s\n", style(STYLE_BOLD), text, style(STYLE_PLAIN));
}

static void print_item(const char *term, const char *text, size_t column)
{
    printf("  %s%s%s", style(STYLE_NAME), term, style(STYLE_PLAIN));
    const size_t used = 2 + strlen(term);
    if (used + 2 > column)
        printf("\n%*s", (int)column, "");
    else
        printf("%*s", (int)(column - used), "");
    print_wrapped(text, column);
}

static void print_commands(const char *heading, const char *family, bool in_families)
{
    print_heading(heading);
    for (const command *const *c = all_commands; *c; c++)
        if (name_within(*c, family) && (strchr((*c)->name, ' ') != NULL) == in_families)
            print_item((*c)->name, (*c)->summary, COMMAND_COLUMN);
}

void print_overview(const char *family)
{
    printf("tenlode: " PROGRAM_SUMMARY "\n\nUsage: tenlode COMMAND [OPERAND...] [OPTION...]\n");
    if (!family)
        print_commands("Commands for any file", NULL, false);
    print_commands("Commands for particular layouts", family, true);
    print_heading("Exit status");
    printf("  ");
    print_wrapped(EXIT_STATUS_TEXT, 2);
    printf("\n'tenlode COMMAND --help' gives a command's options, and examples.\n");
}

void print_command_help(const command *c)
{
    char synopsis[SYNOPSIS_SIZE];
    char help[OPTION_HELP_SIZE];
    printf("tenlode %s: %s\n\nUsage: tenlode %s\n", c->name, c->summary,
           command_synopsis(c, synopsis));
    if (c->details) {
        putchar('\n');
        print_wrapped(c->details, 0);
    }
    const option_list list = list_options(c, c->uses);
    for (size_t i = 0; i < list.count; i++) {
        if (i == 0 || i == list.own_count)
            print_heading(i == list.own_count ? "Common options" : "Options");
        print_item(option_synopsis(list.items[i], synopsis), option_help(list.items[i], help),
                   OPTION_COLUMN);
    }
    for (size_t i = 0; i < MAX_EXAMPLES && c->examples[i].line; i++) {
        if (i == 0)
            print_heading("Examples");
        printf("  tenlode %s\n", c->examples[i].line);
        if (c->examples[i].purpose) {
            printf("      %s", style(STYLE_DIM));
            print_wrapped(c->examples[i].purpose, 6);
            fputs(style(STYLE_PLAIN), stdout);
        }
    }
}
