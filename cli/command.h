/* How a command describes itself. Parsing, --help, the man page and completion all follow it. */
#ifndef TENLODE_CLI_COMMAND_H
#define TENLODE_CLI_COMMAND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tenlode/tenlode.h"

/* Exit statuses. */
enum {
    EXIT_DONE = 0,
    EXIT_FLAWED = 1, /* done, but something differs, failed a check or was left out */
    EXIT_FAILED = 2
};

typedef enum option_type {
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_TEXTS,  /* text that may be given many times: see arg_texts() */
    OPTION_FILE,   /* text that completes as a file's name */
    OPTION_COUNT,  /* a whole number from 0 */
    OPTION_NUMBER, /* a finite number */
    OPTION_CHOICE, /* one of the words in `value`, "a|b|c", in any letter case */
    OPTION_DTYPE
} option_type;

/* A list of them ends with {0}. In names, aliases and choices, users may type _ for - and back. */
typedef struct option_spec {
    const char *name;
    option_type type;
    const char *value; /* what stands for the value in help, such as "N" */
    const char *help;
    char letter;
    bool is_required;
    const char *aliases; /* other long names, with spaces between them */
    double least;        /* bounds of a count or number, both included; none if they are equal */
    double most;         /* may be INFINITY */
} option;

/*
 * Sets of common options that a command's help shows. Every command accepts those of the first
 * four; `files.h` applies them all.
 */
enum {
    USES_INPUT = 1 << 0,        /* --reader, --threads, --ignore-writer, --allow-outside */
    USES_STEPS = 1 << 1,        /* --step, --timeout, --parameters */
    USES_OUTPUT = 1 << 2,       /* --writer, --no-sync */
    USES_FORCE = 1 << 3,        /* --force */
    USES_COMPRESSION = 1 << 4,  /* --deflate, --no-shuffle, --fletcher32, --codec */
    USES_ADIOS_OUTPUT = 1 << 5, /* --layout, --no-wait, --drop-steps */
    USES_STORAGE = 1 << 6,      /* --filter, --chunks */
    USES_EXCLUDES = 1 << 7      /* --exclude, --exclude-attr */
};

typedef struct example {
    const char *line; /* without the leading "tenlode " */
    const char *purpose;
} example;

typedef struct arguments arguments;

#define MAX_EXAMPLES 6

typedef struct command {
    const char *name;     /* "ls", or with its family: "minmax ranges" */
    const char *summary;  /* one line, with no capital and no full stop */
    const char *operands; /* "FILE [PATH]" or "IN...": this also sets how many are accepted */
    const char *details;  /* sentences, or NULL. Help wraps them; \n starts a paragraph */
    uint32_t uses;        /* USES_... */
    const option *options;
    const option *shared_options; /* a list that other commands have too */
    example examples[MAX_EXAMPLES];
    int (*run)(const arguments *args); /* returns the exit status */
} command;

/* In order of their names, then NULL. */
extern const command *const all_commands[];

#define MAX_OPTIONS 64
#define MAX_GIVEN 1024 /* on one command line */

/* A parsed command line. The number of operands and the options' values have been checked. */
struct arguments {
    const command *command;
    size_t operand_count;
    const char **operands; /* NULL after the last, so an optional one that is absent is NULL */
    size_t given_count;
    struct given_option {
        const option *option;
        const char *text;
        uint64_t count; /* also a choice's index, or a dtype */
        double number;
    } given[MAX_GIVEN];
};

/* An option's value, by its `name`. If it was given twice, the last one counts. */
bool arg_given(const arguments *args, const char *name);
const char *arg_text(const arguments *args, const char *name); /* NULL if absent */
uint64_t arg_count(const arguments *args, const char *name, uint64_t absent);
double arg_number(const arguments *args, const char *name, double absent);
int arg_choice(const arguments *args, const char *name, int absent); /* its index in "a|b|c" */
tenlode_dtype arg_dtype(const arguments *args, const char *name); /* TENLODE_NO_DTYPE if absent */

/* Puts every value of an OPTION_TEXTS in `texts`, then NULL, and returns them. */
const char *const *arg_texts(const arguments *args, const char *name,
                             const char *texts[MAX_GIVEN + 1]);

/* Reports bad usage, points to the command's help, and returns EXIT_FAILED. */
__attribute__((format(printf, 2, 3))) int fail_usage(const arguments *args, const char *format,
                                                     ...);

#endif
