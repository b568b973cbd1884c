/* The chunk index of a tensor with one unlimited axis (VII.D). */
#ifndef TENLODE_STORES_HDF5_FORMAT_EXTENSIBLE_ARRAY_H
#define TENLODE_STORES_HDF5_FORMAT_EXTENSIBLE_ARRAY_H

#include "stores/hdf5/format/chunk_array.h"

/*
 * The first entries are in the index block, and the rest in tiers of data blocks, each tier twice
 * as large as the last. The index block points to the data blocks of the first tiers, and to a
 * secondary block for each of the others.
 */
typedef struct extensible_array {
    entry_format format;
    uint64_t address;
    uint64_t index_block;
    uint32_t index_entries;
    uint32_t smallest_block_bits;
    uint32_t tiers;
    uint32_t direct_tiers;
    uint32_t offset_width;
} extensible_array;

TENLODE_NODISCARD tenlode_status extensible_array_open(source *s, uint64_t address,
                                                       extensible_array *array, tenlode_error *err);

/* Finds the run that starts with entry number `index`. */
TENLODE_NODISCARD tenlode_status extensible_array_locate(source *s, const extensible_array *array,
                                                         uint64_t index, entry_run *run,
                                                         tenlode_error *err);

/* `parameters` are the five of the layout message, which also give the format's `page_bits`. */
TENLODE_NODISCARD tenlode_status extensible_array_create(source *s, const entry_format *format,
                                                         const uint8_t *parameters,
                                                         uint64_t *address, tenlode_error *err);

/* Sets an entry, and makes the blocks that lead to it. */
TENLODE_NODISCARD tenlode_status extensible_array_set(source *s, extensible_array *array,
                                                      uint64_t index, const uint8_t *entry,
                                                      tenlode_error *err);

TENLODE_NODISCARD tenlode_status extensible_array_release(source *s, const extensible_array *array,
                                                          tenlode_error *err);

#endif
