#include "storage_text.h"

#include "base/column.h"
#include "base/error.h"
#include "base/slice.h"
#include "json.h"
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

static bool add(buffer *text, const char *words)
{
    return buffer_printf(text, "%s%s", text->size ? ", " : "", words);
}

static bool add_filter(buffer *text, const tenlode_filter *filter)
{
    const char *name = filter_name(filter);
    const bool has_level = filter->parameter_count && (filter->id == TENLODE_FILTER_ID_DEFLATE ||
                                                       filter->id == TENLODE_FILTER_ID_ZSTD ||
                                                       filter->id == TENLODE_FILTER_ID_BZIP2);
    if (!tenlode_filter_name(filter->id))
        return add(text, "filter") && buffer_printf(text, " %" PRIu32, filter->id) &&
               (!name || buffer_printf(text, " (%.24s)", name));
    return add(text, name) &&
           (!has_level || buffer_printf(text, " %" PRId32, (int32_t)filter->parameters[0]));
}

tenlode_status append_storage(buffer *text, const tenlode_entry *tensor, uint64_t *stored_bytes,
                              tenlode_error *err)
{
    char chunk[SHAPE_TEXT_SIZE];
    tenlode_storage *storage;
    TRY(tenlode_describe_storage(tensor->node, NULL, TENLODE_STORAGE_MEASURE, &storage, err));
    *stored_bytes = storage->stored_bytes;
    bool fits = true;
    if (tensor->info.byte_order == TENLODE_BIG_ENDIAN && tenlode_dtype_size(tensor->info.dtype) > 1)
        fits &= add(text, "big-endian");
    if (storage->layout == TENLODE_LAYOUT_VIRTUAL || storage->external_count)
        fits &= add(text, storage->external_count ? "external" : "virtual");
    if (storage->chunk)
        fits &= add(text, "chunks ") &&
                buffer_printf(text, "%s", shape_text(storage->rank, storage->chunk, chunk));
    for (uint32_t i = 0; i < storage->filter_count; i++)
        fits &= add_filter(text, &storage->filters[i]);
    tenlode_free(storage);
    return fits ? TENLODE_OK : error_memory(err);
}

static bool add_labels(buffer *text, const tenlode_type *type)
{
    bool fits = true;
    for (uint32_t i = 0; i < type->label_count && i < MOST_LABELS_SHOWN; i++) {
        const uint64_t number = type_label_number(type, i);
        const bool is_negative = dtype_is_signed(type->dtype) && number >> 63;
        fits &= add(text, type->labels[i].name) &&
                buffer_printf(text, "=%s%" PRIu64, is_negative ? "-" : "",
                              is_negative ? 0 - number : number);
    }
    return fits && (type->label_count <= MOST_LABELS_SHOWN || add(text, "..."));
}

static bool add_items(buffer *text, const tenlode_type *sequence)
{
    const tenlode_type *item = type_item(sequence->base);
    if (item->type_class == TENLODE_CLASS_SEQUENCE)
        return buffer_printf(text, "sequences of ") && add_items(text, item);
    return buffer_printf(text, "%s", item->note ? item->note : tenlode_dtype_name(item->dtype));
}

tenlode_status append_meaning(buffer *text, const tenlode_type *type, tenlode_error *err)
{
    bool fits = true;
    if (!type)
        return TENLODE_OK;
    type = type_item(type);
    if (type->type_class == TENLODE_CLASS_SEQUENCE)
        fits = add(text, "of ") && add_items(text, type);
    else if (type->flavor == TENLODE_FLAVOR_ENUM)
        fits = add_labels(text, type);
    else if (type->type_class == TENLODE_CLASS_TIME)
        fits = add(text, type->unit ? type->unit : "time");
    else if (type->note)
        fits = add(text, type->note);
    return fits ? TENLODE_OK : error_memory(err);
}
