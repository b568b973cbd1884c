/* How a new tensor is laid out: chunks and filters. */
#ifndef TENLODE_API_STORAGE_H
#define TENLODE_API_STORAGE_H

#include "stores/store.h"

/* Large enough to compress well, small enough for libhdf5's default chunk cache of 1 MiB. */
#define CHUNK_BYTES (512 << 10)

/* An object header message has a 16-bit size. */
#define LARGEST_COMPACT 65000

/*
 * Sets how a tensor is stored, from the options: its layout, chunk shape, filters, maximum shape,
 * order and fill time, and no mappings. Its type, shape and fill are set.
 * The filters live in `memory`.
 */
TENLODE_NODISCARD tenlode_status storage_settle(store_definition *definition,
                                                const tenlode_write_options *options, arena *memory,
                                                tenlode_error *err);

TENLODE_NODISCARD tenlode_status storage_check_order(uint32_t order, tenlode_error *err);

#endif
