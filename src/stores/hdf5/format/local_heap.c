#include "stores/hdf5/format/local_heap.h"

#define WHAT LOCAL_HEAP_WHAT

tenlode_status local_heap_open(source *s, uint64_t address, local_heap *heap, tenlode_error *err)
{
    const hdf5_extent *file = &s->file;
    cursor c;

    TRY(source_view(s, address, local_heap_header_size(file), WHAT, &c, err));
    if (!cursor_magic(&c, HDF5_MAGIC_LOCAL_HEAP) || cursor_u8(&c) != 0)
        return error_damaged_at(err, WHAT, address, "wrong signature");
    cursor_skip(&c, 3);
    heap->size = cursor_length(&c, file);
    heap->first_free = cursor_optional(&c, file->length_size);
    heap->address = address;
    heap->data = cursor_address(&c, file);
    return heap->size ? extent_check(file, heap->data, heap->size, WHAT, err) : TENLODE_OK;
}

tenlode_status local_heap_text(source *s, const local_heap *heap, uint64_t offset,
                               tenlode_text *text, tenlode_error *err)
{
    if (offset >= heap->size)
        return error_damaged_at(err, WHAT, heap->data, "a name lies outside it");
    const uint64_t address = heap->data + offset;
    const uint64_t most = min_u64(heap->size - offset, TENLODE_MAX_PATH + 1);

    /* The first view ends with the block, so it copies nothing. */
    for (uint64_t size = BLOCK_SIZE - address % BLOCK_SIZE;; size = 2 * size + 64) {
        cursor c;
        size_t length = 0;
        TRY(source_view(s, address, min_u64(size, most), WHAT, &c, err));
        text->bytes = cursor_string(&c, &length);
        text->size = length;
        if (!c.overrun)
            return TENLODE_OK;
        if (size >= most)
            break;
    }
    if (most > TENLODE_MAX_PATH)
        return error_set(err, TENLODE_ERR_LIMIT, "a name is longer than %" PRIu64 " bytes",
                         TENLODE_MAX_PATH);
    return error_damaged_at(err, WHAT, heap->data, "a name has no end");
}
