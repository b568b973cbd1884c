#include "json.h"

#include <stdio.h>
#include <string.h>

#include "tenlode/text.h"

enum { NUMBER_SIZE = 2 * TENLODE_NUMBER_TEXT_SIZE + 16, BATCH_SIZE = 1 << 14 };

static bool needs_comma;
static size_t open_objects;

/* The start of a line waits here, because each call of stdio takes a lock. */
static char waiting[1 << 12];
static size_t waiting_size;

static void put_now(const char *bytes, size_t size)
{
    fwrite(waiting, 1, waiting_size, stdout);
    waiting_size = 0;
    fwrite(bytes, 1, size, stdout);
}

static inline void put(const char *bytes, size_t size)
{
    if (!open_objects || size > sizeof waiting - waiting_size) {
        put_now(bytes, size);
        return;
    }
    memcpy(waiting + waiting_size, bytes, size);
    waiting_size += size;
}

static void put_escape(uint32_t code)
{
    const char *const shortened = "\"\\\n\t\r";
    const char *found = code && code < 0x80 ? strchr(shortened, (int)code) : NULL;
    char text[16];
    const int size = found ? snprintf(text, sizeof text, "\\%c", "\"\\ntr"[found - shortened])
                           : snprintf(text, sizeof text, "\\u%04x", (unsigned)code);
    put(text, (size_t)size);
}

static void put_string(const char *text, size_t size)
{
    size_t written = 0;
    put("\"", 1);
    for (size_t at = 0; at < size;) {
        uint32_t code = (uint8_t)text[at];
        if (code >= ' ' && code <= '~' && code != '"' && code != '\\') {
            at++;
            continue;
        }
        const size_t length = tenlode_character(text + at, size - at, &code);
        if (length > 1 && !tenlode_is_control(code)) {
            at += length;
            continue;
        }
        put(text + written, at - written);
        put_escape(length ? code : 0xDC00 + code);
        at += length ? length : 1;
        written = at;
    }
    put(text + written, size - written);
    put("\"", 1);
}

static void begin_value(const char *key)
{
    if (needs_comma)
        put(", ", 2);
    if (key) {
        put_string(key, strlen(key));
        put(": ", 2);
    }
    needs_comma = true;
}

void json_begin_object(const char *key)
{
    open_objects++;
    begin_value(key);
    put("{", 1);
    needs_comma = false;
}

void json_end_object(void)
{
    put("}", 1);
    needs_comma = --open_objects > 0;
    if (!open_objects)
        put("\n", 1);
}

void json_begin_array(const char *key)
{
    begin_value(key);
    put("[", 1);
    needs_comma = false;
}

void json_end_array(void)
{
    put("]", 1);
    needs_comma = true;
}

void json_null(const char *key)
{
    begin_value(key);
    put("null", 4);
}

void json_text(const char *key, const char *bytes, size_t size)
{
    begin_value(key);
    put_string(bytes, size);
}

void json_string(const char *key, const char *text)
{
    if (text)
        json_text(key, text, strlen(text));
    else
        json_null(key);
}

/* These two write at `text`, and return the end. */
static char *format_real(char *text, tenlode_dtype dtype, const void *element)
{
    const size_t size = tenlode_number_text(dtype, element, text);
    const char first = text[text[0] == '-'];
    if (first != 'N' && first != 'I')
        return text + size;
    memmove(text + 1, text, size);
    text[0] = text[size + 1] = '"';
    return text + size + 2;
}

static char *format_number(char *text, tenlode_dtype dtype, const void *element)
{
    if (dtype != TENLODE_C64 && dtype != TENLODE_C128)
        return format_real(text, dtype, element);
    const tenlode_dtype part = dtype == TENLODE_C64 ? TENLODE_F32 : TENLODE_F64;
    *text++ = '[';
    text = stpcpy(format_real(text, part, element), ", ");
    text = format_real(text, part, (const char *)element + tenlode_dtype_size(part));
    *text++ = ']';
    return text;
}

void json_element(const char *key, tenlode_dtype dtype, const void *element)
{
    if (dtype == TENLODE_STRING) {
        const tenlode_text *text = element;
        json_text(key, text->bytes, (size_t)text->size);
        return;
    }
    char text[NUMBER_SIZE];
    begin_value(key);
    put(text, (size_t)(format_number(text, dtype, element) - text));
}

void json_elements(tenlode_dtype dtype, const void *elements, uint64_t count)
{
    const size_t size = tenlode_dtype_size(dtype);
    const char *element = elements;
    if (dtype == TENLODE_STRING) {
        for (uint64_t i = 0; i < count; i++, element += size)
            json_element(NULL, dtype, element);
        return;
    }
    char batch[BATCH_SIZE + NUMBER_SIZE];
    char *end = batch;
    for (uint64_t i = 0; i < count; i++, element += size) {
        if (needs_comma) {
            *end++ = ',';
            *end++ = ' ';
        }
        needs_comma = true;
        end = format_number(end, dtype, element);
        if (end - batch >= BATCH_SIZE || i + 1 == count) {
            put(batch, (size_t)(end - batch));
            end = batch;
        }
    }
}

void json_bool(const char *key, bool value)
{
    json_element(key, TENLODE_BOOL, &(uint8_t){value});
}

void json_int(const char *key, int64_t value)
{
    json_element(key, TENLODE_I64, &value);
}

void json_uint(const char *key, uint64_t value)
{
    json_element(key, TENLODE_U64, &value);
}

void json_float(const char *key, float value)
{
    json_element(key, TENLODE_F32, &value);
}

void json_double(const char *key, double value)
{
    json_element(key, TENLODE_F64, &value);
}

void json_uints(const char *key, const uint64_t *values, uint64_t count)
{
    json_begin_array(key);
    json_elements(TENLODE_U64, values, count);
    json_end_array();
}
