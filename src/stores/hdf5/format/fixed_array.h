/* The chunk index of a tensor with no unlimited axis (VII.C). */
#ifndef TENLODE_STORES_HDF5_FORMAT_FIXED_ARRAY_H
#define TENLODE_STORES_HDF5_FORMAT_FIXED_ARRAY_H

#include "stores/hdf5/format/chunk_array.h"

/* All its entries are in one data block. */
TENLODE_NODISCARD tenlode_status fixed_array_open(source *s, uint64_t address, entry_format *format,
                                                  data_block *block, tenlode_error *err);

/* Sets an entry, of the format that the array has. */
TENLODE_NODISCARD tenlode_status fixed_array_set(source *s, uint64_t address, uint64_t index,
                                                 const uint8_t *entry, tenlode_error *err);

TENLODE_NODISCARD tenlode_status fixed_array_create(source *s, const entry_format *format,
                                                    uint64_t entries, uint64_t *address,
                                                    tenlode_error *err);
TENLODE_NODISCARD tenlode_status fixed_array_release(source *s, uint64_t address,
                                                     tenlode_error *err);

#endif
