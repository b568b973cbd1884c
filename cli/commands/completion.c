#include <string.h>

#include "arguments.h"
#include "common_options.h"
#include "terminal.h"

/* The start of a function for both shells. It leaves `candidates` empty where a file may follow. */
static const char *const FINDER = "_tenlode_candidates() {\n"
                                  "    local previous=$1 current=$2 name= word\n"
                                  "    shift 2\n"
                                  "    for word in \"$@\"; do\n"
                                  "        case \"${name:+$name }$word\" in\n";

static const char *const BASH =
    "_tenlode() {\n"
    "    local candidates= current=${COMP_WORDS[COMP_CWORD]}\n"
    "    _tenlode_candidates \"${COMP_WORDS[COMP_CWORD-1]}\" \"$current\" "
    "\"${COMP_WORDS[@]:1:COMP_CWORD-1}\"\n"
    "    COMPREPLY=($(compgen -W \"$candidates\" -- \"$current\"))\n"
    "}\n"
    "complete -o default -F _tenlode tenlode\n";

static const char *const ZSH =
    "_tenlode() {\n"
    "    local candidates=\n"
    "    _tenlode_candidates \"$words[CURRENT-1]\" \"$words[CURRENT]\" "
    "\"${(@)words[2,CURRENT-1]}\"\n"
    "    if [[ -n $candidates ]]; then compadd -- ${=candidates}; else _files; fi\n"
    "}\n"
    "if [[ $funcstack[1] == _tenlode ]]; then _tenlode \"$@\"; else compdef _tenlode tenlode; fi\n";

static int first_word_size(const command *c)
{
    return (int)strcspn(c->name, " ");
}

static bool share_first_word(const command *a, const command *b)
{
    const int size = first_word_size(a);
    return b && size == first_word_size(b) && strncmp(a->name, b->name, (size_t)size) == 0;
}

static void print_values(const option *o)
{
    if (o->type != OPTION_CHOICE && o->type != OPTION_DTYPE)
        return;
    printf("        --%s", o->name);
    if (o->letter)
        printf("|-%c", o->letter);
    printf(") candidates='");
    const char *rest = o->type == OPTION_CHOICE ? o->value : NULL;
    const char *choice;
    for (size_t size; (size = next_word(&rest, "|", &choice));)
        printf("%.*s ", (int)size, choice);
    for (int dtype = TENLODE_BOOL; o->type == OPTION_DTYPE && dtype <= TENLODE_STRING; dtype++)
        printf("%s ", tenlode_dtype_name((tenlode_dtype)dtype));
    printf("' ;;\n");
}

static void print_command_case(const command *c)
{
    const option_list list = list_options(c, c->uses);
    printf("    '%s')\n        case $current in -*) candidates='", c->name);
    for (size_t i = 0; i < list.count; i++)
        printf("--%s ", list.items[i]->name);
    printf("' ;; esac\n        case $previous in\n");
    for (size_t i = 0; i < list.count; i++)
        print_values(list.items[i]);
    printf("        esac ;;\n");
}

static void print_finder(void)
{
    printf("%s        ", FINDER);
    for (const command *const *c = all_commands; *c; c++)
        printf("%s'%.*s'|'%s'", c == all_commands ? "" : "|", first_word_size(*c), (*c)->name,
               (*c)->name);
    printf(") name=\"${name:+$name }$word\" ;;\n        esac\n    done\n    case $name in\n");

    printf("    '') candidates='");
    for (const command *const *c = all_commands; *c; c++)
        if (!share_first_word(c[0], c[1]))
            printf("%.*s ", first_word_size(*c), (*c)->name);
    printf("' ;;\n");

    for (const command *const *c = all_commands; *c; c++) {
        const int size = first_word_size(*c);
        if (!(*c)->name[size])
            continue;
        if (c == all_commands || !share_first_word(c[0], c[-1]))
            printf("    %.*s) candidates='", size, (*c)->name);
        printf("%s%s", (*c)->name + size + 1, share_first_word(c[0], c[1]) ? " " : "' ;;\n");
    }
    for (const command *const *c = all_commands; *c; c++)
        print_command_case(*c);
    printf("    esac\n}\n");
}

static int run(const arguments *args)
{
    const bool is_zsh = strcmp(args->operands[0], "zsh") == 0;
    if (!is_zsh && strcmp(args->operands[0], "bash") != 0)
        return fail_usage(args, "SHELL is bash or zsh, not '%s'", args->operands[0]);
    if (is_zsh)
        puts("#compdef tenlode");
    print_finder();
    fputs(is_zsh ? ZSH : BASH, stdout);
    return EXIT_DONE;
}

const command command_completion = {
    .name = "completion",
    .summary = "print the completion script for bash or zsh",
    .operands = "SHELL",
    .examples = {{"completion bash > ~/.local/share/bash-completion/completions/tenlode",
                  "Complete commands and options in your own shells."}},
    .run = run,
};
