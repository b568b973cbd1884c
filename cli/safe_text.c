#include "safe_text.h"

#include <locale.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>

#include "tenlode/text.h"

enum { ESCAPE_SIZE = 12 };

/* Takes one character or stray byte and returns its size. `escape` is "" if it needs none. */
static size_t take_character(const char *text, size_t size, uint32_t *code, char *escape)
{
    const size_t length = tenlode_character(text, size, code);
    *escape = 0;
    if (length && !tenlode_is_control(*code))
        return length;
    if (*code == '\n' || *code == '\t' || *code == '\r')
        snprintf(escape, ESCAPE_SIZE, "\\%c", *code == '\n' ? 'n' : *code == '\t' ? 't' : 'r');
    else
        snprintf(escape, ESCAPE_SIZE, length > 1 ? "\\u%04x" : "\\x%02x", (unsigned)*code);
    return length ? length : 1;
}

static size_t plain_prefix(const char *text, size_t size)
{
    size_t count = 0;
    while (count < size && text[count] >= ' ' && text[count] <= '~')
        count++;
    return count;
}

void write_safe(FILE *stream, const char *text, size_t size)
{
    size_t written = 0;
    for (size_t at = plain_prefix(text, size); at < size;) {
        char escape[ESCAPE_SIZE];
        uint32_t code;
        const size_t length = take_character(text + at, size - at, &code, escape);
        if (*escape) {
            fwrite(text + written, 1, at - written, stream);
            fputs(escape, stream);
            written = at + length;
        }
        at += length;
    }
    fwrite(text + written, 1, size - written, stream);
}

void print_safe(const char *text)
{
    write_safe(stdout, text, strlen(text));
}

static size_t character_width(uint32_t code)
{
    static bool has_locale;
    if (!has_locale)
        setlocale(LC_CTYPE, "C.UTF-8");
    has_locale = true;
    const int width = wcwidth((wchar_t)code);
    return width < 0 ? 1 : (size_t)width;
}

size_t safe_width(const char *text, size_t size)
{
    size_t width = plain_prefix(text, size);
    for (size_t at = width; at < size;) {
        char escape[ESCAPE_SIZE];
        uint32_t code;
        at += take_character(text + at, size - at, &code, escape);
        width += *escape ? strlen(escape) : character_width(code);
    }
    return width;
}
