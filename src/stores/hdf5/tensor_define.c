/* Packs the messages of a new tensor. Versions are those that libhdf5 has read since 1.8. */
#include "stores/hdf5/element_writer.h"
#include "stores/hdf5/format/dataspace.h"
#include "stores/hdf5/format/datatype.h"
#include "stores/hdf5/format/virtual_mappings.h"
#include "stores/hdf5/tensor_edit.h"

/* Elements up to this size lie in the header, which saves a reader one access. */
#define LARGEST_AUTO_COMPACT 256

/* A shared message of version 2, which is in the header of a committed type. */
#define COMMITTED_POINTER (2 | 2 << 8)

typedef struct new_tensor {
    hdf5_store *h;
    object_header *header;
    const store_definition *definition;
    const store_value *value; /* with the type as this file has it */
    tenlode_layout layout;
    bool has_handles;
    buffer fill; /* as it is stored; empty for none */
} new_tensor;

static tenlode_layout choose_layout(const store_value *value, const void *elements)
{
    const uint64_t size = value->count * value->type->size;

    if (value->layout != TENLODE_LAYOUT_AUTO)
        return value->layout;
    /* pyfive reads no variable-length strings from a compact tensor. */
    if (type_has_handles(value->type))
        return TENLODE_LAYOUT_CONTIGUOUS;
    return elements && size > 0 && size <= LARGEST_AUTO_COMPACT ? TENLODE_LAYOUT_COMPACT
                                                                : TENLODE_LAYOUT_CONTIGUOUS;
}

static tenlode_status add_space_and_type(const new_tensor *n, uint64_t type_address,
                                         tenlode_error *err)
{
    const hdf5_extent *file = &n->h->source.file;

    if (file->length_size < 8)
        TRY(dataspace_check(file, n->value, err));
    dataspace_encode(header_begin(n->header, HDF5_MESSAGE_DATASPACE, 0, 0), file, n->value);
    TRY(header_end(n->header, err));

    const unsigned flags = HDF5_MESSAGE_IS_CONSTANT | (type_address ? HDF5_MESSAGE_IS_SHARED : 0);
    packer *p = header_begin(n->header, HDF5_MESSAGE_DATATYPE, flags, 0);
    if (type_address) {
        pack_uint(p, COMMITTED_POINTER, 2);
        pack_address(p, type_address, file);
    } else {
        pack_datatype(p, n->value->type);
    }
    return header_end(n->header, err);
}

static bool is_variable(const tenlode_type *type)
{
    bool found = type_is_variable_text(type) || type->type_class == TENLODE_CLASS_SEQUENCE ||
                 (type->base && is_variable(type->base));

    for (uint32_t i = 0; !found && i < type->field_count; i++)
        found = is_variable(type->fields[i].type);
    return found;
}

static tenlode_status add_fill_and_filters(new_tensor *n, tenlode_error *err)
{
    const store_value *value = n->value;
    fill_rules rules = {n->fill.size > 0, n->definition->fill_time,
                        n->layout == TENLODE_LAYOUT_COMPACT      ? HDF5_ALLOCATE_EARLY
                        : n->layout == TENLODE_LAYOUT_CONTIGUOUS ? HDF5_ALLOCATE_LATE
                                                                 : HDF5_ALLOCATE_INCREMENTAL};

    /* libhdf5 refuses strings and sequences whose storage it may not initialise. */
    if (n->has_handles && (!rules.is_set || rules.time == TENLODE_FILL_NEVER) &&
        is_variable(value->type))
        rules.time = TENLODE_FILL_ALWAYS;
    fill_value_encode(header_begin(n->header, HDF5_MESSAGE_FILL, HDF5_MESSAGE_IS_CONSTANT, 0),
                      &rules, n->fill.bytes, value->type->size);
    TRY(header_end(n->header, err));
    if (rules.time == TENLODE_FILL_NEVER)
        n->fill.size = 0;
    if (n->layout != TENLODE_LAYOUT_CHUNKED || value->filter_count == 0)
        return TENLODE_OK;
    pipeline_message_encode(
        header_begin(n->header, HDF5_MESSAGE_PIPELINE, HDF5_MESSAGE_IS_CONSTANT, 0),
        &(hdf5_pipeline){value->filter_count, value->filters});
    return header_end(n->header, err);
}

static packer *begin_layout(const new_tensor *n, uint64_t address)
{
    packer *p = header_begin(n->header, HDF5_MESSAGE_LAYOUT, 0, 0);

    layout_encode(p, &n->h->source.file, n->value, n->layout, address);
    return p;
}

static tenlode_status add_compact(const new_tensor *n, const void *elements, tenlode_error *err)
{
    const store_value *value = n->value;
    const size_t size = (size_t)(value->count * value->type->size);
    packer *p = begin_layout(n, HDF5_UNDEFINED);
    uint8_t *room = buffer_extend(&p->data, size);

    if (!room)
        return error_memory(err);
    if (elements)
        copy_short(room, elements, size);
    else
        fill_value_repeat(&n->fill, room, size);
    if (!elements && n->has_handles)
        TRY(elements_own_fill(n->h, value->type, &n->fill, room, value->count, err));
    return header_end(n->header, err);
}

/* `elements` are as they are stored. */
static tenlode_status add_unchunked(const new_tensor *n, const void *elements, tenlode_error *err)
{
    const uint64_t size = n->value->count * n->value->type->size;
    source *s = &n->h->source;
    uint64_t address = HDF5_UNDEFINED;

    if (n->layout == TENLODE_LAYOUT_COMPACT)
        return add_compact(n, elements, err);
    TRY(dataspace_check_extent(&s->file, size, err));
    if (elements && size)
        TRY(source_add(s, elements, (size_t)size, &address, err));
    (void)begin_layout(n, address);
    return header_end(n->header, err);
}

/* At worst this leaves space unused, and the first failure is the one to tell. */
static void abandon(const new_tensor *n, open_tensor *t)
{
    tenlode_error unused;
    const tenlode_status status = tensor_release(n->h, t, n->header, &unused);

    (void)status;
}

static tenlode_status add_chunked(const new_tensor *n, const void *elements, tenlode_error *err)
{
    open_tensor *t = NULL;

    (void)begin_layout(n, HDF5_UNDEFINED);
    TRY(header_end(n->header, err));
    if (!elements || n->value->count == 0)
        return TENLODE_OK;
    TRY(tensor_open(n->h, n->header, &t, err));
    tenlode_status status =
        tensor_write(n->h, t, n->header, n->definition->value.type, NULL, elements, err);
    if (status == TENLODE_OK)
        status = tensor_flush(n->h, t, n->header, err);
    if (status != TENLODE_OK)
        abandon(n, t);
    tensor_close(n->h, t);
    return status;
}

static tenlode_status add_virtual(const new_tensor *n, tenlode_error *err)
{
    const store_definition *definition = n->definition;
    hdf5_store *h = n->h;
    heap_id id = {HDF5_UNDEFINED, 0};
    buffer object = {0};

    tenlode_status status = mappings_encode(definition->mappings, definition->mapping_count,
                                            h->source.file.length_size, &object, err);
    if (status == TENLODE_OK && definition->mapping_count)
        status =
            global_heap_put(&h->source, &h->heap, &h->strings, object.bytes, object.size, &id, err);
    buffer_free(&object);
    TRY(status);
    pack_uint(begin_layout(n, id.address), id.index, 4);
    return header_end(n->header, err);
}

/* `stored` is for the copy of the elements that has the file's handles. */
static tenlode_status add_messages(new_tensor *n, uint64_t type_address, const void *elements,
                                   buffer *stored, tenlode_error *err)
{
    const store_definition *definition = n->definition;
    const tenlode_type *given = definition->value.type, *type = n->value->type;
    const uint64_t count = n->value->count;

    if (n->layout == TENLODE_LAYOUT_COMPACT && count * type->size > HEADER_LARGEST_MESSAGE - 4)
        return error_set(err, TENLODE_ERR_LIMIT, "%" PRIu64 " bytes do not fit a compact tensor",
                         count * type->size);
    TRY(add_space_and_type(n, type_address, err));
    if (definition->fill && n->has_handles)
        TRY(elements_store(n->h, given, type, definition->fill, 1, &n->fill, err));
    else if (definition->fill && !buffer_append(&n->fill, definition->fill, type->size))
        return error_memory(err);
    TRY(add_fill_and_filters(n, err));
    if (n->layout == TENLODE_LAYOUT_CHUNKED)
        return add_chunked(n, elements, err);
    if (n->layout == TENLODE_LAYOUT_VIRTUAL)
        return add_virtual(n, err);
    if (!elements || !n->has_handles)
        return add_unchunked(n, elements, err);
    TRY(elements_store(n->h, given, type, elements, count, stored, err));
    return add_unchunked(n, stored->bytes, err);
}

static tenlode_status define_with_handles(new_tensor *n, uint64_t type_address,
                                          const void *elements, tenlode_error *err)
{
    store_value value = *n->value;
    buffer stored = {0};
    arena memory = {0};

    value.type = datatype_for_file(value.type, &n->h->source.file, &memory);
    n->value = &value;
    const tenlode_status status =
        value.type ? add_messages(n, type_address, elements, &stored, err) : error_memory(err);
    n->value = NULL;
    buffer_free(&n->fill);
    buffer_free(&stored);
    arena_free(&memory);
    return status;
}

tenlode_status tensor_define(hdf5_store *h, object_header *header,
                             const store_definition *definition, uint64_t type_address,
                             const void *elements, tenlode_error *err)
{
    const store_value *value = &definition->value;
    const uint64_t traits =
        elements && !type_address ? pattern_traits(definition, header->flags) : 0;

    if (traits && pattern_matches(&h->last_defined, traits, value))
        return pattern_apply(&h->last_defined, &h->source, header, elements,
                             (size_t)(value->count * value->type->size), err);

    new_tensor n = {h,
                    header,
                    definition,
                    value,
                    choose_layout(value, elements),
                    .has_handles = type_has_handles(value->type)};
    if (n.has_handles)
        return define_with_handles(&n, type_address, elements, err);
    const tenlode_status status = add_messages(&n, type_address, elements, NULL, err);
    buffer_free(&n.fill);
    if (status == TENLODE_OK && traits)
        pattern_keep(&h->last_defined, traits, value, header);
    return status;
}
