/*
 * The bytes of an HDF5 file, by the addresses that it uses. A view lasts until the next call that
 * takes the source, so structures are read a field or a record at a time. `what` names the
 * structure in an error.
 */
#ifndef TENLODE_STORES_HDF5_FORMAT_SOURCE_H
#define TENLODE_STORES_HDF5_FORMAT_SOURCE_H

#include "base/buffer.h"
#include "base/checked.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/map.h"
#include "stores/hdf5/format/constants.h"
#include "stores/hdf5/format/packer.h"
#include "stores/hdf5/pager/block_cache.h"

/* What changes only with an edit, so threads that read may share it. */
typedef struct hdf5_extent {
    pager *pager;
    uint64_t base; /* where address 0 is in the pager */
    uint64_t size; /* addresses are below this */
    uint32_t offset_size;
    uint32_t length_size;
    /* A node of a version 1 B-tree, or of a symbol table, has room for twice this many entries. */
    uint32_t group_leaf_k;
    uint32_t group_internal_k;
    uint32_t chunk_internal_k;
} hdf5_extent;

#define VERIFIED_SLOTS 1024

/* A caller that has looked up this many names is taken to go on. */
#define MANY_LOOKUPS 64

/* All zeros, and a `file`, is a fresh one. */
typedef struct source {
    hdf5_extent file;
    buffer spill; /* a view that crosses blocks */
    map large_verified;
    uint64_t last_verified[VERIFIED_SLOTS]; /* of any size */
    block_cache cache;
} source;

void source_free(source *s);

#define error_damaged(err, ...) error_set(err, TENLODE_ERR_CORRUPT, __VA_ARGS__)

#define error_damaged_at(err, what, address, cause)                                                \
    error_damaged(err, "%s at address %" PRIu64 ": %s", what, (uint64_t)(address), cause)

/* Fails unless the bytes lie within the file. */
static inline tenlode_status extent_check(const hdf5_extent *file, uint64_t address, uint64_t size,
                                          const char *what, tenlode_error *err)
{
    if (address > file->size || size > file->size - address)
        return error_damaged_at(err, what, address, "runs past the end of the file");
    return TENLODE_OK;
}

/* Reads past the cache, on any thread. The caller has checked the extent. */
TENLODE_NODISCARD static inline tenlode_status
extent_read(const hdf5_extent *file, uint64_t address, void *dst, size_t size, tenlode_error *err)
{
    return pager_read(file->pager, file->base + address, dst, size, err);
}

/* An integer of any width. No file is large enough to need more than the low 8 bytes. */
static inline uint64_t cursor_wide(cursor *c, unsigned width)
{
    const uint8_t *bytes = cursor_take(c, width);
    if (!bytes)
        return 0;
    return width >= 8 ? load_le(bytes, 8) : width == 4 ? load_le(bytes, 4) : load_le(bytes, width);
}

/* Likewise, with all ones as HDF5_UNDEFINED. */
static inline uint64_t cursor_optional(cursor *c, unsigned width)
{
    const uint64_t value = cursor_wide(c, width);
    return width < 8 && value == (UINT64_C(1) << 8 * width) - 1 ? HDF5_UNDEFINED : value;
}

static inline uint64_t cursor_address(cursor *c, const hdf5_extent *file)
{
    return cursor_optional(c, file->offset_size);
}

static inline uint64_t cursor_length(cursor *c, const hdf5_extent *file)
{
    return cursor_wide(c, file->length_size);
}

/* The usual width is a constant in these two, which spares a call. */
static inline void pack_address(packer *p, uint64_t address, const hdf5_extent *file)
{
    if (file->offset_size == WORD)
        pack_uint(p, address, WORD);
    else
        pack_uint(p, address, file->offset_size);
}

static inline void pack_length(packer *p, uint64_t length, const hdf5_extent *file)
{
    if (file->length_size == WORD)
        pack_uint(p, length, WORD);
    else
        pack_uint(p, length, file->length_size);
}

static inline bool cursor_magic(cursor *c, const char *magic)
{
    const uint8_t *bytes = cursor_take(c, HDF5_MAGIC_SIZE);
    return bytes && memcmp(bytes, magic, HDF5_MAGIC_SIZE) == 0;
}

/* The position of the highest set bit; 0 for 0. */
static inline unsigned floor_log2(uint64_t value)
{
    return 63 - (unsigned)__builtin_clzll(value | 1);
}

/* The width that the format gives a field whose values go up to `most`. */
static inline unsigned width_for(uint64_t most)
{
    return floor_log2(most) / 8 + 1;
}

static inline bool is_power_of_two(uint64_t value)
{
    return value && !(value & (value - 1));
}

TENLODE_NODISCARD tenlode_status source_view_uncached(source *s, uint64_t address, uint64_t size,
                                                      const char *what, const uint8_t **bytes,
                                                      tenlode_error *err);

TENLODE_NODISCARD static inline tenlode_status source_view(source *s, uint64_t address,
                                                           uint64_t size, const char *what,
                                                           cursor *out, tenlode_error *err)
{
    const cached_block *block = block_cache_find(&s->cache, address / BLOCK_SIZE);
    const uint64_t within = address % BLOCK_SIZE;

    if (__builtin_expect(block && size <= BLOCK_SIZE && within + size <= block->size, 1)) {
        *out = cursor_over(block->bytes + within, (size_t)size);
        return TENLODE_OK;
    }
    const uint8_t *bytes = NULL;
    TRY(source_view_uncached(s, address, size, what, &bytes, err));
    *out = cursor_over(bytes, (size_t)size);
    return TENLODE_OK;
}

/* A view of `most` bytes, or fewer where the file ends. */
TENLODE_NODISCARD static inline tenlode_status source_peek(source *s, uint64_t address,
                                                           uint64_t most, const char *what,
                                                           cursor *out, tenlode_error *err)
{
    const uint64_t size = address < s->file.size ? min_u64(most, s->file.size - address) : most;
    return source_view(s, address, size, what, out, err);
}

/* Asks the CPU for the cached bytes that a search is about to hop through, all at once. */
static inline void source_prefetch(source *s, uint64_t address, uint64_t size)
{
    const cached_block *block = block_cache_find(&s->cache, address / BLOCK_SIZE);
    const uint64_t start = address % BLOCK_SIZE, end = min_u64(start + size, BLOCK_SIZE);

    for (uint64_t line = start & ~UINT64_C(63); block && line < end; line += 64)
        __builtin_prefetch(block->bytes + line);
}

/* The address that is stored at `address`. */
TENLODE_NODISCARD static inline tenlode_status
source_address(source *s, uint64_t address, const char *what, uint64_t *found, tenlode_error *err)
{
    cursor field;
    TRY(source_view(s, address, s->file.offset_size, what, &field, err));
    *found = cursor_address(&field, &s->file);
    return TENLODE_OK;
}

/* A `lone` structure has nothing near it that will be wanted, so no block is loaded for it. */
TENLODE_NODISCARD tenlode_status source_copy(source *s, uint64_t address, size_t size, bool is_lone,
                                             const char *what, void *dst, tenlode_error *err);

/* Adds the bytes to the end of `out`. */
TENLODE_NODISCARD tenlode_status source_append(source *s, uint64_t address, uint64_t size,
                                               const char *what, buffer *out, tenlode_error *err);

/* Whether the `size` bytes are followed by their checksum. */
bool checksum_follows(const uint8_t *bytes, size_t size);

/*
 * Checks that `size` bytes start with `magic` and a version of 0 (unless `magic` is NULL), and are
 * followed by their checksum. Asking again is cheap.
 */
TENLODE_NODISCARD tenlode_status source_verify(source *s, uint64_t address, uint64_t size,
                                               const char *magic, const char *what,
                                               tenlode_error *err);

/* Verifies a structure, and views what follows its version. */
TENLODE_NODISCARD tenlode_status source_view_verified(source *s, uint64_t address, uint64_t size,
                                                      const char *magic, const char *what,
                                                      cursor *out, tenlode_error *err);

/* For a structure that has its checksum elsewhere: whether it was verified, and a note that it is.
 */
bool source_is_verified(const source *s, uint64_t address, uint64_t size);
TENLODE_NODISCARD tenlode_status source_note_verified(source *s, uint64_t address, uint64_t size,
                                                      tenlode_error *err);

/*
 * No pass over a sound structure meets more bytes than the file has. One that starts with that
 * budget, and spends it here, therefore ends soon on nodes that are shared or form a cycle.
 */
TENLODE_NODISCARD static inline tenlode_status budget_spend(uint64_t *budget, uint64_t size,
                                                            const char *what, uint64_t address,
                                                            tenlode_error *err)
{
    if (size > *budget)
        return error_damaged_at(err, what, address, "is part of a cycle, or larger than the file");
    *budget -= size;
    return TENLODE_OK;
}

/*
 * Changes, which every later read sees. They are for structures and for elements alike: a write
 * of any size brings the cache up to date, and adds nothing to it. `bytes` is never a view.
 */

/* The bytes hold anything at all: write or zero all of them that will be read. */
TENLODE_NODISCARD tenlode_status source_allocate(source *s, uint64_t size, uint64_t *address,
                                                 tenlode_error *err);

/* Makes the `size` bytes at `address` longer by `more`, if what follows them is free. */
TENLODE_NODISCARD tenlode_status source_extend(source *s, uint64_t address, uint64_t size,
                                               uint64_t more, bool *is_extended,
                                               tenlode_error *err);

/*
 * Gives up all or part of a structure. The next allocation may have that address, so forget what
 * is cached under it. HDF5_UNDEFINED is fine.
 */
TENLODE_NODISCARD tenlode_status source_release(source *s, uint64_t address, uint64_t size,
                                                tenlode_error *err);

TENLODE_NODISCARD tenlode_status source_write(source *s, uint64_t address, const void *bytes,
                                              size_t size, tenlode_error *err);

/* Puts the checksum of `size` bytes after them, where there must be room, and writes both. */
TENLODE_NODISCARD tenlode_status source_write_checksummed(source *s, uint64_t address, void *bytes,
                                                          size_t size, tenlode_error *err);

/* It costs nothing where the file has never held anything. */
TENLODE_NODISCARD tenlode_status source_zero(source *s, uint64_t address, uint64_t size,
                                             tenlode_error *err);

/* Allocates and writes. */
TENLODE_NODISCARD tenlode_status source_add(source *s, const void *bytes, size_t size,
                                            uint64_t *address, tenlode_error *err);

#endif
