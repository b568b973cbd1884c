#include "stores/hdf5/format/shared_message.h"

#define WHAT "shared message table"

enum { SHARED_IN_HEAP = 1 };

void shared_messages_free(shared_messages *shared)
{
    header_free(&shared->header);
    fractal_heap_free(&shared->heap);
}

tenlode_status shared_message_in_heap(shared_messages *shared, unsigned type, uint64_t id,
                                      cursor *body, tenlode_error *err)
{
    source *s = shared->source;
    const uint64_t table = shared->superblock->shared_table;
    const uint32_t indexes = shared->superblock->shared_indexes;
    const uint64_t size = HDF5_MAGIC_SIZE + indexes * (14 + 2 * s->file.offset_size);
    /* libhdf5 numbers an index's flags by message type, and keeps both fill messages together. */
    const unsigned flag = 1U << (type == HDF5_MESSAGE_OLD_FILL ? HDF5_MESSAGE_FILL : type);
    cursor c;

    if (indexes == 0)
        return error_damaged(err, "a message is shared, but the file has no table of those");
    TRY(source_verify(s, table, size, HDF5_MAGIC_SHARED_TABLE, WHAT, err));
    TRY(source_view(s, table + HDF5_MAGIC_SIZE, size - HDF5_MAGIC_SIZE, WHAT, &c, err));
    while (c.left) {
        cursor_skip(&c, 2);
        const unsigned types = cursor_u16(&c);
        cursor_skip(&c, 10 + s->file.offset_size);
        const uint64_t heap = cursor_address(&c, &s->file);
        if (types & flag) {
            TRY(fractal_heap_open(s, heap, &shared->heap, err));
            return fractal_heap_view(s, &shared->heap, id, UINT64_MAX, body, err);
        }
    }
    return error_damaged_at(err, WHAT, table, "has no index for a message that is shared");
}

static bool decode(cursor pointer, const hdf5_extent *file, bool *is_in_heap, uint64_t *place)
{
    const unsigned version = cursor_u8(&pointer);

    *is_in_heap = cursor_u8(&pointer) == SHARED_IN_HEAP && version == 3;
    /* Version 1 holds the start of a symbol table entry. */
    cursor_skip(&pointer, version == 1 ? 6 + file->length_size : 0);
    *place = *is_in_heap ? cursor_u64(&pointer) : cursor_address(&pointer, file);
    return !pointer.overrun && version >= 1 && version <= 3;
}

uint64_t shared_message_address(cursor pointer, const hdf5_extent *file)
{
    bool is_in_heap = false;
    uint64_t place = 0;

    return decode(pointer, file, &is_in_heap, &place) && !is_in_heap ? place : 0;
}

tenlode_status shared_message_resolve(shared_messages *shared, unsigned type, cursor pointer,
                                      cursor *body, tenlode_error *err)
{
    source *s = shared->source;
    object_header *header = &shared->header;
    bool is_in_heap = false;
    uint64_t place = 0;

    if (!decode(pointer, &s->file, &is_in_heap, &place))
        return error_damaged(err, "damaged shared message");
    if (is_in_heap)
        return shared_message_in_heap(shared, type, place, body, err);

    TRY(header_load(s, place, header, err));
    if (!header_has(header, type) || header->first[type].flags & HDF5_MESSAGE_IS_SHARED)
        return error_damaged_at(err, "object header", place, "lacks the message that it shares");
    *body = header_body(header, type);
    return TENLODE_OK;
}
