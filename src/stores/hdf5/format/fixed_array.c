#include "stores/hdf5/format/fixed_array.h"

#define WHAT "fixed array"

/* Without its checksum. */
static uint64_t header_size(const hdf5_extent *file)
{
    return 8 + file->length_size + file->offset_size;
}

static void place_block(const hdf5_extent *file, const entry_format *format, uint64_t address,
                        data_block *block)
{
    const uint64_t before_bitmap = 6 + file->offset_size;

    block->address = block->bitmap_holder = address;
    block->bitmap = address + before_bitmap;
    block->prefix_size = block->holder_size =
        before_bitmap + ceil_div(page_count(format, block->entries), 8);
}

tenlode_status fixed_array_open(source *s, uint64_t address, entry_format *format,
                                data_block *block, tenlode_error *err)
{
    const hdf5_extent *file = &s->file;
    cursor c;

    TRY(source_view_verified(s, address, header_size(file), HDF5_MAGIC_FIXED_HEADER, WHAT, &c,
                             err));
    format->is_filtered = cursor_u8(&c);
    format->size = cursor_u8(&c);
    format->page_bits = cursor_u8(&c);
    *block = (data_block){.magic = HDF5_MAGIC_FIXED_DATA};
    block->entries = cursor_length(&c, file);
    if (!entry_format_is_sound(format, file))
        return error_damaged_at(err, WHAT, address, "impossible sizes");
    place_block(file, format, cursor_address(&c, file), block);
    return TENLODE_OK;
}

tenlode_status fixed_array_create(source *s, const entry_format *format, uint64_t entries,
                                  uint64_t *address, tenlode_error *err)
{
    packer p = {0};

    pack_bytes(&p, HDF5_MAGIC_FIXED_HEADER, HDF5_MAGIC_SIZE);
    pack_uint(&p, (uint32_t)format->is_filtered << 8 | format->size << 16 | format->page_bits << 24,
              4);
    pack_length(&p, entries, &s->file);
    pack_address(&p, HDF5_UNDEFINED, &s->file);
    return array_block_add(s, &p, header_size(&s->file) + HDF5_CHECKSUM_SIZE, address, err);
}

static tenlode_status add_block(source *s, uint64_t header, const entry_format *format,
                                data_block *block, tenlode_error *err)
{
    const hdf5_extent *file = &s->file;
    const uint64_t pages = page_count(format, block->entries);
    uint64_t address = 0;
    uint8_t field[8];
    packer p = {0};

    TRY(array_block_check(format, block->entries, err));
    array_block_begin(&p, file, HDF5_MAGIC_FIXED_DATA, format, header);
    pack_zeros(&p, (size_t)ceil_div(pages, 8));
    pack_blank_entries(&p, file, format, pages ? 0 : block->entries);
    TRY(array_block_add(s, &p, data_block_size(format, block), &address, err));
    place_block(file, format, address, block);
    store_le(field, address, sizeof field);
    return array_block_patch(s, header, header_size(file), header + 8 + file->length_size, field,
                             file->offset_size, err);
}

tenlode_status fixed_array_set(source *s, uint64_t address, uint64_t index, const uint8_t *entry,
                               tenlode_error *err)
{
    entry_format format;
    data_block block;

    TRY(fixed_array_open(s, address, &format, &block, err));
    if (index >= block.entries)
        return error_damaged_at(err, WHAT, address, "does not suit the shape");
    if (block.address == HDF5_UNDEFINED)
        TRY(add_block(s, address, &format, &block, err));
    return data_block_set(s, &format, &block, index, entry, err);
}

tenlode_status fixed_array_release(source *s, uint64_t address, tenlode_error *err)
{
    entry_format format;
    data_block block;
    entry_run unused;

    TRY(fixed_array_open(s, address, &format, &block, err));
    if (block.entries)
        TRY(data_block_locate(s, &format, &block, 0, &unused, err));
    TRY(source_release(s, block.address, data_block_size(&format, &block), err));
    return source_release(s, address, header_size(&s->file) + HDF5_CHECKSUM_SIZE, err);
}
