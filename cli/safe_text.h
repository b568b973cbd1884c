/* Names and strings from files, which may hold any bytes, as harmless text. */
#ifndef TENLODE_CLI_SAFE_TEXT_H
#define TENLODE_CLI_SAFE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Escapes control characters, changes of direction and bytes that are not UTF-8, as in "\x1b". */
void write_safe(FILE *stream, const char *text, size_t size);

/* Likewise, to stdout. */
void print_safe(const char *text);

/* Prints a text of many lines: its very bytes, but safely if stdout is a terminal. */
void print_document(const char *text, size_t size);

/* The columns that write_safe() takes. */
size_t safe_width(const char *text, size_t size);

/* Decodes the character at `text`, and returns its size; 0 if it is not valid UTF-8. */
size_t utf8_decode(const char *text, size_t size, uint32_t *code);

/* Whether a terminal would act on the character rather than show it. */
bool is_control(uint32_t code);

#endif
