#include "stores/hdf5/format/source.h"

#include "stores/hdf5/format/checksum.h"

/* Structures of this size are dear to verify, and few enough to remember them all. */
#define LARGE_STRUCTURE 4096

#define SHORT_VIEW 1024

void source_free(source *s)
{
    block_cache_free(&s->cache);
    buffer_free(&s->spill);
    map_free(&s->large_verified);
}

static block_range range_of(const source *s)
{
    return (block_range){s->file.pager, s->file.base, s->file.size};
}

static tenlode_status get_block(source *s, uint64_t number, const cached_block **block,
                                tenlode_error *err)
{
    return block_cache_load(&s->cache, range_of(s), number, block, err);
}

/* A long run within one block is as well served by that block. */
static const uint8_t *glimpse_at(source *s, uint64_t address, uint64_t size)
{
    const bool is_in_block = address % BLOCK_SIZE + size <= BLOCK_SIZE;

    if (size == 0 || (is_in_block && size > SHORT_VIEW) ||
        block_cache_find(&s->cache, address / BLOCK_SIZE))
        return NULL;
    return pager_glimpse(s->file.pager, s->file.base + address, size);
}

tenlode_status source_copy(source *s, uint64_t address, size_t size, bool is_lone, const char *what,
                           void *dst, tenlode_error *err)
{
    TRY(extent_check(&s->file, address, size, what, err));
    is_lone = is_lone && !pager_reads_are_dear(s->file.pager) &&
              !block_cache_find(&s->cache, address / BLOCK_SIZE);
    if (is_lone)
        block_cache_note_miss(&s->cache, range_of(s), address / BLOCK_SIZE);
    if (is_lone || size > BLOCK_SIZE)
        return extent_read(&s->file, address, dst, size, err);
    const uint8_t *glimpsed = glimpse_at(s, address, size);
    if (glimpsed) {
        memcpy(dst, glimpsed, size);
        return TENLODE_OK;
    }

    for (size_t done = 0; done < size;) {
        const uint64_t at = address + done;
        const cached_block *block = NULL;
        TRY(get_block(s, at / BLOCK_SIZE, &block, err));
        const size_t part = (size_t)min_u64(size - done, BLOCK_SIZE - at % BLOCK_SIZE);
        memmove((uint8_t *)dst + done, block->bytes + at % BLOCK_SIZE, part);
        done += part;
    }
    return TENLODE_OK;
}

tenlode_status source_append(source *s, uint64_t address, uint64_t size, const char *what,
                             buffer *out, tenlode_error *err)
{
    TRY(extent_check(&s->file, address, size, what, err));
    if (size > TENLODE_MAX_CHUNK)
        return error_set(err, TENLODE_ERR_LIMIT, "%s of %" PRIu64 " bytes is too large", what,
                         size);
    void *dst = buffer_extend(out, size);
    return dst ? source_copy(s, address, (size_t)size, false, what, dst, err) : error_memory(err);
}

tenlode_status source_view_uncached(source *s, uint64_t address, uint64_t size, const char *what,
                                    const uint8_t **bytes, tenlode_error *err)
{
    TRY(extent_check(&s->file, address, size, what, err));
    *bytes = glimpse_at(s, address, size);
    if (*bytes)
        return TENLODE_OK;
    if (size && address % BLOCK_SIZE + size <= BLOCK_SIZE) {
        const cached_block *block = NULL;
        TRY(get_block(s, address / BLOCK_SIZE, &block, err));
        *bytes = block->bytes + address % BLOCK_SIZE;
        return TENLODE_OK;
    }
    s->spill.size = 0;
    TRY(source_append(s, address, size, what, &s->spill, err));
    *bytes = s->spill.bytes;
    return TENLODE_OK;
}

bool checksum_follows(const uint8_t *bytes, size_t size)
{
    return !HDF5_VERIFY_CHECKSUMS ||
           hdf5_lookup3(bytes, size) == load_le(bytes + size, HDF5_CHECKSUM_SIZE);
}

/* Never 0. The size is part of it because a damaged parent may give another one. */
static uint64_t verified_key(uint64_t address, uint64_t size)
{
    return (address ^ size << 44) | UINT64_C(1) << 63;
}

static size_t verified_slot(uint64_t address)
{
    return (size_t)((address * UINT64_C(0x9e3779b97f4a7c15)) >> 40) % VERIFIED_SLOTS;
}

bool source_is_verified(const source *s, uint64_t address, uint64_t size)
{
    const uint64_t key = verified_key(address, size);
    return s->last_verified[verified_slot(address)] == key ||
           (size >= LARGE_STRUCTURE && map_find(&s->large_verified, &key, sizeof key));
}

tenlode_status source_note_verified(source *s, uint64_t address, uint64_t size, tenlode_error *err)
{
    const uint64_t key = verified_key(address, size);
    s->last_verified[verified_slot(address)] = key;
    if (size >= LARGE_STRUCTURE && !map_insert(&s->large_verified, &key, sizeof key))
        return error_memory(err);
    return TENLODE_OK;
}

tenlode_status source_verify(source *s, uint64_t address, uint64_t size, const char *magic,
                             const char *what, tenlode_error *err)
{
    cursor view;

    TRY(extent_check(&s->file, address, size, what, err));
    if (magic) {
        TRY(source_view(s, address, HDF5_MAGIC_SIZE + 1, what, &view, err));
        if (!cursor_magic(&view, magic))
            return error_damaged_at(err, what, address, "wrong signature");
        if (cursor_u8(&view) != 0)
            return error_damaged_at(err, what, address, "unknown version");
    }
    if (source_is_verified(s, address, size))
        return TENLODE_OK;
    TRY(source_view(s, address, size + HDF5_CHECKSUM_SIZE, what, &view, err));
    if (!checksum_follows(view.next, (size_t)size))
        return error_damaged_at(err, what, address, "bad checksum");
    return source_note_verified(s, address, size, err);
}

tenlode_status source_view_verified(source *s, uint64_t address, uint64_t size, const char *magic,
                                    const char *what, cursor *out, tenlode_error *err)
{
    TRY(source_verify(s, address, size, magic, what, err));
    TRY(source_view(s, address, size, what, out, err));
    cursor_skip(out, HDF5_MAGIC_SIZE + 1);
    return TENLODE_OK;
}
