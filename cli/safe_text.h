/* Names and strings from files, which may hold any bytes, as harmless text. */
#ifndef TENLODE_CLI_SAFE_TEXT_H
#define TENLODE_CLI_SAFE_TEXT_H

#include <stdio.h>

/* Escapes control characters, changes of direction and bytes that are not UTF-8, as in "\x1b". */
void write_safe(FILE *stream, const char *text, size_t size);

/* Likewise, to stdout. */
void print_safe(const char *text);

/* The columns that write_safe() takes. */
size_t safe_width(const char *text, size_t size);

#endif
