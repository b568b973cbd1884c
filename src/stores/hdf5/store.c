/* The HDF5 store: it opens the file, and passes each job on. */
#include <stdlib.h>

#include "base/options.h"
#include "stores/hdf5/attr_changes.h"
#include "stores/hdf5/changes.h"
#include "stores/hdf5/describe.h"
#include "stores/hdf5/flush.h"
#include "stores/hdf5/handles.h"
#include "stores/hdf5/paths.h"
#include "stores/hdf5/tensor_read.h"
#include "stores/hdf5/writer_reads.h"
#include "stores/openers.h"

static const store_ops reader_ops;

static hdf5_store *new_store(uint32_t threads, const hdf5_store *origin, uint64_t cache_memory)
{
    hdf5_store *h = calloc(1, sizeof *h);
    if (!h)
        return NULL;
    h->base.ops = &reader_ops;
    h->base.capabilities =
        TENLODE_HAS_GROUPS | TENLODE_HAS_ATTRS | TENLODE_HAS_LINKS | TENLODE_HAS_PARALLEL;
    h->threads = (uint32_t)min_u64(max_u64(threads, 1), PARALLEL_MAX_THREADS);
    tensors_init(h, origin, cache_memory);
    h->source.cache.budget = &h->chunk_cache->budget;
    h->source.cache.is_sweeping = &h->base.is_sweeping;
    h->groups.source = h->shared.source = &h->source;
    h->groups.selected = &h->header;
    h->shared.superblock = &h->superblock;
    h->attrs.shared = &h->shared;
    h->attrs.types = &h->types;
    return h;
}

static void close_store(store *s)
{
    hdf5_store *h = hdf5_of(s);

    if (h->editor)
        objects_free(h);
    free(h->editor);
    header_free(&h->header);
    type_cache_free(&h->types);
    group_reader_free(&h->groups);
    attribute_reader_free(&h->attrs);
    shared_messages_free(&h->shared);
    global_heaps_free(&h->strings);
    heap_writer_free(&h->heap);
    source_free(&h->source);
    tensors_free(h);
    free(h);
}

static tenlode_status clone_store(store *s, store **out, tenlode_error *err)
{
    const hdf5_store *origin = hdf5_of(s);
    hdf5_store *h = new_store(origin->threads, origin, 0);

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

static tenlode_status commit(store *s, bool is_staged, bool is_last, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);

    (void)is_staged, (void)is_last;
    TRY(hdf5_check_unspoiled(h, err));
    TRY(flush_all(h, err));
    return superblock_commit(&h->source, &h->superblock, err);
}

/* What works on the current value, and so is the same for a reader and a writer. */
#define COMMON_OPS                                                                                 \
    .close = close_store, .read = hdf5_read, .text = hdf5_text, .sequence = hdf5_sequence,         \
    .reference = hdf5_reference, .boxes = hdf5_boxes, .fill = hdf5_fill, .chunks = hdf5_chunks,    \
    .storage = hdf5_storage, .user_block = read_user_block

static const store_ops reader_ops = {
    COMMON_OPS,
    .clone = clone_store,
    .lookup = hdf5_lookup,
    .list = hdf5_list,
    .list_attrs = hdf5_list_attrs,
    .select = hdf5_select,
    .select_attr = hdf5_select_attr,
    .read_twins = hdf5_read_twins,
    .details = hdf5_details,
};

static const store_ops writer_ops = {
    COMMON_OPS,
    .lookup = writer_lookup,
    .list = writer_list,
    .list_attrs = writer_list_attrs,
    .select = writer_select,
    .select_attr = writer_select_attr,
    .details = writer_details,
    .define = hdf5_define,
    .write = hdf5_write,
    .write_chunk = hdf5_write_chunk,
    .resize = hdf5_resize,
    .set_attr = hdf5_set_attr,
    .make_group = hdf5_make_group,
    .make_type = hdf5_make_type,
    .make_link = hdf5_make_link,
    .move = hdf5_move,
    .set_comment = hdf5_set_comment,
    .remove = hdf5_remove,
    .remove_attr = hdf5_remove_attr,
    .commit = commit,
};

static tenlode_status become_writer(hdf5_store *h, tenlode_error *err)
{
    h->base.ops = &writer_ops;
    h->base.capabilities &= ~(uint32_t)TENLODE_HAS_PARALLEL;
    h->base.capabilities |= TENLODE_HAS_RESIZE;
    h->address_of = path_address;
    h->editor = calloc(1, sizeof *h->editor);
    if (!h->editor)
        return error_memory(err);
    h->failure = &h->editor->failure;
    return TENLODE_OK;
}

/* A new file is an update of an empty one. */
static tenlode_status open_root(hdf5_store *h, const store_request *request, tenlode_error *err)
{
    const bool is_new = mode_makes_new(request->mode);

    TRY(superblock_open(request, &h->source, &h->superblock, err));
    if (request->mode != TENLODE_READ)
        TRY(become_writer(h, err));
    if (is_new)
        TRY(objects_make_root(h, request->options.root_order, &h->superblock.root, err));
    h->base.root_id = h->superblock.root;
    const tenlode_status status = header_load(&h->source, h->superblock.root, &h->header, err);
    TRY(error_wrap(err, status, "root group"));
    if (!header_is_group(&h->header))
        return error_damaged(err, "its root is no group");
    return h->editor ? objects_start(h, err) : TENLODE_OK;
}

tenlode_status hdf5_open(const store_request *request, store **out, tenlode_error *err)
{
    hdf5_store *h = new_store(request->options.threads, NULL, request->options.cache_memory);

    if (!h)
        return error_memory(err);
    h->options = &request->options;
    const tenlode_status status = open_root(h, request, err);
    if (status == TENLODE_OK)
        *out = &h->base;
    else
        close_store(&h->base);
    return status;
}
