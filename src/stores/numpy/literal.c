#include "stores/numpy/literal.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/error.h"
#include "stores/numpy/unicode.h"

/* A level of records takes a list and a tuple. */
#define MAX_NESTING (2 * TENLODE_MAX_TYPE_DEPTH + 2)

typedef struct parser {
    const uint8_t *text;
    size_t size;
    size_t at;
    bool is_latin1;
    arena *memory;
    char *strings; /* room for those still to come */
} parser;

static tenlode_status expected(const parser *p, const char *what, tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_CORRUPT, "damaged NumPy header: expected %s at byte %zu",
                     what, p->at);
}

/* 0 at the end. */
static uint8_t current(const parser *p)
{
    return p->at < p->size ? p->text[p->at] : 0;
}

static void skip_space(parser *p)
{
    while (current(p) && strchr(" \t\r\n", current(p)))
        p->at++;
}

static bool take(parser *p, const char *word)
{
    const size_t size = strlen(word);

    skip_space(p);
    if (size > p->size - p->at || memcmp(p->text + p->at, word, size) != 0)
        return false;
    p->at += size;
    return true;
}

/* The code point of the escapes that Python's repr() writes, or 0 for any other. */
static uint32_t take_escape(parser *p)
{
    static const char letters[] = "\\'\"nrt";
    static const char meanings[] = "\\'\"\n\r\t";
    const uint8_t letter = current(p);
    const size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    char hex[9] = {0};

    if (!letter || digits >= p->size - p->at)
        return 0;
    memcpy(hex, p->text + p->at + 1, digits);
    p->at += 1 + digits;
    if (digits)
        return strspn(hex, "0123456789abcdefABCDEF") == digits ? (uint32_t)strtoul(hex, NULL, 16)
                                                               : 0;
    const char *known = strchr(letters, letter);
    return known ? (uint32_t)meanings[known - letters] : 0;
}

static tenlode_status parse_string(parser *p, literal *out, tenlode_error *err)
{
    const uint8_t quote = p->text[p->at++];

    out->kind = LITERAL_STRING;
    out->text = p->strings;
    for (uint8_t byte; (byte = current(p)) != quote;) {
        if (!byte)
            return expected(p, "a closing quote", err);
        p->at++;
        if (byte != '\\' && !p->is_latin1) {
            *p->strings++ = (char)byte;
            continue;
        }
        const uint32_t code = byte == '\\' ? take_escape(p) : byte;
        const size_t size = code ? utf8_from_code(code, (uint8_t *)p->strings) : 0;
        if (size == 0)
            return expected(p, "a character that a name can hold", err);
        p->strings += size;
    }
    p->at++;
    p->strings++;
    return TENLODE_OK;
}

static tenlode_status parse_number(parser *p, literal *out, tenlode_error *err)
{
    out->kind = LITERAL_NUMBER;
    for (; current(p) >= '0' && current(p) <= '9'; p->at++)
        if (!checked_mul(out->number, 10, &out->number) ||
            !checked_add(out->number, (uint64_t)(current(p) - '0'), &out->number))
            return expected(p, "a number of at most 64 bits", err);
    p->at += current(p) == 'L'; /* Python 2's long */
    return TENLODE_OK;
}

static tenlode_status parse_value(parser *p, uint32_t depth, literal **out, tenlode_error *err);

static tenlode_status parse_items(parser *p, uint32_t depth, literal_kind kind, const char *end,
                                  literal *out, tenlode_error *err)
{
    if (depth >= MAX_NESTING)
        return error_set(err, TENLODE_ERR_LIMIT, "the type has more than %d levels of records",
                         TENLODE_MAX_TYPE_DEPTH);
    out->kind = kind;
    for (const literal **link = &out->first; !take(p, end);) {
        literal *item = NULL;
        TRY(parse_value(p, depth + 1, &item, err));
        *link = item;
        link = &item->next;
        const bool is_key = kind == LITERAL_DICT && out->count % 2 == 0;
        out->count++;
        if (is_key && !take(p, ":"))
            return expected(p, "a colon", err);
        if (!is_key && !take(p, ",") && current(p) != (uint8_t)end[0])
            return expected(p, "a comma", err);
    }
    return kind == LITERAL_DICT && out->count % 2 ? expected(p, "a value", err) : TENLODE_OK;
}

static tenlode_status parse_value(parser *p, uint32_t depth, literal **out, tenlode_error *err)
{
    literal *value = *out = arena_alloc(p->memory, sizeof *value);

    if (!value)
        return error_memory(err);
    if (take(p, "("))
        return parse_items(p, depth, LITERAL_TUPLE, ")", value, err);
    if (take(p, "["))
        return parse_items(p, depth, LITERAL_LIST, "]", value, err);
    if (take(p, "{"))
        return parse_items(p, depth, LITERAL_DICT, "}", value, err);
    if (current(p) >= '0' && current(p) <= '9')
        return parse_number(p, value, err);
    value->kind = LITERAL_BOOL;
    value->number = take(p, "True");
    if (value->number || take(p, "False"))
        return TENLODE_OK;
    p->at += current(p) == 'u'; /* Python 2's unicode */
    if (current(p) == '\'' || current(p) == '"')
        return parse_string(p, value, err);
    return expected(p, "a value", err);
}

tenlode_status literal_parse(const uint8_t *text, size_t size, bool is_latin1, arena *memory,
                             const literal **out, tenlode_error *err)
{
    /* A byte of Latin-1 takes up to two of UTF-8, and a quote makes room for the terminator. */
    parser p = {text, size, 0, is_latin1, memory, arena_alloc(memory, 2 * (uint64_t)size + 1)};
    literal *value = NULL;

    if (!p.strings)
        return error_memory(err);
    TRY(parse_value(&p, 0, &value, err));
    skip_space(&p);
    *out = value;
    return p.at == size ? TENLODE_OK : expected(&p, "the end", err);
}
