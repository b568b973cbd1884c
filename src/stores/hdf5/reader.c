/* The direct reader as a store: it keeps the current object, and passes each job on. */
#include <stdlib.h>

#include "stores/hdf5/handles.h"
#include "stores/hdf5/tensor_read.h"
#include "stores/openers.h"

static const store_ops reader_ops;

static hdf5_store *new_reader(uint32_t threads)
{
    hdf5_store *h = calloc(1, sizeof *h);
    if (!h)
        return NULL;
    h->base.ops = &reader_ops;
    h->base.capabilities =
        TENLODE_HAS_GROUPS | TENLODE_HAS_ATTRS | TENLODE_HAS_LINKS | TENLODE_HAS_PARALLEL;
    h->base.stable_ids = true;
    h->threads = (uint32_t)min_u64(max_u64(threads, 1), PARALLEL_MAX_THREADS);
    h->tensor.value = &h->current.value;
    h->groups.source = h->shared.source = &h->source;
    h->groups.selected = &h->header;
    h->shared.superblock = &h->superblock;
    h->attrs.shared = &h->shared;
    h->attrs.types = &h->types;
    return h;
}

static void reader_close(store *s)
{
    hdf5_store *h = hdf5_of(s);

    header_free(&h->header);
    type_cache_free(&h->types);
    group_reader_free(&h->groups);
    attribute_reader_free(&h->attrs);
    shared_messages_free(&h->shared);
    global_heaps_free(&h->strings);
    heap_writer_free(&h->heap);
    tensors_free(h);
    source_free(&h->source);
    free(h);
}

static tenlode_status reader_clone(store *s, store **out, tenlode_error *err)
{
    const hdf5_store *origin = hdf5_of(s);
    hdf5_store *h = new_reader(origin->threads);

    if (!h)
        return error_memory(err);
    h->superblock = origin->superblock;
    h->source.file = origin->source.file;
    h->base.root_id = h->superblock.root;
    *out = &h->base;
    return TENLODE_OK;
}

static tenlode_status reader_lookup(store *s, store_ref group, const char *name, size_t name_size,
                                    store_link *link, bool *found, tenlode_error *err)
{
    return group_find(&hdf5_of(s)->groups, group.id, (tenlode_text){name, name_size}, link, found,
                      err);
}

static tenlode_status reader_list(store *s, store_ref group, store_listing *listing,
                                  tenlode_error *err)
{
    return group_list(&hdf5_of(s)->groups, group.id, listing, err);
}

static tenlode_status load_header(hdf5_store *h, uint64_t id, tenlode_error *err)
{
    if (h->described != id)
        h->described = 0;
    return header_load(&h->source, id, &h->header, err);
}

static tenlode_status reader_list_attrs(store *s, store_ref object, store_listing *listing,
                                        tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);

    TRY(load_header(h, object.id, err));
    return attributes_list(&h->attrs, &h->header, listing, err);
}

/* Leaves the two long arrays alone: no more than `rank` of each is ever read. */
static void start_description(hdf5_store *h, tenlode_kind kind)
{
    h->described = 0;
    memset(&h->current, 0, offsetof(store_object, value.shape));
    h->current.kind = kind;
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

static tenlode_status describe_object(hdf5_store *h, uint64_t id, tenlode_error *err)
{
    TRY(load_header(h, id, err));
    start_description(h, kind_of(&h->header));
    h->current.is_shared = h->header.hard_links > 1;
    h->current.attr_count = header_list_count(&h->header.attrs);
    if (header_has(&h->header, HDF5_MESSAGE_ATTR_INFO))
        TRY(attributes_count(&h->source, &h->header, &h->current.attr_count, err));
    if (h->current.kind == TENLODE_KIND_TENSOR)
        TRY(hdf5_describe_tensor(h, err));
    else if (h->current.kind == TENLODE_KIND_TYPE)
        TRY(hdf5_describe_type(h, err));
    h->described = id;
    return TENLODE_OK;
}

/* Most small tensors differ from the last one in their data alone, so its description serves. */
static tenlode_status describe_twin(hdf5_store *h, uint64_t id, tenlode_error *err)
{
    const store_value *value = &h->current.value;
    data_layout *layout = &h->tensor.layout;
    cursor part = layout->own_part;
    bool is_twin = false;

    TRY(header_load_twin(&h->source, id, &h->header, part.next, part.left, &is_twin, err));
    if (!is_twin)
        return describe_object(h, id, err);
    if (value->layout == TENLODE_LAYOUT_CONTIGUOUS) {
        layout->address = cursor_address(&part, &h->source.file);
        if (layout->address > h->source.file.size - value->count * value->type->size)
            return describe_object(h, id, err);
    }
    h->described = id;
    return TENLODE_OK;
}

static tenlode_status reader_select(store *s, store_ref object, const store_object **out,
                                    tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);

    *out = &h->current;
    if (h->described && h->described == object.id)
        return TENLODE_OK;
    if (h->described && h->current.kind == TENLODE_KIND_TENSOR && h->tensor.layout.own_part.left)
        return describe_twin(h, object.id, err);
    return describe_object(h, object.id, err);
}

static tenlode_status reader_select_attr(store *s, store_ref object, const char *name,
                                         const store_object **out, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);

    *out = NULL;
    start_description(h, TENLODE_KIND_ATTR);
    TRY(load_header(h, object.id, err));
    TRY(attribute_open(&h->attrs, &h->header, (tenlode_text){name, strlen(name)}, &h->current.value,
                       &h->tensor.layout.compact, err));
    if (h->tensor.layout.compact)
        *out = &h->current;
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
    .read = hdf5_read,
    .text = hdf5_text,
    .sequence = hdf5_sequence,
    .reference = hdf5_reference,
    .boxes = hdf5_boxes,
    .fill = hdf5_fill,
    .chunks = hdf5_chunks,
    .storage = hdf5_storage,
};

static tenlode_status open_root(hdf5_store *h, const store_request *request, tenlode_error *err)
{
    TRY(superblock_open(request, &h->source, &h->superblock, err));
    h->base.root_id = h->superblock.root;
    const tenlode_status status = load_header(h, h->superblock.root, err);
    TRY(error_wrap(err, status, "root group"));
    return header_is_group(&h->header) ? TENLODE_OK : error_damaged(err, "its root is no group");
}

tenlode_status hdf5_reader_open(const store_request *request, store **out, tenlode_error *err)
{
    hdf5_store *h = new_reader(request->options.threads);

    if (!h)
        return error_memory(err);
    const tenlode_status status = open_root(h, request, err);
    if (status == TENLODE_OK)
        *out = &h->base;
    else
        reader_close(&h->base);
    return status;
}
