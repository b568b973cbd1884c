/* The global heap object that holds the mappings of a virtual tensor (III.F). */
#ifndef TENLODE_STORES_HDF5_FORMAT_VIRTUAL_MAPPINGS_H
#define TENLODE_STORES_HDF5_FORMAT_VIRTUAL_MAPPINGS_H

#include "stores/hdf5/format/selection.h"
#include "tenlode/storage.h"

/* The list lives in `memory`. Its regions are well formed, but may not suit the tensor. */
TENLODE_NODISCARD tenlode_status mappings_decode(cursor object, unsigned length_size, arena *memory,
                                                 const tenlode_mapping **mappings, uint64_t *count,
                                                 tenlode_error *err);

/* Appends checked mappings, in the version of HDF5 1.10. */
TENLODE_NODISCARD tenlode_status mappings_encode(const tenlode_mapping *mappings, uint64_t count,
                                                 unsigned length_size, buffer *out,
                                                 tenlode_error *err);

#endif
