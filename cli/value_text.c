#include "value_text.h"

#include "base/checked.h"
#include "base/decimal.h"
#include "safe_text.h"
#include "terminal.h"

enum { PREVIEW_SIZE = 48, ELEMENTS_TO_ALIGN_BY = 1 << 16 };

typedef struct grid {
    uint64_t row;    /* elements of a line */
    uint64_t matrix; /* elements between empty lines */
    uint64_t printed;
    size_t width;
} grid;

static size_t format_element(char text[DECIMAL_SIZE], const value_stream *stream, uint64_t index)
{
    const size_t size = tenlode_dtype_size(stream->dtype);
    return decimal_write(text, stream->dtype, (const char *)stream->elements + index * size);
}

static void print_numbers(const value_stream *stream, grid *g)
{
    char text[DECIMAL_SIZE];
    const bool is_aligned = !g->printed && output_is_terminal();
    for (uint64_t i = 0; is_aligned && i < min_u64(stream->count, ELEMENTS_TO_ALIGN_BY); i++)
        g->width = (size_t)max_u64(g->width, format_element(text, stream, i));
    for (uint64_t i = 0; i < stream->count; i++) {
        if (g->printed && g->printed % g->matrix == 0)
            putchar_unlocked('\n');
        const size_t size = format_element(text, stream, i);
        for (size_t column = size; column < g->width; column++)
            putchar_unlocked(' ');
        text[size] = ++g->printed % g->row ? ' ' : '\n';
        fwrite_unlocked(text, 1, size + 1, stdout);
    }
}

static void print_strings(const value_stream *stream)
{
    const tenlode_text *texts = stream->elements;
    for (uint64_t i = 0; i < stream->count; i++) {
        print_document(texts[i].bytes, (size_t)texts[i].size);
        putchar_unlocked('\n');
    }
}

/* A field that cannot be read does not hold the others back; the last such error is returned. */
static tenlode_status print_fields(tenlode_node node, const value_view *view, const char *prefix,
                                   tenlode_error *err)
{
    tenlode_walk *walk;
    TRY(tenlode_walk_open(node, NULL, TENLODE_WALK_FIELDS, &walk, err));
    tenlode_status result = TENLODE_OK;
    for (;;) {
        const tenlode_entry *field;
        tenlode_status status = tenlode_walk_next(walk, &field, err);
        if (status == TENLODE_OK && !field)
            break;
        if (status == TENLODE_OK) {
            selection wider;
            const value_view own = view_of_field(view, &field->info, &wider);
            const bool is_record = field->info.dtype == TENLODE_RECORD;
            char name[512];
            snprintf(name, sizeof name, "%s%s%c", prefix, field->name, is_record ? '.' : ':');
            if (!is_record) {
                fputs(style(STYLE_NAME), stdout);
                print_safe(name);
                puts(style(STYLE_PLAIN));
            }
            status = is_record ? print_fields(field->node, &own, name, err)
                               : print_value_text(field->node, &field->info, &own, err);
        }
        result = status == TENLODE_OK ? result : status;
    }
    tenlode_walk_close(walk);
    return result;
}

tenlode_status print_value_text(tenlode_node node, const tenlode_info *info, const value_view *view,
                                tenlode_error *err)
{
    if (info->dtype == TENLODE_RECORD && !view->as)
        return print_fields(node, view, "", err);
    const uint32_t rank = view->part ? view->part->rank : info->rank;
    const uint64_t *shape = view->part ? view->part->shape : info->shape;
    grid g = {.row = rank > 1 ? shape[rank - 1] : 1};
    g.matrix = rank > 1 ? g.row * shape[rank - 2] : UINT64_MAX;

    value_stream stream;
    value_stream_open(&stream, node, info, view);
    tenlode_status status;
    while ((status = value_stream_next(&stream, err)) == TENLODE_OK && stream.count &&
           !output_has_failed()) {
        if (stream.dtype == TENLODE_STRING)
            print_strings(&stream);
        else
            print_numbers(&stream, &g);
    }
    value_stream_close(&stream);
    return status;
}

static bool append_element(buffer *text, const value_stream *stream, uint64_t index)
{
    if (stream->dtype != TENLODE_STRING) {
        char number[DECIMAL_SIZE];
        return buffer_append_text(text, number, format_element(number, stream, index));
    }
    const tenlode_text *string = (const tenlode_text *)stream->elements + index;
    size_t size = strnlen(string->bytes, PREVIEW_SIZE);
    while (size && size < string->size && ((uint8_t)string->bytes[size] & 0xC0) == 0x80)
        size--;
    return buffer_printf(text, "\"%.*s%s\"", (int)size, string->bytes,
                         size < string->size ? "..." : "");
}

tenlode_status preview_value(tenlode_node node, const tenlode_info *info, buffer *text,
                             tenlode_error *err)
{
    text->size = 0;
    bool has_memory = buffer_append_text(text, "", 0);
    value_stream stream;
    value_stream_open(&stream, node, info, &(value_view){0});
    const tenlode_status status = value_stream_next(&stream, err);
    for (uint64_t i = 0; status == TENLODE_OK && i < stream.count; i++) {
        const bool is_full = text->size >= PREVIEW_SIZE;
        has_memory &= buffer_printf(text, "%s%s", i ? ", " : "", is_full ? "..." : "");
        if (is_full)
            break;
        has_memory &= append_element(text, &stream, i);
    }
    value_stream_close(&stream);
    if (!has_memory)
        return error_memory(err);
    return status;
}
