#include "conventions/minmax/svg.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/utf8.h"

#define ELLIPSIS "&#8230;"
#define REPLACEMENT "&#65533;"

void svg_add(drawing *d, const char *format, ...)
{
    char piece[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(piece, sizeof piece, format, arguments);
    va_end(arguments);
    d->is_out_of_memory |= !buffer_append_text(&d->text, piece, strlen(piece));
}

/* Steps over one character, or one byte that is none. *code is 0 for what XML or a reader shuns. */
static size_t take_character(const char *text, const char *end, uint32_t *code)
{
    const size_t size = utf8_decode(text, (size_t)(end - text), code);
    if (!size || is_control(*code) || *code == 0xFFFE || *code == 0xFFFF)
        *code = 0;
    return size ? size : 1;
}

static void add_span(drawing *d, const char *text, const char *end, size_t most)
{
    uint32_t code = 0;
    size_t length = 0;
    for (const char *next = text; next < end; length++)
        next += take_character(next, end, &code);
    if (length > most) {
        svg_add(d, ELLIPSIS);
        for (; length >= most && text < end; length--)
            text += take_character(text, end, &code);
    }
    while (text < end) {
        const size_t size = take_character(text, end, &code);
        if (!code)
            svg_add(d, REPLACEMENT);
        else if (code == '<' || code == '>' || code == '&' || code == '"')
            svg_add(d, "&#%" PRIu32 ";", code);
        else
            d->is_out_of_memory |= !buffer_append_text(&d->text, text, size);
        text += size;
    }
}

void svg_add_text(drawing *d, const char *text, size_t most)
{
    add_span(d, text, text + strlen(text), most);
}

void svg_rect(drawing *d, const char *style, int x, int y, int width, int height)
{
    svg_add(d, "<rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>\n", style, x, y,
            width, height);
}

static void open_label(drawing *d, const char *style, int x, int y)
{
    svg_add(d, "<text class=\"%s\" x=\"%d\" y=\"%d\">", style, x, y);
}

void svg_label(drawing *d, const char *style, int x, int y, const char *text, size_t most)
{
    open_label(d, style, x, y);
    svg_add_text(d, text, most);
    svg_add(d, "</text>\n");
}

void svg_name(drawing *d, const char *style, int x, int y, const char *name, size_t most)
{
    const char *cut = strlen(name) > most ? strchr(name + 1, ';') : NULL;
    if (!cut) {
        svg_label(d, style, x, y, name, most);
        return;
    }
    open_label(d, style, x, y);
    add_span(d, name, cut, most - 2);
    svg_add(d, ";" ELLIPSIS "</text>\n");
}

void svg_number(drawing *d, const char *style, int x, int y, double number)
{
    char text[32];
    const bool is_plain = fabs(number) >= 999 && fabs(number) < 1e5;
    (void)snprintf(text, sizeof text, is_plain ? "%.0f" : "%.3g", number);
    svg_label(d, style, x, y, isnan(number) ? "NaN" : text, sizeof text);
}
