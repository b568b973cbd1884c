#include "value_json.h"

#include <stdlib.h>

#include "json.h"
#include "terminal.h"

static bool print_stream(value_stream *stream);

bool print_error(const tenlode_error *err)
{
    json_string("error", err->message + err->cause);
    report_error(err);
    return false;
}

static void print_shape(uint32_t rank, const uint64_t *shape)
{
    if (shape)
        json_uints("shape", shape, rank);
    else
        json_null("shape");
}

void print_type_and_shape(tenlode_dtype dtype, uint32_t rank, const uint64_t *shape)
{
    json_string("dtype", tenlode_dtype_name(dtype));
    print_shape(rank, shape);
}

/* Prints one block into the array that is open. False when memory runs out. */
typedef bool block_printer(const value_stream *stream, void *context);

/* The array `key`, which is left out if not even the first block can be read. */
static bool print_array(const char *key, value_stream *stream, block_printer *print, void *context)
{
    tenlode_error err;
    value_stream_rewind(stream);
    tenlode_status status = value_stream_next(stream, &err);
    if (status == TENLODE_OK) {
        json_begin_array(key);
        while (status == TENLODE_OK && stream->count && !output_has_failed())
            status = print(stream, context) ? value_stream_next(stream, &err)
                                            : error_at_node(&err, error_memory(&err), stream->node);
        json_end_array();
    }
    return status == TENLODE_OK || print_error(&err);
}

static bool print_plain(const value_stream *stream, void *context)
{
    (void)context;
    json_elements(stream->dtype, stream->elements, stream->count);
    return true;
}

static bool print_lengths(const value_stream *stream, void *total)
{
    const tenlode_sequence *sequences = stream->elements;
    for (uint64_t i = 0; i < stream->count; i++) {
        json_uint(NULL, sequences[i].count);
        *(uint64_t *)total += sequences[i].count;
    }
    return true;
}

static bool print_sequences(value_stream *stream)
{
    tenlode_error err;
    uint64_t total = 0;
    if (!stream->view.without_values && !print_array("lengths", stream, print_lengths, &total))
        return false;
    value_stream items;
    json_begin_object("items");
    const bool is_open = value_stream_items(stream, total, &items, &err) == TENLODE_OK;
    items.is_null = stream->view.without_values; /* their number is not known */
    const bool is_whole = is_open ? print_stream(&items) : print_error(&err);
    json_end_object();
    value_stream_close(&items);
    return is_whole;
}

static bool print_names(const value_stream *stream, size_t (*write)(tenlode_node, char *, size_t))
{
    const tenlode_reference *references = stream->elements;
    for (uint64_t i = 0; i < stream->count; i++) {
        const tenlode_node target = references[i].node;
        char usual[256], *name = usual;
        const size_t size = target.file ? write(target, usual, sizeof usual) : 0;
        if (size >= sizeof usual) {
            if (!(name = malloc(size + 1)))
                return false;
            write(target, name, size + 1);
        }
        json_string(NULL, size ? name : NULL);
        if (name != usual)
            free(name);
    }
    return true;
}

static bool print_targets(const value_stream *stream, void *context)
{
    (void)context;
    return print_names(stream, tenlode_node_path);
}

static bool print_target_attrs(const value_stream *stream, void *context)
{
    (void)context;
    return print_names(stream, tenlode_node_attr);
}

static bool print_target_files(const value_stream *stream, void *context)
{
    (void)context;
    const tenlode_reference *references = stream->elements;
    for (uint64_t i = 0; i < stream->count; i++) {
        tenlode_file_info file = {0};
        if (references[i].node.file && references[i].node.file != stream->node.file)
            tenlode_describe_file(references[i].node.file, &file);
        json_string(NULL, file.name);
    }
    return true;
}

static void print_slab(const tenlode_span *spans, uint32_t rank)
{
    static const char *const keys[] = {"start", "stride", "count", "block"};
    uint64_t numbers[4][TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < rank; axis++) {
        const tenlode_span *span = &spans[axis];
        const bool is_one_run = span->count == 1 || span->stride == span->block;
        numbers[0][axis] = span->start;
        numbers[1][axis] = is_one_run ? 1 : span->stride;
        numbers[2][axis] = is_one_run ? span->count * span->block : span->count;
        numbers[3][axis] = is_one_run ? 1 : span->block;
    }
    json_begin_object(NULL);
    for (size_t i = 0; i < 4; i++)
        json_uints(keys[i], numbers[i], rank);
    json_end_object();
}

static void print_region(const tenlode_region *region)
{
    static const char *const kinds[] = {"all", "none", "points", "slabs"};
    json_begin_object(NULL);
    json_string("kind", kinds[region->kind]);
    if (region->kind == TENLODE_REGION_POINTS || region->kind == TENLODE_REGION_SLABS) {
        json_begin_array(kinds[region->kind]);
        for (uint64_t i = 0; i < region->count; i++) {
            if (region->kind == TENLODE_REGION_POINTS)
                json_uints(NULL, region->points + i * region->rank, region->rank);
            else
                print_slab(region->spans + i * region->rank, region->rank);
        }
        json_end_array();
    }
    json_end_object();
}

static bool print_regions(const value_stream *stream, void *context)
{
    (void)context;
    const tenlode_reference *references = stream->elements;
    for (uint64_t i = 0; i < stream->count; i++) {
        if (references[i].node.file && references[i].region)
            print_region(references[i].region);
        else
            json_null(NULL);
    }
    return true;
}

static bool print_references(value_stream *stream)
{
    const tenlode_reference_form form = stream->stored->reference_form;
    return print_array("values", stream, print_targets, NULL) &&
           (form == TENLODE_REFERENCE_OBJECT ||
            print_array("regions", stream, print_regions, NULL)) &&
           (form != TENLODE_REFERENCE_ANY ||
            (print_array("attrs", stream, print_target_attrs, NULL) &&
             print_array("files", stream, print_target_files, NULL)));
}

static void print_field(void *is_whole, const char *name, value_stream *field,
                        const tenlode_error *why)
{
    json_begin_object(name);
    *(bool *)is_whole &= field ? print_stream(field) : print_error(why);
    json_end_object();
}

static void print_meaning(const tenlode_type *type)
{
    if (type->unit)
        json_string("unit", type->unit);
    if (type->flavor != TENLODE_FLAVOR_ENUM)
        return;
    json_begin_object("labels");
    for (uint32_t i = 0; i < type->label_count; i++) {
        const uint64_t number = tenlode_label_number(type, i);
        json_element(type->labels[i].name,
                     is_signed_integer(type->dtype) ? TENLODE_I64 : TENLODE_U64, &number);
    }
    json_end_object();
}

static bool print_stream(value_stream *stream)
{
    const tenlode_class type_class = value_stream_class(stream);
    json_string("dtype", value_stream_dtype_name(stream));
    print_shape(stream->rank, stream->is_null ? NULL : stream->shape);
    if (stream->stored)
        print_meaning(stream->stored);
    if (type_class == TENLODE_CLASS_RECORD) {
        bool is_whole = true;
        json_begin_object("fields");
        value_stream_fields(stream, print_field, &is_whole);
        json_end_object();
        return is_whole;
    }
    if (type_class == TENLODE_CLASS_SEQUENCE)
        return print_sequences(stream);
    if (stream->view.without_values)
        return true;
    return stream->stored && type_class == TENLODE_CLASS_REFERENCE
               ? print_references(stream)
               : print_array("values", stream, print_plain, NULL);
}

bool print_value(tenlode_node node, const tenlode_info *info, const value_view *view)
{
    tenlode_error err;
    value_stream stream;
    value_stream_open(&stream, node, info, view);
    const bool is_described = value_stream_describe(&stream, &err) == TENLODE_OK;
    if (!is_described)
        print_type_and_shape(stream.dtype, stream.rank, stream.is_null ? NULL : stream.shape);
    const bool is_whole = is_described ? print_stream(&stream) : print_error(&err);
    value_stream_close(&stream);
    return is_whole;
}
