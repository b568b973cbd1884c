/* The HDF5 store: it opens the file, and passes each job on. */
#include <stdlib.h>

#include "stores/hdf5/describe.h"
#include "stores/hdf5/handles.h"
#include "stores/hdf5/tensor_read.h"
#include "stores/openers.h"

static const store_ops reader_ops;

static hdf5_store *new_reader(uint32_t threads, const hdf5_store *origin, uint64_t chunk_memory)
{
    hdf5_store *h = calloc(1, sizeof *h);
    if (!h)
        return NULL;
    h->base.ops = &reader_ops;
    h->base.capabilities =
        TENLODE_HAS_GROUPS | TENLODE_HAS_ATTRS | TENLODE_HAS_LINKS | TENLODE_HAS_PARALLEL;
    h->base.stable_ids = true;
    h->threads = (uint32_t)min_u64(max_u64(threads, 1), PARALLEL_MAX_THREADS);
    tensors_init(h, origin, chunk_memory);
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
    hdf5_store *h = new_reader(origin->threads, origin, 0);

    if (!h)
        return error_memory(err);
    h->superblock = origin->superblock;
    h->source.file = origin->source.file;
    h->base.root_id = h->superblock.root;
    *out = &h->base;
    return TENLODE_OK;
}

static tenlode_status read_user_block(store *s, buffer *bytes, tenlode_error *err)
{
    const hdf5_extent *file = &hdf5_of(s)->source.file;
    void *room = buffer_extend(bytes, file->base);

    return room ? pager_read(file->pager, 0, room, (size_t)file->base, err) : error_memory(err);
}

static const store_ops reader_ops = {
    .close = reader_close,
    .clone = reader_clone,
    .lookup = hdf5_lookup,
    .list = hdf5_list,
    .list_attrs = hdf5_list_attrs,
    .select = hdf5_select,
    .select_attr = hdf5_select_attr,
    .read = hdf5_read,
    .text = hdf5_text,
    .sequence = hdf5_sequence,
    .reference = hdf5_reference,
    .boxes = hdf5_boxes,
    .fill = hdf5_fill,
    .chunks = hdf5_chunks,
    .storage = hdf5_storage,
    .details = hdf5_details,
    .user_block = read_user_block,
};

static tenlode_status open_root(hdf5_store *h, const store_request *request, tenlode_error *err)
{
    TRY(superblock_open(request, &h->source, &h->superblock, err));
    h->base.root_id = h->superblock.root;
    const tenlode_status status = header_load(&h->source, h->superblock.root, &h->header, err);
    TRY(error_wrap(err, status, "root group"));
    return header_is_group(&h->header) ? TENLODE_OK : error_damaged(err, "its root is no group");
}

tenlode_status hdf5_reader_open(const store_request *request, store **out, tenlode_error *err)
{
    hdf5_store *h = new_reader(request->options.threads, NULL, request->options.chunk_memory);

    if (!h)
        return error_memory(err);
    const tenlode_status status = open_root(h, request, err);
    if (status == TENLODE_OK)
        *out = &h->base;
    else
        reader_close(&h->base);
    return status;
}
