#include "storage_text.h"

#include "json.h"
#include "shorthands.h"
#include "tenlode/storage.h"

enum { MOST_LABELS_SHOWN = 6 };

static const char *layout_name(const tenlode_storage *storage)
{
    static const char *const names[] = {[TENLODE_LAYOUT_AUTO] = "contiguous",
                                        [TENLODE_LAYOUT_COMPACT] = "compact",
                                        [TENLODE_LAYOUT_CONTIGUOUS] = "contiguous",
                                        [TENLODE_LAYOUT_CHUNKED] = "chunked",
                                        [TENLODE_LAYOUT_VIRTUAL] = "virtual"};
    return names[storage->layout];
}

static const char *filter_name(const tenlode_filter *filter)
{
    const char *known = tenlode_filter_name(filter->id);
    return known ? known : filter->name && filter->name[0] ? filter->name : NULL;
}

static void print_filters(const tenlode_storage *storage)
{
    json_begin_array("filters");
    for (uint32_t i = 0; i < storage->filter_count; i++) {
        const tenlode_filter *filter = &storage->filters[i];
        json_begin_object(NULL);
        json_uint("id", filter->id);
        json_string("name", filter_name(filter));
        json_end_object();
    }
    json_end_array();
}

static void print_sources(const tenlode_storage *storage)
{
    json_begin_array("sources");
    for (uint64_t i = 0; i < storage->mapping_count; i++) {
        json_begin_object(NULL);
        json_string("file", storage->mappings[i].file);
        json_string("path", storage->mappings[i].path);
        json_end_object();
    }
    for (uint64_t i = 0; i < storage->external_count; i++) {
        json_begin_object(NULL);
        json_string("file", storage->externals[i].file);
        json_uint("offset", storage->externals[i].offset);
        json_end_object();
    }
    json_end_array();
}

tenlode_status print_storage_json(const tenlode_entry *tensor, tenlode_error *err)
{
    tenlode_storage *storage;
    TRY(tenlode_describe_storage(tensor->node, NULL, TENLODE_STORAGE_MEASURE, &storage, err));
    json_begin_object("storage");
    json_string("layout", layout_name(storage));
    if (storage->chunk)
        json_uints("chunks", storage->chunk, storage->rank);
    else
        json_null("chunks");
    if (tensor->info.is_null) {
        json_null("max_shape");
    } else {
        json_begin_array("max_shape");
        for (uint32_t axis = 0; axis < storage->rank; axis++) {
            if (storage->max_shape[axis] == TENLODE_UNLIMITED)
                json_null(NULL);
            else
                json_uint(NULL, storage->max_shape[axis]);
        }
        json_end_array();
    }
    print_filters(storage);
    json_uint("bytes", storage->stored_bytes);
    if (storage->mapping_count || storage->external_count)
        print_sources(storage);
    json_end_object();
    tenlode_free(storage);
    return TENLODE_OK;
}

/* Starts an item of the list, and returns the stream for the rest of it. */
static FILE *add(remark *text, const char *words)
{
    if (text->is_begun)
        fputs(", ", text->stream);
    fputs(words, text->stream);
    text->is_begun = true;
    return text->stream;
}

static void add_filter(remark *text, const tenlode_filter *filter)
{
    const char *name = filter_name(filter);
    const bool is_known = tenlode_filter_name(filter->id);
    const bool has_level = filter->parameter_count && (filter->id == TENLODE_FILTER_ID_DEFLATE ||
                                                       filter->id == TENLODE_FILTER_ID_ZSTD ||
                                                       filter->id == TENLODE_FILTER_ID_BZIP2);
    FILE *stream = add(text, is_known ? name : "filter");
    if (!is_known)
        fprintf(stream, " %" PRIu32, filter->id);
    if (!is_known && name)
        fprintf(stream, " (%.24s)", name);
    if (has_level)
        fprintf(stream, " %" PRId32, (int32_t)filter->parameters[0]);
}

tenlode_status remark_on_storage(remark *text, const tenlode_entry *tensor, uint64_t *stored_bytes,
                                 tenlode_error *err)
{
    char chunk[TENLODE_SHAPE_TEXT_SIZE];
    tenlode_storage *storage;
    TRY(tenlode_describe_storage(tensor->node, NULL, TENLODE_STORAGE_MEASURE, &storage, err));
    *stored_bytes = storage->stored_bytes;
    if (tensor->info.byte_order == TENLODE_BIG_ENDIAN && tenlode_dtype_size(tensor->info.dtype) > 1)
        add(text, "big-endian");
    if (storage->layout == TENLODE_LAYOUT_VIRTUAL || storage->external_count)
        add(text, storage->external_count ? "external" : "virtual");
    if (storage->chunk)
        fputs(tenlode_shape_text(storage->rank, storage->chunk, chunk), add(text, "chunks "));
    for (uint32_t i = 0; i < storage->filter_count; i++)
        add_filter(text, &storage->filters[i]);
    tenlode_free(storage);
    return TENLODE_OK;
}

static void add_labels(remark *text, const tenlode_type *type)
{
    for (uint32_t i = 0; i < type->label_count && i < MOST_LABELS_SHOWN; i++) {
        const uint64_t number = tenlode_label_number(type, i);
        const bool is_negative = is_signed_integer(type->dtype) && number >> 63;
        fprintf(add(text, type->labels[i].name), "=%s%" PRIu64, is_negative ? "-" : "",
                is_negative ? 0 - number : number);
    }
    if (type->label_count > MOST_LABELS_SHOWN)
        add(text, "...");
}

static void add_items(remark *text, const tenlode_type *sequence)
{
    FILE *stream = add(text, "of ");
    const tenlode_type *item = tenlode_type_item(sequence->base);
    for (; item->type_class == TENLODE_CLASS_SEQUENCE; item = tenlode_type_item(item->base))
        fputs("sequences of ", stream);
    fputs(item->note ? item->note : tenlode_dtype_name(item->dtype), stream);
}

void remark_on_meaning(remark *text, const tenlode_type *type)
{
    if (!type)
        return;
    type = tenlode_type_item(type);
    if (type->type_class == TENLODE_CLASS_SEQUENCE)
        add_items(text, type);
    else if (type->flavor == TENLODE_FLAVOR_ENUM)
        add_labels(text, type);
    else if (type->type_class == TENLODE_CLASS_TIME)
        add(text, type->unit ? type->unit : "time");
    else if (type->note)
        add(text, type->note);
}
