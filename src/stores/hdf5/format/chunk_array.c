#include "stores/hdf5/format/chunk_array.h"

#include "stores/hdf5/format/checksum.h"

#define WHAT "chunk index block"

/* Of a page, or of the bits for all pages. libhdf5's pages have some 20 KB at most. */
#define LARGEST_NEW_PART (16 << 20)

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

/* The prefix and each page end with a checksum. */
static entry_run page_of(const entry_format *format, const data_block *block, uint64_t page)
{
    const uint64_t first = page << format->page_bits;

    return (entry_run){block->address + block->prefix_size + first * format->size +
                           (page + 1) * HDF5_CHECKSUM_SIZE,
                       min_u64(UINT64_C(1) << format->page_bits, block->entries - first)};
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

    const uint64_t number = index >> format->page_bits;
    const uint64_t within = index - (number << format->page_bits);
    const entry_run page = page_of(format, block, number);
    bool exists = false;

    run->count = page.count - within;
    TRY(page_exists(s, block, number, &exists, err));
    if (!exists)
        return TENLODE_OK;
    run->address = page.address + within * format->size;
    return source_verify(s, page.address, page.count * format->size, NULL, "chunk index page", err);
}

uint64_t data_block_size(const entry_format *format, const data_block *block)
{
    return block->prefix_size + block->entries * format->size +
           (page_count(format, block->entries) + 1) * HDF5_CHECKSUM_SIZE;
}

tenlode_status array_block_check(const entry_format *format, uint64_t entries, tenlode_error *err)
{
    if (min_u64(entries, UINT64_C(1) << format->page_bits) * format->size > LARGEST_NEW_PART ||
        page_count(format, entries) / 8 > LARGEST_NEW_PART)
        return error_set(err, TENLODE_ERR_LIMIT, "a block of its chunk index would be too large");
    return TENLODE_OK;
}

void array_block_begin(packer *p, const hdf5_extent *file, const char *magic,
                       const entry_format *format, uint64_t header)
{
    pack_bytes(p, magic, HDF5_MAGIC_SIZE);
    pack_uint(p, (uint32_t)format->is_filtered << 8, 2);
    pack_address(p, header, file);
}

void pack_blank_entries(packer *p, const hdf5_extent *file, const entry_format *format,
                        uint64_t count)
{
    for (uint64_t i = 0; i < count && !p->failed; i++) {
        pack_address(p, HDF5_UNDEFINED, file);
        pack_zeros(p, format->size - file->offset_size);
    }
}

static tenlode_status write_and_free(source *s, packer *p, uint64_t address, tenlode_error *err)
{
    const size_t size = p->data.size;

    pack_zeros(p, HDF5_CHECKSUM_SIZE);
    const tenlode_status status =
        p->failed ? error_memory(err)
                  : source_write_checksummed(s, address, p->data.bytes, size, err);
    buffer_free(&p->data);
    return status;
}

tenlode_status array_block_add(source *s, packer *p, uint64_t size, uint64_t *address,
                               tenlode_error *err)
{
    const tenlode_status status = source_allocate(s, size, address, err);

    if (status == TENLODE_OK)
        return write_and_free(s, p, *address, err);
    buffer_free(&p->data);
    return status;
}

tenlode_status array_block_patch(source *s, uint64_t address, uint64_t size, uint64_t field,
                                 const void *bytes, size_t field_size, tenlode_error *err)
{
    uint8_t checksum[HDF5_CHECKSUM_SIZE];
    cursor block;

    TRY(source_write(s, field, bytes, field_size, err));
    TRY(source_view(s, address, size, WHAT, &block, err));
    store_le(checksum, hdf5_lookup3(block.next, block.left), sizeof checksum);
    return source_write(s, address + size, checksum, sizeof checksum, err);
}

static tenlode_status add_page(source *s, const entry_format *format, const data_block *block,
                               uint64_t number, tenlode_error *err)
{
    const entry_run page = page_of(format, block, number);
    const uint64_t bit = block->first_bit + number, field = block->bitmap + bit / 8;
    packer p = {0};
    cursor c;

    TRY(array_block_check(format, page.count, err));
    pack_blank_entries(&p, &s->file, format, page.count);
    TRY(write_and_free(s, &p, page.address, err));
    TRY(source_view(s, field, 1, WHAT, &c, err));
    const uint8_t bits = (uint8_t)(cursor_u8(&c) | 0x80 >> bit % 8);
    return array_block_patch(s, block->bitmap_holder, block->holder_size, field, &bits, 1, err);
}

tenlode_status data_block_set(source *s, const entry_format *format, const data_block *block,
                              uint64_t index, const uint8_t *entry, tenlode_error *err)
{
    entry_run run;

    TRY(data_block_locate(s, format, block, index, &run, err));
    if (!page_count(format, block->entries))
        return array_block_patch(s, block->address,
                                 block->prefix_size + block->entries * format->size, run.address,
                                 entry, format->size, err);

    const uint64_t number = index >> format->page_bits;
    const entry_run page = page_of(format, block, number);
    if (run.address == HDF5_UNDEFINED)
        TRY(add_page(s, format, block, number, err));
    return array_block_patch(s, page.address, page.count * format->size,
                             page.address + (page.count - run.count) * format->size, entry,
                             format->size, err);
}
