/* The direct reader as a store: it keeps the current object, and passes each job on. */
#include <stdlib.h>

#include "base/slice.h"
#include "stores/hdf5/chunk_reader.h"
#include "stores/hdf5/format/attribute.h"
#include "stores/hdf5/format/chunk_index.h"
#include "stores/hdf5/format/dataspace.h"
#include "stores/hdf5/format/fill_value.h"
#include "stores/hdf5/format/global_heap.h"
#include "stores/hdf5/format/group.h"
#include "stores/openers.h"

typedef struct hdf5_reader {
    store base;
    superblock superblock;
    uint32_t threads;

    uint64_t described; /* the object that `current` describes; 0 for none, or an attribute */
    store_object current;
    stored_tensor tensor;
    object_header header;
    buffer fill;

    type_cache types;
    group_reader groups;
    attribute_reader attrs;
    shared_messages shared;
    global_heaps strings;
    chunk_reader *chunks; /* from the first chunked tensor on */
    source source;
} hdf5_reader;

typedef struct box_pass {
    const store_value *value;
    store_box_visitor *visit;
    void *context;
} box_pass;

static const store_ops reader_ops;

static hdf5_reader *reader_of(store *s)
{
    return (hdf5_reader *)s;
}

static hdf5_reader *new_reader(uint32_t threads)
{
    hdf5_reader *r = calloc(1, sizeof *r);
    if (!r)
        return NULL;
    r->base.ops = &reader_ops;
    r->base.capabilities =
        TENLODE_HAS_GROUPS | TENLODE_HAS_ATTRS | TENLODE_HAS_LINKS | TENLODE_HAS_PARALLEL;
    r->base.stable_ids = true;
    r->threads = (uint32_t)min_u64(max_u64(threads, 1), PARALLEL_MAX_THREADS);
    r->tensor.value = &r->current.value;
    r->groups.source = r->shared.source = &r->source;
    r->groups.selected = &r->header;
    r->shared.superblock = &r->superblock;
    r->attrs.shared = &r->shared;
    r->attrs.types = &r->types;
    return r;
}

static void reader_close(store *s)
{
    hdf5_reader *r = reader_of(s);

    header_free(&r->header);
    buffer_free(&r->fill);
    type_cache_free(&r->types);
    group_reader_free(&r->groups);
    attribute_reader_free(&r->attrs);
    shared_messages_free(&r->shared);
    global_heaps_free(&r->strings);
    if (r->chunks)
        chunk_reader_free(r->chunks);
    free(r->chunks);
    source_free(&r->source);
    free(r);
}

static tenlode_status reader_clone(store *s, store **out, tenlode_error *err)
{
    const hdf5_reader *origin = reader_of(s);
    hdf5_reader *r = new_reader(origin->threads);

    if (!r)
        return error_memory(err);
    r->superblock = origin->superblock;
    r->source.file = origin->source.file;
    r->base.root_id = r->superblock.root;
    *out = &r->base;
    return TENLODE_OK;
}

static tenlode_status reader_lookup(store *s, store_ref group, const char *name, size_t name_size,
                                    store_link *link, bool *found, tenlode_error *err)
{
    return group_find(&reader_of(s)->groups, group.id, (tenlode_text){name, name_size}, link, found,
                      err);
}

static tenlode_status reader_list(store *s, store_ref group, store_listing *listing,
                                  tenlode_error *err)
{
    return group_list(&reader_of(s)->groups, group.id, listing, err);
}

static tenlode_status load_header(hdf5_reader *r, uint64_t id, tenlode_error *err)
{
    if (r->described != id)
        r->described = 0;
    return header_load(&r->source, id, &r->header, err);
}

static tenlode_status reader_list_attrs(store *s, store_ref object, store_listing *listing,
                                        tenlode_error *err)
{
    hdf5_reader *r = reader_of(s);

    TRY(load_header(r, object.id, err));
    return attributes_list(&r->attrs, &r->header, listing, err);
}

/* Leaves the two long arrays alone: no more than `rank` of each is ever read. */
static void start_description(hdf5_reader *r, tenlode_kind kind)
{
    r->described = 0;
    memset(&r->current, 0, offsetof(store_object, value.shape));
    r->current.kind = kind;
}

static tenlode_status describe_type(hdf5_reader *r, tenlode_error *err)
{
    const header_message message = r->header.first[HDF5_MESSAGE_DATATYPE];

    return type_cache_get(&r->types, &r->shared, header_message_body(&r->header, message),
                          message.flags & HDF5_MESSAGE_IS_SHARED, &r->current.value.type, err);
}

static tenlode_status describe_chunks(hdf5_reader *r, tenlode_error *err)
{
    store_value *value = &r->current.value;
    stored_tensor *tensor = &r->tensor;
    cursor message;

    stored_pipeline_clear(&tensor->pipeline);
    if (header_has(&r->header, HDF5_MESSAGE_PIPELINE)) {
        TRY(message_of(&r->shared, &r->header, HDF5_MESSAGE_PIPELINE, &message, err));
        TRY(pipeline_message_decode(message, &tensor->pipeline, err));
    }
    value->filters = tensor->pipeline.filters;
    value->filter_count = tensor->pipeline.steps.count;
    for (uint32_t axis = 0; axis < value->rank; axis++) {
        value->max_shape[axis] = tensor->maximum[axis];
        value->has_max_shape |= tensor->maximum[axis] > value->shape[axis];
    }
    return TENLODE_OK;
}

static tenlode_status describe_tensor(hdf5_reader *r, tenlode_error *err)
{
    const object_header *header = &r->header;
    const hdf5_extent *file = &r->source.file;
    store_value *value = &r->current.value;
    cursor space;

    if (!header_has(header, HDF5_MESSAGE_DATATYPE) || !header_has(header, HDF5_MESSAGE_DATASPACE) ||
        !header_has(header, HDF5_MESSAGE_LAYOUT))
        return error_damaged_at(err, "object header", header->address,
                                "describes no group, tensor or type");
    TRY(describe_type(r, err));
    TRY(message_of(&r->shared, header, HDF5_MESSAGE_DATASPACE, &space, err));
    TRY(dataspace_decode(space, file, value, r->tensor.maximum, err));
    TRY(layout_decode(header_body(header, HDF5_MESSAGE_LAYOUT), file, value, &r->tensor.layout,
                      err));
    return value->layout == TENLODE_LAYOUT_CHUNKED ? describe_chunks(r, err) : TENLODE_OK;
}

static tenlode_kind kind_of(const object_header *header)
{
    if (header_is_group(header))
        return TENLODE_KIND_GROUP;
    const bool is_type = header_has(header, HDF5_MESSAGE_DATATYPE) &&
                         !header_has(header, HDF5_MESSAGE_DATASPACE) &&
                         !header_has(header, HDF5_MESSAGE_LAYOUT);
    return is_type ? TENLODE_KIND_TYPE : TENLODE_KIND_TENSOR;
}

static tenlode_status describe_object(hdf5_reader *r, uint64_t id, tenlode_error *err)
{
    TRY(load_header(r, id, err));
    start_description(r, kind_of(&r->header));
    r->current.is_shared = r->header.hard_links > 1;
    r->current.attr_count = header_list_count(&r->header.attrs);
    if (header_has(&r->header, HDF5_MESSAGE_ATTR_INFO))
        TRY(attributes_count(&r->source, &r->header, &r->current.attr_count, err));
    if (r->current.kind == TENLODE_KIND_TENSOR)
        TRY(describe_tensor(r, err));
    else if (r->current.kind == TENLODE_KIND_TYPE)
        TRY(describe_type(r, err));
    r->described = id;
    return TENLODE_OK;
}

/* Most small tensors differ from the last one in their data alone, so its description serves. */
static tenlode_status describe_twin(hdf5_reader *r, uint64_t id, tenlode_error *err)
{
    const store_value *value = &r->current.value;
    data_layout *layout = &r->tensor.layout;
    cursor part = layout->own_part;
    bool is_twin = false;

    TRY(header_load_twin(&r->source, id, &r->header, part.next, part.left, &is_twin, err));
    if (!is_twin)
        return describe_object(r, id, err);
    if (value->layout == TENLODE_LAYOUT_CONTIGUOUS) {
        layout->address = cursor_address(&part, &r->source.file);
        if (layout->address > r->source.file.size - value->count * value->type->size)
            return describe_object(r, id, err);
    }
    r->described = id;
    return TENLODE_OK;
}

static tenlode_status reader_select(store *s, store_ref object, const store_object **out,
                                    tenlode_error *err)
{
    hdf5_reader *r = reader_of(s);

    *out = &r->current;
    if (r->described && r->described == object.id)
        return TENLODE_OK;
    if (r->described && r->current.kind == TENLODE_KIND_TENSOR && r->tensor.layout.own_part.left)
        return describe_twin(r, object.id, err);
    return describe_object(r, object.id, err);
}

static tenlode_status reader_select_attr(store *s, store_ref object, const char *name,
                                         const store_object **out, tenlode_error *err)
{
    hdf5_reader *r = reader_of(s);

    *out = NULL;
    start_description(r, TENLODE_KIND_ATTR);
    TRY(load_header(r, object.id, err));
    TRY(attribute_open(&r->attrs, &r->header, (tenlode_text){name, strlen(name)}, &r->current.value,
                       &r->tensor.layout.compact, err));
    if (r->tensor.layout.compact)
        *out = &r->current;
    return TENLODE_OK;
}

/* What the elements of the current value are kept in, if that is not this file; or NULL. */
static const char *outside_storage(const hdf5_reader *r)
{
    const tenlode_layout layout = r->current.value.layout;

    if (layout == TENLODE_LAYOUT_VIRTUAL)
        return "virtual dataset";
    if (layout == TENLODE_LAYOUT_CONTIGUOUS && header_has(&r->header, HDF5_MESSAGE_EXTERNAL_FILES))
        return "external storage";
    return NULL;
}

static tenlode_status load_fill(hdf5_reader *r, tenlode_error *err)
{
    r->fill.size = 0;
    if (r->current.kind != TENLODE_KIND_TENSOR)
        return TENLODE_OK;
    return fill_value_read(&r->shared, &r->header, r->current.value.type->size, &r->fill, err);
}

static tenlode_status read_unwritten(hdf5_reader *r, const tenlode_range *slice, store_sink *sink,
                                     tenlode_error *err)
{
    const store_value *value = &r->current.value;

    TRY(load_fill(r, err));
    if (sink_discards(sink))
        return TENLODE_OK;
    TRY(fill_value_spell_out(&r->fill, value->type->size, err));
    sink_put_strided(sink, 0, r->fill.bytes, 0,
                     slice ? slice_count(value->rank, slice) : value->count);
    return TENLODE_OK;
}

static void deliver_from_memory(const store_value *value, const uint8_t *elements,
                                const tenlode_range *slice, store_sink *sink)
{
    if (slice)
        sink_put_slice(sink, elements, value->rank, value->shape, slice);
    else
        sink_put(sink, 0, elements, (size_t)value->count);
}

static tenlode_status read_contiguous(hdf5_reader *r, const tenlode_range *slice, store_sink *sink,
                                      tenlode_error *err)
{
    const store_value *value = &r->current.value;
    const hdf5_extent *file = &r->source.file;
    const uint64_t address = r->tensor.layout.address, size = value->count * value->type->size;
    cursor view;

    if (address == HDF5_UNDEFINED)
        return read_unwritten(r, slice, sink, err);
    if (size > BLOCK_SIZE)
        return sink_read_slice(sink, file->fd, file->base + address, value->rank, value->shape,
                               slice, r->threads, err);
    TRY(source_view(&r->source, address, size, "data", &view, err));
    deliver_from_memory(value, view.next, slice, sink);
    return TENLODE_OK;
}

static tenlode_status read_chunked(hdf5_reader *r, const tenlode_range *slice, store_sink *sink,
                                   tenlode_error *err)
{
    const store_value *value = &r->current.value;
    tenlode_range all[TENLODE_MAX_RANK];

    TRY(stored_pipeline_check(&r->tensor.pipeline, err));
    TRY(load_fill(r, err));
    if (!r->chunks && !(r->chunks = calloc(1, sizeof *r->chunks)))
        return error_memory(err);
    slice_of_all(value->rank, value->shape, all);
    const chunk_request request = {r->described, &r->tensor, slice ? slice : all,
                                   sink,         r->threads, &r->fill};
    return chunks_read(r->chunks, &r->source, &request, err);
}

static tenlode_status reader_read(store *s, const tenlode_range *slice, store_sink *sink,
                                  tenlode_error *err)
{
    hdf5_reader *r = reader_of(s);
    const store_value *value = &r->current.value;
    const char *outside = outside_storage(r);

    if (outside)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "%s", outside);
    if (value->layout == TENLODE_LAYOUT_CONTIGUOUS)
        return read_contiguous(r, slice, sink, err);
    if (value->layout == TENLODE_LAYOUT_CHUNKED)
        return read_chunked(r, slice, sink, err);
    deliver_from_memory(value, r->tensor.layout.compact, slice, sink);
    return TENLODE_OK;
}

static tenlode_status reader_text(store *s, const void *handle, tenlode_text *text,
                                  tenlode_error *err)
{
    hdf5_reader *r = reader_of(s);
    return global_heap_text(&r->source, &r->strings, handle, text, err);
}

static tenlode_status visit_chunk_box(void *context, const uint64_t *cell, const chunk_place *place,
                                      tenlode_error *err)
{
    const box_pass *pass = context;
    const store_value *value = pass->value;
    tenlode_range box[TENLODE_MAX_RANK];

    (void)place;
    for (uint32_t axis = 0; axis < value->rank; axis++) {
        const uint64_t start = cell[axis] * value->chunk[axis];
        box[axis] =
            (tenlode_range){start, min_u64(value->chunk[axis], value->shape[axis] - start), 1};
    }
    return pass->visit(pass->context, box, err);
}

static tenlode_status reader_boxes(store *s, store_box_visitor *visit, void *context,
                                   tenlode_error *err)
{
    hdf5_reader *r = reader_of(s);
    const store_value *value = &r->current.value;
    tenlode_range all[TENLODE_MAX_RANK];

    if (value->count == 0)
        return TENLODE_OK;
    slice_of_all(value->rank, value->shape, all);
    if (value->layout == TENLODE_LAYOUT_CHUNKED) {
        box_pass pass = {value, visit, context};
        chunk_scan scan = {&r->tensor, all, visit_chunk_box, &pass, .wants_unwritten = false};
        return chunk_index_scan(&r->source, &scan, err);
    }
    const bool is_unwritten = value->layout == TENLODE_LAYOUT_CONTIGUOUS &&
                              r->tensor.layout.address == HDF5_UNDEFINED && !outside_storage(r);
    return is_unwritten ? TENLODE_OK : visit(context, all, err);
}

static tenlode_status reader_fill(store *s, const void **element, tenlode_error *err)
{
    hdf5_reader *r = reader_of(s);

    TRY(load_fill(r, err));
    *element = r->fill.size ? r->fill.bytes : NULL;
    return TENLODE_OK;
}

static const store_ops reader_ops = {
    .close = reader_close,
    .clone = reader_clone,
    .lookup = reader_lookup,
    .list = reader_list,
    .list_attrs = reader_list_attrs,
    .select = reader_select,
    .select_attr = reader_select_attr,
    .read = reader_read,
    .text = reader_text,
    .boxes = reader_boxes,
    .fill = reader_fill,
};

static tenlode_status open_root(hdf5_reader *r, const store_request *request, tenlode_error *err)
{
    TRY(superblock_read(request, &r->source, &r->superblock, err));
    r->base.root_id = r->superblock.root;
    const tenlode_status status = load_header(r, r->superblock.root, err);
    TRY(error_wrap(err, status, "root group"));
    return header_is_group(&r->header) ? TENLODE_OK : error_damaged(err, "its root is no group");
}

tenlode_status hdf5_reader_open(const store_request *request, store **out, tenlode_error *err)
{
    hdf5_reader *r = new_reader(request->options.threads);

    if (!r)
        return error_memory(err);
    const tenlode_status status = open_root(r, request, err);
    if (status == TENLODE_OK)
        *out = &r->base;
    else
        reader_close(&r->base);
    return status;
}
