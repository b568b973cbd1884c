/* What fixed and extensible arrays have in common: entries by number, in pages (VII.C, VII.D). */
#ifndef TENLODE_STORES_HDF5_FORMAT_CHUNK_ARRAY_H
#define TENLODE_STORES_HDF5_FORMAT_CHUNK_ARRAY_H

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

#endif
