#include "stores/hdf5/format/local_heap_edit.h"

/* A free block starts with the offset of the next one, and its own size. */
#define LEAST_FREE 16

/* Free blocks that a search looks at. Growing puts a large one first. */
#define MOST_TRIED 32

#define COPY_SIZE (1 << 20)

/* A soft link has 32 bits for the offset of its target. */
static tenlode_status check_size(const source *s, uint64_t size, tenlode_error *err)
{
    if (size >> 8 * min_u64(s->file.length_size, 4))
        return error_set(err, TENLODE_ERR_LIMIT, "the names of a group take %" PRIu64 " bytes",
                         size);
    return TENLODE_OK;
}

static tenlode_status write_lengths(source *s, uint64_t address, uint64_t first, uint64_t second,
                                    tenlode_error *err)
{
    const unsigned width = s->file.length_size;
    uint8_t bytes[16];

    store_le(bytes, first, 8);
    store_le(bytes + width, second, 8);
    return source_write(s, address, bytes, 2 * (size_t)width, err);
}

static tenlode_status write_header(source *s, const local_heap *heap, tenlode_error *err)
{
    const size_t width = s->file.length_size;
    uint8_t bytes[8 + 3 * 8] = HDF5_MAGIC_LOCAL_HEAP;

    store_le(bytes + 8, heap->size, 8);
    store_le(bytes + 8 + width, heap->first_free, 8);
    store_le(bytes + 8 + 2 * width, heap->data, 8);
    return source_write(s, heap->address, bytes, local_heap_header_size(&s->file), err);
}

tenlode_status local_heap_fill(source *s, local_heap *heap, packer *strings, tenlode_error *err)
{
    const size_t used = strings->data.size, room = used / 64 * 8 + 2 * (size_t)LEAST_FREE;
    const uint64_t prefix = heap->address == HDF5_UNDEFINED ? local_heap_header_size(&s->file) : 0;

    heap->size = used + room;
    heap->first_free = used;
    TRY(check_size(s, heap->size, err));
    pack_uint(strings, HDF5_LOCAL_HEAP_NO_FREE, s->file.length_size);
    pack_uint(strings, room, s->file.length_size);
    pack_zeros(strings, room - 2 * (size_t)s->file.length_size);
    TRY(pack_status(strings, err));
    TRY(source_allocate(s, prefix + heap->size, &heap->data, err));
    if (prefix)
        heap->address = heap->data;
    heap->data += prefix;
    TRY(write_header(s, heap, err));
    return source_write(s, heap->data, strings->data.bytes, strings->data.size, err);
}

static bool is_end(uint64_t offset)
{
    return offset == HDF5_LOCAL_HEAP_NO_FREE || offset == HDF5_UNDEFINED;
}

/* Strings go to the end of a free block, which then keeps its place in the list. */
tenlode_status local_heap_add(source *s, local_heap *heap, const packer *strings, uint64_t *offset,
                              tenlode_error *err)
{
    const uint64_t wanted = strings->data.size, width = s->file.length_size;
    uint64_t at = heap->first_free, previous = 0, previous_size = 0;

    *offset = HDF5_UNDEFINED;
    TRY(pack_status(strings, err));
    for (unsigned tried = 0; !is_end(at) && tried < MOST_TRIED; tried++) {
        cursor c;
        if (at == 0 || at >= heap->size || heap->size - at < 2 * width)
            return error_damaged_at(err, LOCAL_HEAP_WHAT, heap->data, "its free list is damaged");
        TRY(source_view(s, heap->data + at, 2 * width, LOCAL_HEAP_WHAT, &c, err));
        const uint64_t next = cursor_optional(&c, (unsigned)width);
        const uint64_t size = cursor_length(&c, &s->file);
        if (size > heap->size - at || next == at)
            return error_damaged_at(err, LOCAL_HEAP_WHAT, heap->data, "its free list is damaged");
        if (size < wanted) {
            previous = at;
            previous_size = size;
            at = next;
            continue;
        }
        *offset = at + size - wanted;
        if (size - wanted >= LEAST_FREE) {
            TRY(write_lengths(s, heap->data + at, next, size - wanted, err));
        } else if (previous) {
            TRY(write_lengths(s, heap->data + previous, next, previous_size, err));
        } else {
            heap->first_free = next;
            TRY(write_header(s, heap, err));
        }
        return source_write(s, heap->data + *offset, strings->data.bytes, (size_t)wanted, err);
    }
    return TENLODE_OK;
}

static tenlode_status move_data(source *s, local_heap *heap, uint64_t size, buffer *part,
                                tenlode_error *err)
{
    const uint64_t old = heap->data;

    TRY(source_allocate(s, size, &heap->data, err));
    for (uint64_t at = 0; at < heap->size; at += part->size) {
        part->size = 0;
        TRY(source_append(s, old + at, min_u64(heap->size - at, COPY_SIZE), LOCAL_HEAP_WHAT, part,
                          err));
        TRY(source_write(s, heap->data + at, part->bytes, part->size, err));
    }
    return source_release(s, old, heap->size, err);
}

tenlode_status local_heap_grow(source *s, local_heap *heap, uint64_t size, tenlode_error *err)
{
    const uint64_t start = heap->size + padding_to_8(heap->size);
    const uint64_t room = size + start / 16 * 8 + LEAST_FREE, more = start + room - heap->size;
    bool is_extended = false;
    buffer part = {0};

    TRY(check_size(s, start + room, err));
    TRY(source_extend(s, heap->data, heap->size, more, &is_extended, err));
    const tenlode_status status =
        is_extended ? TENLODE_OK : move_data(s, heap, start + room, &part, err);
    buffer_free(&part);
    TRY(status);
    TRY(source_zero(s, heap->data + heap->size, more, err));
    TRY(write_lengths(s, heap->data + start,
                      is_end(heap->first_free) ? HDF5_LOCAL_HEAP_NO_FREE : heap->first_free, room,
                      err));
    heap->first_free = start;
    heap->size = start + room;
    return write_header(s, heap, err);
}
