/* Serialized dataspace selections, as region references and virtual tensors hold them. */
#ifndef TENLODE_STORES_HDF5_FORMAT_SELECTION_H
#define TENLODE_STORES_HDF5_FORMAT_SELECTION_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "stores/region.h"

/*
 * Takes one selection from `c`. Its lists live in `memory`. It is well formed, but may be unlimited
 * or lie outside its tensor: see region_check(). All and none have a rank of 0. A list of blocks
 * that form a grid comes as one slab.
 */
TENLODE_NODISCARD tenlode_status selection_decode(cursor *c, arena *memory, tenlode_region *region,
                                                  tenlode_error *err);

/*
 * Appends a checked region, in the oldest version that holds it. Only a slab of very many blocks
 * takes that of HDF5 1.10, which need not list them.
 */
TENLODE_NODISCARD tenlode_status selection_encode(const tenlode_region *region, buffer *out,
                                                  tenlode_error *err);

#endif
