#include "stores/hdf5/write/string_heap.h"

#include "base/checked.h"
#include "stores/hdf5/format/constants.h"

#define COLLECTION_HEAD (8 + WORD)
#define OBJECT_HEAD (8 + WORD)

/* Collections double up to this size, which keeps an object's index within its 16 bits. */
#define LARGEST_COLLECTION (64 << 10)

tenlode_status string_heap_flush(string_heap *heap, output *out, tenlode_error *err)
{
    packer *p = &heap->collection;
    const size_t used = p->data.size;
    if (used == 0)
        return TENLODE_OK;
    if (heap->size - used >= OBJECT_HEAD) {
        pack_uint(p, 0, 8);
        pack_uint(p, heap->size - used, WORD);
    }
    TRY(pack_status(p, err));
    const size_t size = p->data.size;
    p->data.size = used;
    return output_write_at(out, heap->address, p->data.bytes, size, err);
}

static tenlode_status start_collection(string_heap *heap, output *out, uint64_t room,
                                       tenlode_error *err)
{
    TRY(string_heap_flush(heap, out, err));
    const uint64_t usual =
        max_u64(min_u64(2 * heap->size, LARGEST_COLLECTION), HDF5_GLOBAL_HEAP_MIN_SIZE);
    /* A long string would leave much of a usual collection empty, so it gets one of its own. */
    const bool is_long = room >= HDF5_GLOBAL_HEAP_MIN_SIZE;
    heap->size = is_long ? COLLECTION_HEAD + room : max_u64(usual, COLLECTION_HEAD + room);
    heap->address = output_end(out);
    heap->count = 0;
    pack_reset(&heap->collection);
    pack_bytes(&heap->collection, HDF5_MAGIC_GLOBAL_HEAP, HDF5_MAGIC_SIZE);
    pack_uint(&heap->collection, 1, 4);
    pack_uint(&heap->collection, heap->size, WORD);
    return output_reserve(out, heap->size, err);
}

static tenlode_status take_one(string_heap *heap, output *out, uint8_t *handle, tenlode_error *err)
{
    tenlode_text text;
    memcpy(&text, handle, sizeof text);
    packer *p = &heap->collection;
    const size_t padding = (size_t)padding_to_8(text.size);
    const uint64_t room = OBJECT_HEAD + text.size + padding;
    if (room > heap->size - p->data.size)
        TRY(start_collection(heap, out, room, err));
    pack_uint(p, ++heap->count, 8);
    pack_uint(p, text.size, WORD);
    pack_bytes(p, text.bytes, (size_t)text.size);
    pack_zeros(p, padding);
    store_le(handle, text.size, 4);
    store_le(handle + 4, heap->address, WORD);
    store_le(handle + 4 + WORD, heap->count, 4);
    return pack_status(p, err);
}

tenlode_status string_heap_take(string_heap *heap, output *out, const tenlode_type *type,
                                uint8_t *elements, uint64_t count, tenlode_error *err)
{
    if (!type_has_handles(type))
        return TENLODE_OK;
    for (uint64_t i = 0; i < count * type->items; i++, elements += type->item_size) {
        if (type->dtype == TENLODE_STRING)
            TRY(take_one(heap, out, elements, err));
        for (uint32_t k = 0; k < type->field_count; k++)
            TRY(string_heap_take(heap, out, type->fields[k].type, elements + type->fields[k].offset,
                                 1, err));
    }
    return TENLODE_OK;
}
