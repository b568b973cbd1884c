/* The changes of source.h. */
#include "stores/hdf5/format/checksum.h"
#include "stores/hdf5/format/source.h"

/* No structure lies in the superblock, which is at least this large. */
#define SMALLEST_SUPERBLOCK 20

static tenlode_status check_target(const source *s, uint64_t address, uint64_t size,
                                   tenlode_error *err)
{
    if (address < SMALLEST_SUPERBLOCK)
        return error_damaged_at(err, "a structure", address, "lies in the superblock");
    return extent_check(&s->file, address, size, "a structure", err);
}

tenlode_status source_write(source *s, uint64_t address, const void *bytes, size_t size,
                            tenlode_error *err)
{
    if (size == 0)
        return TENLODE_OK;
    TRY(check_target(s, address, size, err));
    TRY(pager_write(s->file.pager, s->file.base + address, bytes, size, err));
    block_cache_update(&s->cache, address, bytes, size);
    return TENLODE_OK;
}

tenlode_status source_write_checksummed(source *s, uint64_t address, void *bytes, size_t size,
                                        tenlode_error *err)
{
    store_le((uint8_t *)bytes + size, hdf5_lookup3(bytes, size), HDF5_CHECKSUM_SIZE);
    TRY(source_write(s, address, bytes, size + HDF5_CHECKSUM_SIZE, err));
    return source_note_verified(s, address, size, err);
}

tenlode_status source_zero(source *s, uint64_t address, uint64_t size, tenlode_error *err)
{
    if (size == 0)
        return TENLODE_OK;
    TRY(check_target(s, address, size, err));
    TRY(pager_zero(s->file.pager, s->file.base + address, size, err));
    block_cache_update(&s->cache, address, NULL, size);
    return TENLODE_OK;
}

/* The superblock stores the end with the user block counted, and all ones is no address. */
static tenlode_status note_new_end(source *s, tenlode_error *err)
{
    const unsigned width = (unsigned)min_u64(s->file.offset_size, s->file.length_size);
    const uint64_t end = pager_size(s->file.pager);
    s->file.size = end - s->file.base;
    if (width < 8 && end >= (UINT64_C(1) << 8 * width) - 1)
        return error_set(err, TENLODE_ERR_IO, "the file is full: its sizes have only %u bytes",
                         width);
    return TENLODE_OK;
}

tenlode_status source_allocate(source *s, uint64_t size, uint64_t *address, tenlode_error *err)
{
    uint64_t offset = 0;
    TRY(pager_allocate(s->file.pager, size, &offset, err));
    *address = offset - s->file.base;
    return note_new_end(s, err);
}

tenlode_status source_add(source *s, const void *bytes, size_t size, uint64_t *address,
                          tenlode_error *err)
{
    TRY(source_allocate(s, size, address, err));
    return source_write(s, *address, bytes, size, err);
}

tenlode_status source_extend(source *s, uint64_t address, uint64_t size, uint64_t more,
                             bool *is_extended, tenlode_error *err)
{
    TRY(check_target(s, address, size, err));
    TRY(pager_extend(s->file.pager, s->file.base + address + size, more, is_extended, err));
    return note_new_end(s, err);
}

tenlode_status source_release(source *s, uint64_t address, uint64_t size, tenlode_error *err)
{
    if (size == 0 || address == HDF5_UNDEFINED)
        return TENLODE_OK;
    TRY(check_target(s, address, size, err));
    TRY(pager_release(s->file.pager, s->file.base + address, size, err));
    s->file.size = pager_size(s->file.pager) - s->file.base;
    return TENLODE_OK;
}
