#include "stores/hdf5/format/fixed_array.h"

#define WHAT "fixed array"

tenlode_status fixed_array_open(source *s, uint64_t address, entry_format *format,
                                data_block *block, tenlode_error *err)
{
    const hdf5_extent *file = &s->file;
    cursor c;

    TRY(source_view_verified(s, address, 8 + file->length_size + file->offset_size,
                             HDF5_MAGIC_FIXED_HEADER, WHAT, &c, err));
    format->is_filtered = cursor_u8(&c);
    format->size = cursor_u8(&c);
    format->page_bits = cursor_u8(&c);
    *block = (data_block){.magic = HDF5_MAGIC_FIXED_DATA};
    block->entries = cursor_length(&c, file);
    block->address = cursor_address(&c, file);
    if (!entry_format_is_sound(format, file))
        return error_damaged_at(err, WHAT, address, "impossible sizes");

    const uint64_t before_bitmap = 6 + file->offset_size;
    block->bitmap = block->address + before_bitmap;
    block->prefix_size = before_bitmap + ceil_div(page_count(format, block->entries), 8);
    return TENLODE_OK;
}
