#include "table.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "safe_text.h"

enum {
    CELLS_PER_PART = 1 << 16,
    WIDEST_COLUMN = 72, /* a wider cell pushes its own row to the right, not all of them */
    GAP = 2
};

typedef struct cell {
    size_t size;
    size_t width;
    text_style look;
} cell;

static void print_part(table *t)
{
    if (!t->cell_count)
        return;
    t->is_out_of_memory = t->is_out_of_memory || fflush(t->stream) != 0;
    if (t->is_out_of_memory)
        return;
    const char *text = t->texts;
    size_t spaces = 0;
    progress_clear();
    for (size_t i = 0; i < t->cell_count; i++) {
        const size_t column = i % t->column_count;
        const cell *c = &t->cells[i];
        const size_t padding = c->width < t->widths[column] ? t->widths[column] - c->width : 0;
        const bool is_right = t->alignment[column] == 'r';
        spaces += is_right ? padding : 0;
        if (c->size) {
            for (; spaces; spaces--)
                putchar_unlocked(' ');
            if (c->look)
                fputs(style(c->look), stdout);
            write_safe(stdout, text, c->size);
            if (c->look)
                fputs(style(STYLE_PLAIN), stdout);
            text += c->size;
        }
        spaces += (is_right ? 0 : padding) + (t->widths[column] || c->size ? GAP : 0);
        if (column + 1 == t->column_count) {
            putchar('\n');
            spaces = 0;
        }
    }
    t->cell_count = 0;
    rewind(t->stream);
}

static void add_cell(table *t, text_style look, const char *text, size_t size)
{
    const cell c = {size, safe_width(text, size), look};
    t->is_out_of_memory =
        t->is_out_of_memory || (size && fwrite_unlocked(text, 1, size, t->stream) != size);
    if (!t->is_out_of_memory)
        t->cells[t->cell_count++] = c;
    if (c.width > t->widths[t->column] && c.width <= WIDEST_COLUMN)
        t->widths[t->column] = c.width;
    if (++t->column < t->column_count)
        return;
    t->column = 0;
    if (t->cell_count >= CELLS_PER_PART)
        print_part(t);
}

void table_begin(table *t, const char *alignment, const char *headings)
{
    *t = (table){.alignment = alignment, .column_count = strnlen(alignment, TABLE_MAX_COLUMNS)};
    t->cells = malloc((CELLS_PER_PART + TABLE_MAX_COLUMNS) * sizeof *t->cells);
    t->stream = open_memstream(&t->texts, &t->texts_size);
    t->is_out_of_memory = !t->cells || !t->stream;
    const char *heading;
    for (size_t size; (size = next_word(&headings, "|", &heading));)
        add_cell(t, STYLE_BOLD, heading, size);
    table_end_row(t);
}

void table_text(table *t, text_style look, const char *text)
{
    add_cell(t, look, text, strlen(text));
}

void table_printf(table *t, text_style look, const char *format, ...)
{
    char *text;
    va_list values;
    va_start(values, format);
    const int size = vasprintf(&text, format, values);
    va_end(values);
    t->is_out_of_memory |= size < 0;
    add_cell(t, look, size < 0 ? "" : text, size < 0 ? 0 : (size_t)size);
    if (size >= 0)
        free(text);
}

void table_number(table *t, tenlode_dtype dtype, const void *element)
{
    char text[TENLODE_NUMBER_TEXT_SIZE];
    add_cell(t, STYLE_PLAIN, text, tenlode_number_text(dtype, element, text));
}

void table_count(table *t, uint64_t count)
{
    table_number(t, TENLODE_U64, &count);
}

void table_end_row(table *t)
{
    while (t->column)
        add_cell(t, STYLE_PLAIN, "", 0);
}

void table_discard(table *t)
{
    if (t->stream)
        fclose(t->stream);
    free(t->texts);
    free(t->cells);
    *t = (table){.is_out_of_memory = t->is_out_of_memory};
}

int table_end(table *t)
{
    table_end_row(t);
    print_part(t);
    table_discard(t);
    return t->is_out_of_memory ? fail_text("out of memory") : EXIT_DONE;
}
