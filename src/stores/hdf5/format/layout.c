#include "stores/hdf5/format/layout.h"

/* Version 5 differs from 4 only in the width of sizes in chunk indexes, which those state. */
#define NEWEST_VERSION 5

static tenlode_status damaged_layout(tenlode_error *err)
{
    return error_damaged(err, "damaged layout message");
}

/* `address_at` starts as the size of the message. */
static void take_address(cursor *c, const hdf5_extent *file, data_layout *layout)
{
    layout->address_at = (uint16_t)(layout->address_at - c->left);
    layout->address = cursor_address(c, file);
}

static tenlode_status check_size(const store_value *value, uint64_t stored, tenlode_error *err)
{
    const uint64_t needed = value->count * value->type->size;
    if (stored != needed)
        return error_damaged(err, "its type and shape need %" PRIu64 " bytes, but it has %" PRIu64,
                             needed, stored);
    return TENLODE_OK;
}

static tenlode_status use_compact(cursor *c, uint64_t size, store_value *value, data_layout *layout,
                                  tenlode_error *err)
{
    value->layout = TENLODE_LAYOUT_COMPACT;
    layout->own_part = cursor_part(c, size);
    layout->compact = layout->own_part.next;
    return c->overrun ? damaged_layout(err) : check_size(value, size, err);
}

static tenlode_status use_contiguous(const hdf5_extent *file, uint64_t size, store_value *value,
                                     data_layout *layout, tenlode_error *err)
{
    value->layout = TENLODE_LAYOUT_CONTIGUOUS;
    if (layout->address == HDF5_UNDEFINED || value->count == 0)
        return TENLODE_OK;
    TRY(check_size(value, size, err));
    return extent_check(file, layout->address, size, "data", err);
}

/* The extents of a chunk are followed by the size of an element, which counts as an axis. */
static tenlode_status use_chunks(cursor *c, uint32_t axes, unsigned width, store_value *value,
                                 data_layout *layout, tenlode_error *err)
{
    uint64_t count = 0;

    if (axes != value->rank + 1 || width < 1 || width > 8)
        return damaged_layout(err);
    for (uint32_t axis = 0; axis < value->rank; axis++)
        value->chunk[axis] = cursor_wide(c, width);
    cursor_skip(c, width);
    const bool fits = checked_count(value->rank, value->chunk, &count) &&
                      checked_mul(count, value->type->size, &layout->chunk_size);
    if (c->overrun || (fits && count == 0))
        return damaged_layout(err);
    if (!fits || layout->chunk_size > TENLODE_MAX_CHUNK)
        return error_set(err, TENLODE_ERR_LIMIT, "its chunks have more than %" PRIu64 " bytes",
                         TENLODE_MAX_CHUNK);
    value->layout = TENLODE_LAYOUT_CHUNKED;
    return TENLODE_OK;
}

static tenlode_status decode_before_version_3(cursor *c, const hdf5_extent *file,
                                              store_value *value, data_layout *layout,
                                              tenlode_error *err)
{
    const uint32_t axes = cursor_u8(c);
    const unsigned class = cursor_u8(c);

    cursor_skip(c, 5);
    if (class != HDF5_LAYOUT_COMPACT)
        take_address(c, file, layout);
    if (class == HDF5_LAYOUT_CHUNKED)
        return use_chunks(c, axes, 4, value, layout, err);
    /* These extents were cut to 32 bits, so the dataspace alone gives the size. */
    cursor_skip(c, 4 * axes);
    if (class == HDF5_LAYOUT_COMPACT)
        return use_compact(c, cursor_u32(c), value, layout, err);
    if (c->overrun || class != HDF5_LAYOUT_CONTIGUOUS)
        return damaged_layout(err);
    return use_contiguous(file, value->count * value->type->size, value, layout, err);
}

static tenlode_status decode_indexed_chunks(cursor *c, const hdf5_extent *file, store_value *value,
                                            data_layout *layout, tenlode_error *err)
{
    /* The header of each index repeats these parameters. */
    static const uint8_t parameter_sizes[] = {
        [HDF5_INDEX_FIXED_ARRAY] = 1, [HDF5_INDEX_EXTENSIBLE_ARRAY] = 5, [HDF5_INDEX_BTREE2] = 6};

    layout->chunk_flags = cursor_u8(c);
    const uint32_t axes = cursor_u8(c);
    TRY(use_chunks(c, axes, cursor_u8(c), value, layout, err));
    layout->index_type = cursor_u8(c);
    if (layout->index_type < HDF5_INDEX_SINGLE || layout->index_type > HDF5_INDEX_BTREE2)
        return damaged_layout(err);
    for (unsigned i = 0; i < parameter_sizes[layout->index_type]; i++)
        layout->parameters[i] = cursor_u8(c);
    layout->single_size = layout->chunk_size;
    if (layout->index_type == HDF5_INDEX_SINGLE &&
        layout->chunk_flags & HDF5_CHUNKS_SINGLE_FILTERED) {
        layout->single_size = cursor_length(c, file);
        layout->single_skip_mask = cursor_u32(c);
    }
    take_address(c, file, layout);
    return c->overrun ? damaged_layout(err) : TENLODE_OK;
}

tenlode_status layout_decode(cursor c, const hdf5_extent *file, store_value *value,
                             data_layout *layout, tenlode_error *err)
{
    *layout = (data_layout){
        .address = HDF5_UNDEFINED, .index_type = HDF5_INDEX_BTREE1, .address_at = (uint16_t)c.left};
    const unsigned version = layout->version = cursor_u8(&c);
    if (version < 1 || version > NEWEST_VERSION)
        return damaged_layout(err);
    if (version < 3)
        return decode_before_version_3(&c, file, value, layout, err);

    const unsigned class = cursor_u8(&c);
    if (class == HDF5_LAYOUT_COMPACT)
        return use_compact(&c, cursor_u16(&c), value, layout, err);
    if (class == HDF5_LAYOUT_CONTIGUOUS) {
        const uint8_t *field = c.next;
        take_address(&c, file, layout);
        const uint64_t size = cursor_length(&c, file);
        if (layout->address != HDF5_UNDEFINED && value->count)
            layout->own_part = cursor_over(field, file->offset_size);
        return c.overrun ? damaged_layout(err) : use_contiguous(file, size, value, layout, err);
    }
    if (class == HDF5_LAYOUT_CHUNKED && version == 3) {
        const uint32_t axes = cursor_u8(&c);
        take_address(&c, file, layout);
        return use_chunks(&c, axes, 4, value, layout, err);
    }
    if (class == HDF5_LAYOUT_CHUNKED)
        return decode_indexed_chunks(&c, file, value, layout, err);
    if (class != HDF5_LAYOUT_VIRTUAL || version == 3)
        return damaged_layout(err);
    value->layout = TENLODE_LAYOUT_VIRTUAL;
    take_address(&c, file, layout);
    layout->heap_index = cursor_u32(&c);
    return c.overrun ? damaged_layout(err) : TENLODE_OK;
}

void layout_encode(packer *p, const hdf5_extent *file, const store_value *value,
                   tenlode_layout kind, uint64_t address)
{
    const uint64_t size = value->count * value->type->size;

    if (kind == TENLODE_LAYOUT_COMPACT) {
        pack_uint(p, 3 | HDF5_LAYOUT_COMPACT << 8 | size << 16, 4);
    } else if (kind == TENLODE_LAYOUT_VIRTUAL) {
        pack_uint(p, 4 | HDF5_LAYOUT_VIRTUAL << 8, 2);
        pack_address(p, address, file);
    } else if (kind == TENLODE_LAYOUT_CHUNKED) {
        pack_uint(p, 3 | HDF5_LAYOUT_CHUNKED << 8 | (value->rank + 1) << 16, 3);
        pack_address(p, address, file);
        for (uint32_t axis = 0; axis < value->rank; axis++)
            pack_uint(p, value->chunk[axis], 4);
        pack_uint(p, value->type->size, 4);
    } else {
        pack_uint(p, 3 | HDF5_LAYOUT_CONTIGUOUS << 8, 2);
        pack_address(p, address, file);
        pack_length(p, size, file);
    }
}

void layout_update(uint8_t *body, const hdf5_extent *file, const data_layout *layout)
{
    uint8_t *address = body + layout->address_at;

    store_le(address, layout->address, file->offset_size);
    if (layout->index_type != HDF5_INDEX_BTREE1)
        body[2] = (uint8_t)layout->chunk_flags;
    if (layout->index_type == HDF5_INDEX_SINGLE &&
        layout->chunk_flags & HDF5_CHUNKS_SINGLE_FILTERED) {
        store_le(address - 4 - file->length_size, layout->single_size, file->length_size);
        store_le(address - 4, layout->single_skip_mask, 4);
    }
}
