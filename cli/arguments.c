#include "arguments.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common_options.h"
#include "nearest.h"
#include "terminal.h"

enum {
    MAX_SPELLINGS = 4 * MAX_OPTIONS,
    SPELLING_SIZE = 48,
    OPERAND_CODE = 1,     /* what getopt_long() returns for an operand */
    FIRST_LONG_CODE = 256 /* and for a long name of the option at index 0 */
};

/* A command's options, as getopt_long() takes them. */
typedef struct grammar {
    option_list list;
    size_t count;
    struct option spellings[MAX_SPELLINGS + 1];
    char names[MAX_SPELLINGS][SPELLING_SIZE];
    char letters[2 * MAX_OPTIONS + 3];
} grammar;

size_t next_word(const char **rest, const char *separators, const char **word)
{
    if (!*rest)
        return 0;
    *word = *rest + strspn(*rest, separators);
    const size_t size = strcspn(*word, separators);
    *rest = *word + size;
    return size;
}

int fail_usage(const arguments *args, const char *format, ...)
{
    char message[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    const char *name = args->command ? args->command->name : "";
    report("%s%s%s", name, *name ? ": " : "", message);
    fprintf(stderr, "Try 'tenlode %s%s--help'.\n", name, *name ? " " : "");
    return EXIT_FAILED;
}

/* Adds `name` with `joint` between its words. */
static void add_spelling(grammar *g, size_t index, const char *name, size_t size, char joint)
{
    if (g->count == MAX_SPELLINGS || size >= SPELLING_SIZE)
        return;
    char *text = g->names[g->count];
    for (size_t i = 0; i < size; i++)
        text[i] = name[i] == '-' || name[i] == '_' ? joint : name[i];
    text[size] = 0;
    const int has_value =
        g->list.items[index]->type == OPTION_FLAG ? no_argument : required_argument;
    g->spellings[g->count++] = (struct option){text, has_value, NULL, FIRST_LONG_CODE + (int)index};
}

static void add_spellings(grammar *g, size_t index, const char *names)
{
    const char *name;
    for (size_t size; (size = next_word(&names, " ", &name));) {
        add_spelling(g, index, name, size, '-');
        if (strcspn(name, "-_") < size)
            add_spelling(g, index, name, size, '_');
    }
}

static void build_grammar(grammar *g, const command *c)
{
    g->list = list_options(c, USES_ACCEPTED_EVERYWHERE | (c ? c->uses : 0));
    g->count = 0;
    char *letter = stpcpy(g->letters, "-:");
    for (size_t i = 0; i < g->list.count; i++) {
        const option *o = g->list.items[i];
        add_spellings(g, i, o->name);
        add_spellings(g, i, o->aliases);
        if (o->letter)
            *letter++ = o->letter;
        if (o->letter && o->type != OPTION_FLAG)
            *letter++ = ':';
    }
    *letter = 0;
    g->spellings[g->count] = (struct option){0};
}

static const option *option_of_code(const grammar *g, int code)
{
    if (code >= FIRST_LONG_CODE)
        return g->list.items[code - FIRST_LONG_CODE];
    for (size_t i = 0; code && i < g->list.count; i++)
        if (g->list.items[i]->letter == code)
            return g->list.items[i];
    return NULL;
}

/* getopt_long() takes abbreviations, which a later option would make ambiguous. We do not. */
static bool is_spelled_out(const grammar *g, const char *word)
{
    const size_t size = strcspn(word + 2, "=");
    for (size_t i = 0; i < g->count; i++)
        if (strlen(g->names[i]) == size && memcmp(g->names[i], word + 2, size) == 0)
            return true;
    return false;
}

static int fail_unknown_long(const arguments *args, const grammar *g, const char *word)
{
    char typed[SPELLING_SIZE];
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    nearest near = nearest_to(typed);
    for (size_t i = 0; i < g->count; i++)
        nearest_consider(&near, g->names[i]);
    if (near.is_found)
        return fail_usage(args, "no option --%s; did you mean --%s?", typed, near.name);
    return fail_usage(args, "no option --%s", typed);
}

static bool is_same_choice(const char *typed, const char *choice, size_t size)
{
    if (strlen(typed) != size)
        return false;
    for (size_t i = 0; i < size; i++) {
        const bool are_joints = strchr("-_", typed[i]) && strchr("-_", choice[i]);
        if (!are_joints && tolower((unsigned char)typed[i]) != tolower((unsigned char)choice[i]))
            return false;
    }
    return true;
}

static int parse_choice(const arguments *args, struct given_option *given)
{
    const char *rest = given->option->value;
    const char *choice;
    for (size_t size; (size = next_word(&rest, "|", &choice)); given->count++)
        if (is_same_choice(given->text, choice, size))
            return EXIT_DONE;
    return fail_usage(args, "--%s takes %s, not '%s'", given->option->name, given->option->value,
                      given->text);
}

static int parse_dtype(const arguments *args, struct given_option *given)
{
    given->count = tenlode_dtype_named(given->text);
    if (given->count != TENLODE_NO_DTYPE && given->count <= TENLODE_STRING)
        return EXIT_DONE;
    return fail_usage(
        args,
        "--%s takes bool, int8 to int64, uint8 to uint64, float16, bfloat16, float32, "
        "float64, longdouble, complex64, complex128 or string, not '%s'",
        given->option->name, given->text);
}

static int parse_number(const arguments *args, struct given_option *given)
{
    const option *o = given->option;
    const bool is_count = o->type == OPTION_COUNT;
    char *end;
    errno = 0;
    if (is_count)
        given->count = strtoull(given->text, &end, 10);
    given->number = is_count ? (double)given->count : strtod(given->text, &end);
    const bool is_valid = is_count ? !errno && !strchr(given->text, '-') : isfinite(given->number);
    if (end == given->text || *end || !is_valid)
        return fail_usage(args, "--%s takes %s, not '%s'", o->name,
                          is_count ? "a whole number from 0" : "a number", given->text);
    if (o->least == o->most || (given->number >= o->least && given->number <= o->most))
        return EXIT_DONE;
    if (isinf(o->most))
        return fail_usage(args, "--%s must be at least %.15g, not %s", o->name, o->least,
                          given->text);
    return fail_usage(args, "--%s must be from %.15g to %.15g, not %s", o->name, o->least, o->most,
                      given->text);
}

static const struct given_option *find_given(const arguments *args, const char *name)
{
    for (size_t i = 0; i < args->given_count; i++)
        if (strcmp(args->given[i].option->name, name) == 0)
            return &args->given[i];
    return NULL;
}

static int take_option(arguments *args, const option *o, const char *text)
{
    const struct given_option *earlier = o->type == OPTION_TEXTS ? NULL : find_given(args, o->name);
    if (!earlier && args->given_count == MAX_GIVEN)
        return fail_usage(args, "more than %d options", MAX_GIVEN);
    struct given_option *given =
        &args->given[earlier ? (size_t)(earlier - args->given) : args->given_count++];
    *given = (struct given_option){.option = o, .text = text ? text : ""};
    switch (o->type) {
    case OPTION_COUNT:
    case OPTION_NUMBER:
        return parse_number(args, given);
    case OPTION_CHOICE:
        return parse_choice(args, given);
    case OPTION_DTYPE:
        return parse_dtype(args, given);
    default:
        return EXIT_DONE;
    }
}

/* `code` is what getopt_long() made of `word`. */
static int take_code(arguments *args, const grammar *g, int code, const char *word)
{
    if (strncmp(word, "--", 2) == 0 && !is_spelled_out(g, word))
        return fail_unknown_long(args, g, word);
    const option *o = option_of_code(g, code == '?' || code == ':' ? optopt : code);
    if (!o)
        return fail_usage(args, "no option -%c", optopt);
    if (code == ':')
        return fail_usage(args, "--%s needs a value: %s", o->name, o->value);
    if (code == '?')
        return fail_usage(args, "--%s takes no value", o->name);
    return take_option(args, o, optarg);
}

int parse_options(arguments *args, int argc, char **argv)
{
    grammar g;
    build_grammar(&g, args->command);
    opterr = 0;
    optind = 0;
    for (;;) {
        const int index = optind ? optind : 1;
        const int code = getopt_long(argc, argv, g.letters, g.spellings, NULL);
        if (code == -1)
            break;
        if (code == OPERAND_CODE && !args->command)
            return index;
        if (code == OPERAND_CODE)
            args->operands[args->operand_count++] = optarg;
        else if (take_code(args, &g, code, argv[index]) != EXIT_DONE)
            return -1;
    }
    while (args->command && optind < argc)
        args->operands[args->operand_count++] = argv[optind++];
    return optind;
}

/* To many programs it means the standard output, where none of our formats can go. */
static int refuse_dash(const arguments *args, const char *output)
{
    if (!output || strcmp(output, "-") != 0)
        return EXIT_DONE;
    return fail_usage(args, "the output must be a file, not '-' (./- is a file of that name)");
}

int check_arguments(const arguments *args)
{
    const char *rest = args->command->operands;
    const bool takes_any_number = rest && strstr(rest, "...");
    const char *word;
    size_t most = 0;
    for (size_t size; (size = next_word(&rest, " .", &word)); most++) {
        if (most >= args->operand_count && word[0] != '[' && word[0] != ']')
            return fail_usage(args, "%.*s is missing", (int)size, word);
        const bool is_output =
            strncmp(word, "OUT", size) == 0 || (!most && strcmp(args->command->name, "put") == 0);
        if (is_output && refuse_dash(args, args->operands[most]) != EXIT_DONE)
            return EXIT_FAILED;
    }
    if (args->operand_count > most && !takes_any_number)
        return fail_usage(args, "unexpected operand '%s'", args->operands[most]);

    const option_list list = list_options(args->command, 0);
    for (size_t i = 0; i < list.own_count; i++)
        if (list.items[i]->is_required && !arg_given(args, list.items[i]->name))
            return fail_usage(args, "--%s %s is missing", list.items[i]->name,
                              list.items[i]->value);
    return refuse_dash(args, arg_text(args, arg_given(args, "output") ? "output" : "output-path"));
}

bool arg_given(const arguments *args, const char *name)
{
    return find_given(args, name) != NULL;
}

const char *arg_text(const arguments *args, const char *name)
{
    const struct given_option *given = find_given(args, name);
    return given ? given->text : NULL;
}

const char *const *arg_texts(const arguments *args, const char *name,
                             const char *texts[MAX_GIVEN + 1])
{
    size_t count = 0;
    for (size_t i = 0; i < args->given_count; i++)
        if (strcmp(args->given[i].option->name, name) == 0)
            texts[count++] = args->given[i].text;
    texts[count] = NULL;
    return texts;
}

uint64_t arg_count(const arguments *args, const char *name, uint64_t absent)
{
    const struct given_option *given = find_given(args, name);
    return given ? given->count : absent;
}

double arg_number(const arguments *args, const char *name, double absent)
{
    const struct given_option *given = find_given(args, name);
    return given ? given->number : absent;
}

int arg_choice(const arguments *args, const char *name, int absent)
{
    const struct given_option *given = find_given(args, name);
    return given ? (int)given->count : absent;
}

tenlode_dtype arg_dtype(const arguments *args, const char *name)
{
    return (tenlode_dtype)arg_count(args, name, TENLODE_NO_DTYPE);
}
