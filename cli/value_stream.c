#include "value_stream.h"

#include "base/checked.h"
#include "base/node_error.h"

/* JSON and text both give a record field by field, so those of one pass wait in memory. */
#define FIELDS_AT_ONCE_BYTES (UINT64_C(64) << 20)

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
    stream->needs_verifying = true;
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
    return stream->stored ? type_item(stream->stored)->type_class : 0;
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
    for (uint32_t axis = own_rank; stream->view.part && axis < info->rank; axis++)
        if (stream->view.part->ranges[axis].count != info->shape[axis])
            return true;
    return stream->view.rows && own_rank == 0;
}

/* `type` is NULL for numbers and strings. */
static tenlode_status open_reader(const value_stream *stream, const tenlode_type *type,
                                  uint64_t least_count, tenlode_blocks **out, tenlode_error *err)
{
    const value_view *view = &stream->view;
    if (type && cuts_elements(stream))
        return error_set_at(stream->node, err, TENLODE_ERR_UNSUPPORTED,
                            "each element is an array, which can only be taken whole");
    const uint32_t rank = stream->info->rank - (type ? stream->stored->rank : 0);
    return tenlode_blocks_open(
        stream->node, NULL,
        &TENLODE_BLOCKS_OPTIONS(.flags = stream->needs_verifying ? TENLODE_BLOCKS_VERIFY : 0,
                                .dtype = view->as, .cast = view->cast, .type = type,
                                .slice = view->part ? view->part->ranges : NULL,
                                .slice_rank = view->part ? rank : 0, .rows = view->rows,
                                .least_count = least_count, .info = stream->info),
        out, err);
}

static bool has_no_c_type(const value_stream *stream)
{
    const tenlode_class type_class = value_stream_class(stream);
    return stream->dtype == TENLODE_OTHER && type_class != TENLODE_CLASS_SEQUENCE &&
           type_class != TENLODE_CLASS_REFERENCE;
}

tenlode_status value_stream_next(value_stream *stream, tenlode_error *err)
{
    if (!stream->reader)
        TRY(open_reader(stream, stream->part.type, stream->view.least_block, &stream->reader, err));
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
        if (!column_gather(&stream->part, block->elements, block->count, &stream->gathered,
                           &stream->count))
            return error_at_node(err, error_memory(err), stream->node);
        stream->elements = stream->gathered.bytes;
    }
    if (has_no_c_type(stream))
        return error_set_at(stream->node, err, TENLODE_ERR_UNSUPPORTED, "cannot read this type: %s",
                            stream->stored->note);
    return TENLODE_OK;
}

void value_stream_rewind(value_stream *stream)
{
    if (stream->reader)
        tenlode_blocks_rewind(stream->reader);
}

/* It has `rank` axes of `shape`, and then those of its own type. */
static tenlode_status open_part(const value_stream *outer, const tenlode_type *stored, column part,
                                uint32_t rank, const uint64_t *shape, value_stream *stream,
                                tenlode_error *err)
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
    const column part = {&sequences->part, type_item(sequences->part.type)->base, 0};
    return open_part(sequences, type_item(sequences->stored)->base, part, 1, &count, items, err);
}

/* Visits the fields that `records` is read with, which are the stored ones from `first` on. */
static void visit_columns(const value_stream *records, uint32_t first, field_visitor *visit,
                          void *context)
{
    const tenlode_type *type = records->part.type;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const tenlode_field *field = &type->fields[i];
        tenlode_error err;
        value_stream stream;
        const tenlode_status status =
            open_part(records, records->stored->fields[first + i].type,
                      (column){&records->part, field->type, field->offset}, records->rank,
                      records->shape, &stream, &err);
        stream.is_null = records->is_null;
        visit(context, field->name, status == TENLODE_OK ? &stream : NULL, &err);
        value_stream_close(&stream);
    }
}

/* A record's view, for one of its fields, which may have more axes. It points to `wider`. */
static value_view view_of_field(const value_view *view, const tenlode_info *field, selection *wider)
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
    selection wider;
    const value_view view = view_of_field(&records->view, &info, &wider);
    value_stream stream;
    value_stream_open(&stream, node, &info, &view);
    visit(context, name, value_stream_describe(&stream, &err) == TENLODE_OK ? &stream : NULL, &err);
    value_stream_close(&stream);
}

/* False if they cannot be read together. Nothing has been visited then. */
static bool visit_together(const value_stream *records, uint32_t first, uint32_t count,
                           field_visitor *visit, void *context)
{
    const tenlode_type *all = records->part.type;
    tenlode_type *some = NULL;
    if (count < all->field_count &&
        (all->rank ||
         tenlode_type_make(&TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_RECORD,
                                              .fields = all->fields + first, .count = count),
                           &some, NULL) != TENLODE_OK))
        return false;
    tenlode_error ignored;
    const tenlode_block *block;
    value_stream pass = *records;
    pass.part.type = some ? some : all;
    pass.reader = NULL;
    const bool is_read =
        pass.part.type->dtype == TENLODE_RECORD &&
        open_reader(records, pass.part.type, UINT64_MAX, &pass.reader, &ignored) == TENLODE_OK &&
        tenlode_blocks_next(pass.reader, &block, &ignored) == TENLODE_OK;
    if (is_read)
        visit_columns(&pass, first, visit, context);
    tenlode_blocks_close(pass.reader);
    tenlode_free(some);
    return is_read;
}

void value_stream_fields(value_stream *records, field_visitor *visit, void *context)
{
    if (records->is_part || records->view.without_values) {
        visit_columns(records, 0, visit, context);
        return;
    }
    const tenlode_type *type = records->part.type;
    const uint64_t count = records->view.part ? records->view.part->count : records->info->count;
    const uint64_t room = FIELDS_AT_ONCE_BYTES / max_u64(count, 1);
    for (uint32_t first = 0, end = 0; first < type->field_count; first = end) {
        uint64_t bytes = type_usual_bytes(type->fields[end++].type);
        while (end < type->field_count &&
               (bytes += type_usual_bytes(type->fields[end].type)) <= room)
            end++;
        /* One at a time, a field that cannot be read does not hold the others back. */
        if (end - first == 1 || !visit_together(records, first, end - first, visit, context))
            for (uint32_t i = first; i < end; i++)
                visit_alone(records, type->fields[i].name, visit, context);
    }
}

void value_stream_close(value_stream *stream)
{
    buffer_free(&stream->gathered);
    if (stream->is_part)
        return;
    tenlode_blocks_close(stream->reader);
    tenlode_free(stream->types[0]);
    tenlode_free(stream->types[1]);
}
