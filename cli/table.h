/* Aligned columns on stdout. A long table is printed in parts, so its memory is bounded. */
#ifndef TENLODE_CLI_TABLE_H
#define TENLODE_CLI_TABLE_H

#include "terminal.h"

#define TABLE_MAX_COLUMNS 16

typedef struct table {
    const char *alignment;
    size_t column_count;
    size_t column;
    size_t widths[TABLE_MAX_COLUMNS];
    struct cell *cells; /* of the part that is still to be printed */
    size_t cell_count;
    FILE *stream; /* writes their texts */
    char *texts;
    size_t texts_size;
    bool is_out_of_memory;
} table;

/*
 * `alignment` has 'l' or 'r' for each column. `headings` has one for each, with | between them, or
 * is NULL. The table must not be moved afterwards.
 */
void table_begin(table *t, const char *alignment, const char *headings);

/* Each adds the next cell; a row ends with its last column. Any bytes are safe in a cell. */
void table_text(table *t, text_style look, const char *text);
PRINTF_LIKE(3) void table_printf(table *t, text_style look, const char *format, ...);
void table_count(table *t, uint64_t count);
void table_number(table *t, tenlode_dtype dtype, const void *element); /* in the fewest digits */

/* Leaves the rest of this row empty. */
void table_end_row(table *t);

/* Prints what is left and releases the table. Returns an exit status. */
int table_end(table *t);

/* Releases it, and prints no more. */
void table_discard(table *t);

#endif
