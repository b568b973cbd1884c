/* What fixed and extensible arrays have in common: entries by number, in pages (VII.C, VII.D). */
#ifndef TENLODE_STORES_HDF5_FORMAT_CHUNK_ARRAY_H
#define TENLODE_STORES_HDF5_FORMAT_CHUNK_ARRAY_H

#include "stores/hdf5/format/packer.h"
#include "stores/hdf5/format/source.h"

/* Entries that lie back to back and have been verified, or that were never written. */
typedef struct entry_run {
    uint64_t address; /* HDF5_UNDEFINED if never written */
    uint64_t count;   /* at least 1; UINT64_MAX for all the rest */
} entry_run;

typedef struct entry_format {
    uint32_t size;
    uint32_t page_bits;
    bool is_filtered;
} entry_format;

typedef struct data_block {
    uint64_t address;
    const char *magic;
    uint64_t prefix_size; /* up to its entries; in a paged one, up to its own checksum */
    uint64_t entries;
    uint64_t bitmap; /* the address of the bits that tell which pages exist, or HDF5_UNDEFINED */
    uint64_t first_bit;
    uint64_t bitmap_holder; /* the block that has the bitmap, and its size without the checksum */
    uint64_t holder_size;
} data_block;

/* The pages of a block of `entries`; 0 if it is not paged. */
static inline uint64_t page_count(const entry_format *format, uint64_t entries)
{
    const uint64_t page = UINT64_C(1) << format->page_bits;
    return entries > page ? ceil_div(entries, page) : 0;
}

/* Whether entries of this format can hold a chunk's place, with pages of a size that can be. */
bool entry_format_is_sound(const entry_format *format, const hdf5_extent *file);

/* Finds the run that starts with the block's entry number `index`. */
TENLODE_NODISCARD tenlode_status data_block_locate(source *s, const entry_format *format,
                                                   const data_block *block, uint64_t index,
                                                   entry_run *run, tenlode_error *err);

/* With all its pages and checksums. */
uint64_t data_block_size(const entry_format *format, const data_block *block);

/* TENLODE_ERR_LIMIT unless a new block of `entries` is built in little memory. */
TENLODE_NODISCARD tenlode_status array_block_check(const entry_format *format, uint64_t entries,
                                                   tenlode_error *err);

/* Starts a block of the array at `header`: its signature, version, kind of entry and that address.
 */
void array_block_begin(packer *p, const hdf5_extent *file, const char *magic,
                       const entry_format *format, uint64_t header);

/* Packs entries of chunks that were never written. */
void pack_blank_entries(packer *p, const hdf5_extent *file, const entry_format *format,
                        uint64_t count);

/* Allocates `size` bytes and stores there what was packed, with its checksum. It frees `p`. */
TENLODE_NODISCARD tenlode_status array_block_add(source *s, packer *p, uint64_t size,
                                                 uint64_t *address, tenlode_error *err);

/* Changes the field at `field` in the `size` bytes at `address`, and the checksum after them. */
TENLODE_NODISCARD tenlode_status array_block_patch(source *s, uint64_t address, uint64_t size,
                                                   uint64_t field, const void *bytes,
                                                   size_t field_size, tenlode_error *err);

/* Sets an entry of a block that exists, and makes its page if need be. */
TENLODE_NODISCARD tenlode_status data_block_set(source *s, const entry_format *format,
                                                const data_block *block, uint64_t index,
                                                const uint8_t *entry, tenlode_error *err);

#endif
