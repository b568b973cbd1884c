#include "stores/hdf5/format/chunk_array.h"

#define WHAT "chunk index block"

bool entry_format_is_sound(const entry_format *format, const hdf5_extent *file)
{
    return format->page_bits <= 32 && (format->is_filtered ? format->size > file->offset_size + 4
                                                           : format->size == file->offset_size);
}

static tenlode_status page_exists(source *s, const data_block *block, uint64_t page, bool *exists,
                                  tenlode_error *err)
{
    const uint64_t bit = block->first_bit + page;
    cursor c;

    *exists = true;
    if (block->bitmap == HDF5_UNDEFINED)
        return TENLODE_OK;
    TRY(source_view(s, block->bitmap + bit / 8, 1, WHAT, &c, err));
    *exists = cursor_u8(&c) & 0x80 >> bit % 8;
    return TENLODE_OK;
}

tenlode_status data_block_locate(source *s, const entry_format *format, const data_block *block,
                                 uint64_t index, entry_run *run, tenlode_error *err)
{
    const bool is_paged = page_count(format, block->entries) > 0;
    uint64_t size = 0;

    *run = (entry_run){HDF5_UNDEFINED, block->entries - index};
    if (block->address == HDF5_UNDEFINED)
        return TENLODE_OK;
    if (!checked_mul(block->entries, format->size, &size))
        size = UINT64_MAX;
    TRY(extent_check(&s->file, block->address, size, WHAT, err));
    TRY(source_verify(s, block->address, block->prefix_size + (is_paged ? 0 : size), block->magic,
                      WHAT, err));
    if (!is_paged) {
        run->address = block->address + block->prefix_size + index * format->size;
        return TENLODE_OK;
    }

    /* The prefix and each page end with a checksum. */
    const uint64_t page = index >> format->page_bits, first = page << format->page_bits;
    const uint64_t entries = min_u64(UINT64_C(1) << format->page_bits, block->entries - first);
    const uint64_t start = block->address + block->prefix_size + first * format->size +
                           (page + 1) * HDF5_CHECKSUM_SIZE;
    bool exists = false;

    run->count = first + entries - index;
    TRY(page_exists(s, block, page, &exists, err));
    if (!exists)
        return TENLODE_OK;
    run->address = start + (index - first) * format->size;
    return source_verify(s, start, entries * format->size, NULL, "chunk index page", err);
}
