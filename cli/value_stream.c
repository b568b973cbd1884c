#include "value_stream.h"

#include <string.h>

#include "shorthands.h"

void value_stream_open(value_stream *stream, tenlode_node node, const tenlode_info *info,
                       const value_view *view)
{
    memset(stream, 0, offsetof(value_stream, shape));
    stream->node = node;
    stream->info = info;
    stream->view = *view;
    stream->dtype = view->as ? view->as : info->dtype;
    stream->is_null = info->is_null;
    stream->rank = view->part ? view->part->rank : info->rank;
    memcpy(stream->shape, view->part ? view->part->shape : info->shape,
           stream->rank * sizeof *stream->shape);
}

tenlode_status value_stream_describe(value_stream *stream, tenlode_error *err)
{
    const tenlode_info *info = stream->info;
    if (stream->view.as || (info->dtype <= TENLODE_STRING && info->flavor != TENLODE_FLAVOR_ENUM &&
                            info->flavor != TENLODE_FLAVOR_TIME))
        return TENLODE_OK;
    TRY(tenlode_describe_type(stream->node, NULL, &stream->types[0], err));
    stream->stored = stream->types[0];
    const tenlode_class type_class = value_stream_class(stream);
    if (type_class != TENLODE_CLASS_RECORD && type_class != TENLODE_CLASS_SEQUENCE &&
        type_class != TENLODE_CLASS_REFERENCE)
        return TENLODE_OK;
    if (stream->view.without_values) {
        stream->part.type = stream->stored;
        return TENLODE_OK;
    }
    const tenlode_status status = tenlode_type_for_memory(stream->stored, &stream->types[1], err);
    stream->part.type = stream->types[1];
    return error_at_node(err, status, stream->node);
}

tenlode_class value_stream_class(const value_stream *stream)
{
    return stream->stored ? tenlode_type_item(stream->stored)->type_class : 0;
}

const char *value_stream_dtype_name(const value_stream *stream)
{
    const tenlode_class type_class = value_stream_class(stream);
    return type_class == TENLODE_CLASS_SEQUENCE    ? "sequence"
           : type_class == TENLODE_CLASS_REFERENCE ? "reference"
                                                   : tenlode_dtype_name(stream->dtype);
}

/* Whether the view takes only some of an element that is an array. */
static bool cuts_elements(const value_stream *stream)
{
    const tenlode_info *info = stream->info;
    const uint32_t own_rank = info->rank - stream->stored->rank;
    const tenlode_selection *part = stream->view.part;
    for (uint32_t axis = own_rank; part && axis < info->rank; axis++)
        if (part->ranges[axis].count != info->shape[axis])
            return true;
    return part && part->list_axis + part->list_count > own_rank;
}

/* `type` is NULL for numbers and strings. */
static tenlode_status open_reader(const value_stream *stream, const tenlode_type *type,
                                  uint32_t flags, tenlode_blocks **out, tenlode_error *err)
{
    const value_view *view = &stream->view;
    if (type && cuts_elements(stream))
        return error_set_at(stream->node, err, TENLODE_ERR_UNSUPPORTED,
                            "each element is an array, which can only be taken whole");
    tenlode_blocks_options options =
        TENLODE_BLOCKS_OPTIONS(.flags = flags, .dtype = view->as, .cast = view->cast, .type = type,
                               .info = stream->info);
    if (view->part) {
        tenlode_selection_apply(view->part, &options);
        options.slice_rank -= type ? stream->stored->rank : 0;
    }
    return tenlode_blocks_open(stream->node, NULL, &options, out, err);
}

static bool has_no_c_type(const value_stream *stream)
{
    const tenlode_class type_class = value_stream_class(stream);
    return stream->dtype == TENLODE_OTHER && type_class != TENLODE_CLASS_SEQUENCE &&
           type_class != TENLODE_CLASS_REFERENCE;
}

tenlode_status value_stream_next(value_stream *stream, tenlode_error *err)
{
    if (stream->view.values) {
        stream->count = stream->elements ? 0 : stream->info->count;
        stream->elements = stream->view.values;
        return TENLODE_OK;
    }
    if (!stream->reader)
        TRY(open_reader(stream, stream->part.type, TENLODE_BLOCKS_VERIFY, &stream->reader, err));
    /* A block of sequences may have no items. */
    for (stream->count = 0; stream->count == 0;) {
        const tenlode_block *block;
        TRY(tenlode_blocks_next(stream->reader, &block, err));
        stream->elements = block->elements;
        stream->count = block->count;
        stream->left = block->left;
        stream->block = block->box;
        if (!stream->part.type || block->count == 0)
            return TENLODE_OK;
        if (stream->is_field)
            break;
        const tenlode_status status = tenlode_column_gather(
            &stream->part, block->elements, block->count, &stream->gathered, &stream->count, err);
        TRY(error_at_node(err, status, stream->node));
        stream->elements = stream->gathered.bytes;
    }
    if (has_no_c_type(stream))
        return error_set_at(stream->node, err, TENLODE_ERR_UNSUPPORTED, "cannot read this type: %s",
                            stream->stored->note);
    return TENLODE_OK;
}

void value_stream_rewind(value_stream *stream)
{
    stream->elements = NULL;
    if (stream->reader)
        tenlode_blocks_rewind(stream->reader);
}

/* It has `rank` axes of `shape`, and then those of its own type. */
static tenlode_status open_part(const value_stream *outer, const tenlode_type *stored,
                                tenlode_column part, uint32_t rank, const uint64_t *shape,
                                value_stream *stream, tenlode_error *err)
{
    memset(stream, 0, offsetof(value_stream, shape));
    stream->node = outer->node;
    stream->view = outer->view;
    stream->is_part = true;
    stream->reader = outer->reader;
    stream->part = part;
    stream->stored = stored;
    stream->dtype = stored->dtype;
    if (rank + stored->rank > MOST_SHOWN_AXES)
        return error_set_at(outer->node, err, TENLODE_ERR_LIMIT, "a part has more than %d axes",
                            MOST_SHOWN_AXES);
    memcpy(stream->shape, shape, rank * sizeof *shape);
    for (uint32_t axis = 0; axis < stored->rank; axis++)
        stream->shape[rank + axis] = stored->shape[axis];
    stream->rank = rank + stored->rank;
    value_stream_rewind(stream);
    return TENLODE_OK;
}

tenlode_status value_stream_items(const value_stream *sequences, uint64_t count,
                                  value_stream *items, tenlode_error *err)
{
    const tenlode_column part = {&sequences->part, tenlode_type_item(sequences->part.type)->base,
                                 0};
    return open_part(sequences, tenlode_type_item(sequences->stored)->base, part, 1, &count, items,
                     err);
}

static uint64_t count_leaves(const tenlode_type *type)
{
    const tenlode_type *item = tenlode_type_item(type);
    uint64_t count = item->type_class != TENLODE_CLASS_RECORD;
    for (uint32_t i = 0; i < item->field_count; i++)
        count += count_leaves(item->fields[i].type);
    return count;
}

/* Moves the reader on, up to a field that has `earlier` ones before it. */
static tenlode_status move_to_field(const value_stream *records, uint64_t earlier,
                                    tenlode_error *err)
{
    const tenlode_field *field;
    for (; *records->fields_asked <= earlier; ++*records->fields_asked)
        TRY(tenlode_blocks_next_field(records->reader, &field, err));
    return TENLODE_OK;
}

static void visit_columns(const value_stream *records, field_visitor *visit, void *context)
{
    const tenlode_type *type = records->part.type;
    uint64_t earlier = records->earlier_fields;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const tenlode_field *field = &type->fields[i];
        const tenlode_type *item = tenlode_type_item(field->type);
        const bool is_alone = records->fields_asked && item->type_class != TENLODE_CLASS_RECORD;
        const tenlode_column part =
            is_alone ? (tenlode_column){.type = item}
                     : (tenlode_column){&records->part, field->type, field->offset};
        tenlode_error err;
        value_stream stream;
        tenlode_status status = open_part(records, records->stored->fields[i].type, part,
                                          records->rank, records->shape, &stream, &err);
        if (status == TENLODE_OK && is_alone)
            status = move_to_field(records, earlier, &err);
        stream.is_null = records->is_null;
        stream.is_field = is_alone;
        stream.fields_asked = is_alone ? NULL : records->fields_asked;
        stream.earlier_fields = earlier;
        earlier += count_leaves(field->type);
        visit(context, field->name, status == TENLODE_OK ? &stream : NULL, &err);
        value_stream_close(&stream);
    }
}

/* A record's view, for one of its fields, which may have more axes. It points to `wider`. */
static value_view view_of_field(const value_view *view, const tenlode_info *field,
                                tenlode_selection *wider)
{
    value_view own = *view;
    if (!view->part)
        return own;
    *wider = *view->part;
    while (wider->range_count < field->rank) {
        const uint64_t extent = field->shape[wider->range_count];
        wider->ranges[wider->range_count++] = (tenlode_range){0, extent, 1};
        wider->shape[wider->rank++] = extent;
        wider->count *= extent;
    }
    own.part = wider;
    return own;
}

static void visit_alone(const value_stream *records, const char *name, field_visitor *visit,
                        void *context)
{
    tenlode_error err;
    tenlode_node node;
    tenlode_info info;
    if (tenlode_find_field(records->node, NULL, name, &node, &err) != TENLODE_OK ||
        tenlode_describe(node, NULL, &info, &err) != TENLODE_OK) {
        visit(context, name, NULL, &err);
        return;
    }
    tenlode_selection wider;
    const value_view view = view_of_field(&records->view, &info, &wider);
    value_stream stream;
    value_stream_open(&stream, node, &info, &view);
    visit(context, name, value_stream_describe(&stream, &err) == TENLODE_OK ? &stream : NULL, &err);
    value_stream_close(&stream);
}

/* False if they cannot be read together. Nothing has been visited then. */
static bool visit_together(const value_stream *records, field_visitor *visit, void *context)
{
    tenlode_error ignored;
    uint64_t asked = 0;
    value_stream pass = *records;
    pass.reader = NULL;
    pass.fields_asked = &asked;
    const bool is_read = pass.part.type->dtype == TENLODE_RECORD &&
                         open_reader(records, pass.part.type, TENLODE_BLOCKS_BY_FIELD, &pass.reader,
                                     &ignored) == TENLODE_OK &&
                         move_to_field(&pass, 0, &ignored) == TENLODE_OK;
    if (is_read)
        visit_columns(&pass, visit, context);
    tenlode_blocks_close(pass.reader);
    return is_read;
}

void value_stream_fields(value_stream *records, field_visitor *visit, void *context)
{
    const tenlode_type *type = records->part.type;
    if (records->is_part || records->view.without_values) {
        visit_columns(records, visit, context);
    } else if (type->field_count == 1 || !visit_together(records, visit, context)) {
        /* One at a time, a field that cannot be read does not hold the others back. */
        for (uint32_t i = 0; i < type->field_count; i++)
            visit_alone(records, type->fields[i].name, visit, context);
    }
}

void value_stream_close(value_stream *stream)
{
    if (stream->gathered.bytes)
        tenlode_free(stream->gathered.bytes);
    if (stream->is_part)
        return;
    tenlode_blocks_close(stream->reader);
    if (!stream->types[0])
        return;
    tenlode_free(stream->types[0]);
    tenlode_free(stream->types[1]);
}
