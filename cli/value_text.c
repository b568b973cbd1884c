#include "value_text.h"

#include "safe_text.h"
#include "terminal.h"

enum { PREVIEW_SIZE = 48, ELEMENTS_TO_ALIGN_BY = 1 << 16 };

typedef struct grid {
    uint64_t row;    /* elements of a line */
    uint64_t matrix; /* elements between empty lines */
    uint64_t printed;
    size_t width;
} grid;

static size_t format_element(char text[TENLODE_NUMBER_TEXT_SIZE], const value_stream *stream,
                             uint64_t index)
{
    const size_t size = tenlode_dtype_size(stream->dtype);
    return tenlode_number_text(stream->dtype, (const char *)stream->elements + index * size, text);
}

static void print_numbers(const value_stream *stream, grid *g)
{
    char text[TENLODE_NUMBER_TEXT_SIZE];
    const bool is_aligned = !g->printed && output_is_terminal();
    for (uint64_t i = 0; is_aligned && i < stream->count && i < ELEMENTS_TO_ALIGN_BY; i++) {
        const size_t width = format_element(text, stream, i);
        g->width = MAX(g->width, width);
    }
    for (uint64_t i = 0; i < stream->count; i++) {
        if (g->printed && g->printed % g->matrix == 0)
            putchar('\n');
        const size_t size = format_element(text, stream, i);
        for (size_t width = size; width < g->width; width++)
            putchar(' ');
        text[size] = ++g->printed % g->row ? ' ' : '\n';
        fwrite(text, 1, size + 1, stdout);
    }
}

static void print_strings(const value_stream *stream)
{
    const tenlode_text *texts = stream->elements;
    for (uint64_t i = 0; i < stream->count; i++) {
        print_document(texts[i].bytes, (size_t)texts[i].size);
        putchar('\n');
    }
}

static const tenlode_type *element_type(const value_stream *stream)
{
    return stream->dtype <= TENLODE_STRING ? tenlode_type_of(stream->dtype)
                                           : tenlode_type_item(stream->part.type);
}

/* Sequences and references. */
static tenlode_status print_lines(const value_stream *stream, tenlode_error *err)
{
    const tenlode_type *type = element_type(stream);
    const char *element = stream->elements;
    tenlode_buffer line = {0};
    tenlode_status status = TENLODE_OK;
    for (uint64_t i = 0; status == TENLODE_OK && i < stream->count; i++, element += type->size) {
        status = tenlode_elements_text(stream->node, type, element, 1, 0, &line, err);
        if (status == TENLODE_OK) {
            write_safe(stdout, line.bytes, line.size);
            putchar('\n');
        }
    }
    tenlode_free(line.bytes);
    return status;
}

static tenlode_status print_elements(value_stream *stream, tenlode_error *err)
{
    const uint32_t rank = stream->rank;
    grid g = {.row = rank > 1 ? stream->shape[rank - 1] : 1};
    g.matrix = rank > 1 ? g.row * stream->shape[rank - 2] : UINT64_MAX;
    while (!output_has_failed()) {
        TRY(value_stream_next(stream, err));
        if (!stream->count)
            break;
        if (stream->dtype == TENLODE_STRING)
            print_strings(stream);
        else if (stream->dtype == TENLODE_OTHER)
            TRY(print_lines(stream, err));
        else
            print_numbers(stream, &g);
    }
    return TENLODE_OK;
}

/* A field that cannot be read does not hold the others back; the last such error is kept. */
typedef struct record_printer {
    const char *prefix;
    tenlode_error *err;
} record_printer;

static void print_field(void *context, const char *name, value_stream *field,
                        const tenlode_error *why)
{
    const record_printer *outer = context;
    if (!field) {
        *outer->err = *why;
        return;
    }
    const bool is_record = field->dtype == TENLODE_RECORD;
    char heading[512];
    snprintf(heading, sizeof heading, "%s%s%c", outer->prefix, name, is_record ? '.' : ':');
    if (is_record) {
        value_stream_fields(field, print_field, &(record_printer){heading, outer->err});
        return;
    }
    fputs(style(STYLE_NAME), stdout);
    print_safe(heading);
    puts(style(STYLE_PLAIN));
    tenlode_error err;
    if (print_elements(field, &err) != TENLODE_OK)
        *outer->err = err;
}

static tenlode_status print_stream(value_stream *stream, tenlode_error *err)
{
    TRY(value_stream_describe(stream, err));
    if (value_stream_class(stream) != TENLODE_CLASS_RECORD)
        return print_elements(stream, err);
    err->status = TENLODE_OK;
    value_stream_fields(stream, print_field, &(record_printer){"", err});
    return err->status;
}

tenlode_status print_value_text(tenlode_node node, const tenlode_info *info, const value_view *view,
                                tenlode_error *err)
{
    value_stream stream;
    value_stream_open(&stream, node, info, view);
    const tenlode_status status = print_stream(&stream, err);
    value_stream_close(&stream);
    return status;
}

static tenlode_status preview_stream(value_stream *stream, tenlode_buffer *text, tenlode_error *err)
{
    TRY(value_stream_describe(stream, err));
    if (stream->dtype == TENLODE_OTHER && !stream->part.type)
        return TENLODE_OK;
    TRY(value_stream_next(stream, err));
    return tenlode_elements_text(stream->node, element_type(stream), stream->elements,
                                 stream->count, PREVIEW_SIZE, text, err);
}

tenlode_status preview_value(tenlode_node node, const tenlode_info *info, tenlode_buffer *text,
                             tenlode_error *err)
{
    text->size = 0;
    value_stream stream;
    value_stream_open(&stream, node, info, &(value_view){0});
    const tenlode_status status = preview_stream(&stream, text, err);
    value_stream_close(&stream);
    return status;
}
