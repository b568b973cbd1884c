/*
 * Messages, colour and progress. Commands print their results to stdout with stdio; a write that
 * fails makes the exit status EXIT_FAILED.
 */
#ifndef TENLODE_CLI_TERMINAL_H
#define TENLODE_CLI_TERMINAL_H

#include <stdio.h>

#include "command.h"
#include "hints.h"
#include "interrupts.h"
#include "shorthands.h"

/* Around the whole run. The second flushes stdout, and returns the final exit status. */
void terminal_begin(void);
int terminal_end(int status);

/* Prints "tenlode: ...\n" to stderr, with anything that a terminal would obey escaped. */
PRINTF_LIKE(1) void report(const char *format, ...);

/* Reports an error, adding the option that would get past it, if there is one. */
void report_error(const tenlode_error *err);

/* Likewise, as a callback of the library. */
void report_for_callback(void *context, const tenlode_error *err);

/* These two report, and give EXIT_FAILED. */
#define fail(err) (report_error(err), EXIT_FAILED)
#define fail_text(...) (report(__VA_ARGS__), EXIT_FAILED)

/* Whether a write to stdout has failed, so that a long job can stop. */
bool output_has_failed(void);

bool output_is_terminal(void);

/* Prints a text of many lines: its very bytes, but safely if stdout is a terminal. */
void print_document(const char *text, size_t size);

typedef enum text_style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_NAME,
    STYLE_GROUP,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD
} text_style;

/* What switches stdout to a style: "" unless it is a terminal and NO_COLOR is unset. */
const char *style(text_style which);

/* "" for 1, else "s". */
const char *plural(uint64_t count);

/*
 * Shows a bar on stderr, if that is a terminal and the job has lasted a moment. With a `total` of
 * 0 it shows the count alone. `unit` is "bytes", or a plural such as "objects". Cheap to call.
 */
void progress_show(const char *label, uint64_t done, uint64_t total, const char *unit);

/* Whether a bar would be shown, and so a total is worth working out. */
bool progress_is_wanted(void);

/* Takes the bar away. Call it before printing to stdout; report() and the exit do so themselves. */
void progress_clear(void);

/* Writes "1.5 MiB" into `text`, and returns it. */
#define SIZE_TEXT_SIZE 32
const char *size_text(uint64_t bytes, char text[SIZE_TEXT_SIZE]);

#endif
