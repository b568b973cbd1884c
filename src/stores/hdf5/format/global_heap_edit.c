#include "stores/hdf5/format/global_heap_edit.h"

#include <stdlib.h>

/* Collections double up to this size, which bounds what it costs to take an object out. */
#define LARGEST_COLLECTION (64 << 10)

void heap_writer_free(heap_writer *w)
{
    buffer_free(&w->pending.data);
    buffer_free(&w->released);
    *w = (heap_writer){0};
}

/* `first` is the 8 bytes before the length. */
static void pack_head(packer *p, const hdf5_extent *file, uint64_t first, uint64_t length)
{
    const uint64_t size = global_heap_head_size(file);
    pack_uint(p, first, 8);
    pack_uint(p, length, 8);
    if (size > 16)
        pack_zeros(p, (size_t)size - 16);
}

static void pack_collection_head(packer *p, const hdf5_extent *file, uint64_t size)
{
    pack_head(p, file, load_le(HDF5_MAGIC_GLOBAL_HEAP, HDF5_MAGIC_SIZE) | UINT64_C(1) << 32, size);
}

/* Writes `objects` at `offset`, and makes the rest of the collection its free space. */
static tenlode_status write_last(source *s, global_heaps *heaps, uint64_t address, uint64_t size,
                                 uint64_t offset, packer *objects, tenlode_error *err)
{
    const uint64_t left = size - offset - objects->data.size;

    if (left >= global_heap_head_size(&s->file))
        pack_head(objects, &s->file, 0, left);
    TRY(pack_status(objects, err));
    const size_t count = objects->data.size;
    pack_reset(objects);
    global_heaps_forget(heaps, address);
    return source_write(s, address + offset, objects->data.bytes, count, err);
}

tenlode_status global_heap_settle(source *s, heap_writer *w, global_heaps *heaps,
                                  tenlode_error *err)
{
    const uint64_t offset = w->written;

    if (w->pending.data.size == 0)
        return pack_status(&w->pending, err);
    w->written += w->pending.data.size;
    return write_last(s, heaps, w->address, w->size, offset, &w->pending, err);
}

static bool fits_length(const hdf5_extent *file, uint64_t size)
{
    return file->length_size >= 8 || size >> 8 * file->length_size == 0;
}

static tenlode_status start_collection(source *s, heap_writer *w, global_heaps *heaps,
                                       uint64_t room, tenlode_error *err)
{
    const uint64_t least =
        max_u64(global_heap_head_size(&s->file) + room, HDF5_GLOBAL_HEAP_MIN_SIZE);
    const uint64_t usual = min_u64(2 * w->size, LARGEST_COLLECTION);
    const uint64_t size = fits_length(&s->file, usual) ? max_u64(usual, least) : least;

    TRY(global_heap_settle(s, w, heaps, err));
    w->size = w->written = w->last_index = 0;
    TRY(source_allocate(s, size, &w->address, err));
    TRY(source_zero(s, w->address, size, err));
    w->size = size;
    pack_collection_head(&w->pending, &s->file, size);
    return TENLODE_OK;
}

/* A long object would leave much of a usual collection empty, so it gets one of its own. */
static tenlode_status add_alone(source *s, const void *bytes, size_t size, heap_id *id,
                                tenlode_error *err)
{
    const uint64_t heads = 2 * global_heap_head_size(&s->file), padding = padding_to_8(size);
    const uint64_t total = heads + size + padding;
    packer p = {0};

    if (!fits_length(&s->file, total))
        return error_set(err, TENLODE_ERR_LIMIT, "%zu bytes are too many for this file's lengths",
                         size);
    id->index = 1;
    TRY(source_allocate(s, total, &id->address, err));
    pack_collection_head(&p, &s->file, total);
    pack_head(&p, &s->file, id->index, size);
    tenlode_status status = pack_status(&p, err);
    if (status == TENLODE_OK)
        status = source_write(s, id->address, p.data.bytes, p.data.size, err);
    buffer_free(&p.data);
    TRY(status);
    TRY(source_write(s, id->address + heads, bytes, size, err));
    return padding ? source_zero(s, id->address + heads + size, padding, err) : TENLODE_OK;
}

tenlode_status global_heap_add(source *s, heap_writer *w, global_heaps *heaps, const void *bytes,
                               size_t size, heap_id *id, tenlode_error *err)
{
    const uint64_t room = global_heap_head_size(&s->file) + size + padding_to_8(size);

    if (room >= HDF5_GLOBAL_HEAP_MIN_SIZE)
        return add_alone(s, bytes, size, id, err);
    if (room > w->size - w->written - w->pending.data.size || w->last_index == UINT16_MAX)
        TRY(start_collection(s, w, heaps, room, err));
    *id = (heap_id){w->address, ++w->last_index};
    pack_head(&w->pending, &s->file, id->index, size);
    pack_bytes(&w->pending, bytes, size);
    pack_zeros(&w->pending, (size_t)padding_to_8(size));
    return pack_status(&w->pending, err);
}

tenlode_status global_heap_put(source *s, heap_writer *w, global_heaps *heaps, const void *bytes,
                               size_t size, heap_id *id, tenlode_error *err)
{
    TRY(global_heap_add(s, w, heaps, bytes, size, id, err));
    return global_heap_settle(s, w, heaps, err);
}

tenlode_status global_heap_release(heap_writer *w, heap_id id, tenlode_error *err)
{
    return heap_id_is_null(id) || buffer_append(&w->released, &id, sizeof id) ? TENLODE_OK
                                                                              : error_memory(err);
}

static int compare_ids(const void *a, const void *b)
{
    const heap_id *left = a, *right = b;
    if (left->address != right->address)
        return left->address > right->address ? 1 : -1;
    return (left->index > right->index) - (left->index < right->index);
}

/* What is left of a collection without some of its objects. */
typedef struct leftover {
    uint64_t size;
    uint64_t gap; /* the offset of the first that goes, or 0 */
    uint64_t old_end;
    uint32_t last_index; /* 0 if none stays */
} leftover;

/* Puts the objects that stay behind the first gap in `moved`. */
static tenlode_status sift(source *s, const heap_id *gone, size_t count, leftover *r, buffer *moved,
                           tenlode_error *err)
{
    const uint64_t address = gone->address, head = global_heap_head_size(&s->file);

    TRY(global_heap_size(s, address, &r->size, err));
    for (r->old_end = head;;) {
        heap_id id = {address, 0};
        uint64_t length = 0;
        TRY(global_heap_entry(s, address, r->size, r->old_end, &id.index, &length, err));
        if (id.index == 0)
            return TENLODE_OK;
        const uint64_t room = min_u64(head + length + padding_to_8(length), r->size - r->old_end);
        if (bsearch(&id, gone, count, sizeof id, compare_ids)) {
            r->gap = r->gap ? r->gap : r->old_end;
        } else {
            r->last_index = (uint32_t)max_u64(r->last_index, id.index);
            if (r->gap)
                TRY(source_append(s, address + r->old_end, room, "global heap", moved, err));
        }
        r->old_end += room;
    }
}

static tenlode_status take_out(source *s, heap_writer *w, global_heaps *heaps, const heap_id *gone,
                               size_t count, tenlode_error *err)
{
    const uint64_t address = gone->address;
    const bool is_open = w->size && w->address == address;
    leftover r = {0};

    TRY(sift(s, gone, count, &r, &w->pending.data, err));
    if (!r.gap)
        return TENLODE_OK;
    if (!r.last_index) {
        if (is_open)
            w->size = w->written = 0;
        global_heaps_forget(heaps, address);
        return source_release(s, address, r.size, err);
    }
    const uint64_t end = r.gap + w->pending.data.size;
    TRY(source_zero(s, address + end,
                    min_u64(r.old_end + global_heap_head_size(&s->file), r.size) - end, err));
    TRY(write_last(s, heaps, address, r.size, r.gap, &w->pending, err));
    if (is_open ||
        (r.size <= LARGEST_COLLECTION && r.size % 8 == 0 && r.size - end > w->size - w->written)) {
        w->address = address;
        w->size = r.size;
        w->written = end;
        w->last_index = r.last_index;
    }
    return TENLODE_OK;
}

tenlode_status global_heap_flush(source *s, heap_writer *w, global_heaps *heaps, tenlode_error *err)
{
    heap_id *ids = (heap_id *)w->released.bytes;
    const size_t count = w->released.size / sizeof *ids;

    TRY(global_heap_settle(s, w, heaps, err));
    if (count > 1)
        qsort(ids, count, sizeof *ids, compare_ids);
    w->released.size = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && ids[end].address == ids[first].address)
            end++;
        const tenlode_status status = take_out(s, w, heaps, ids + first, end - first, err);
        pack_reset(&w->pending);
        TRY(status);
    }
    return TENLODE_OK;
}
