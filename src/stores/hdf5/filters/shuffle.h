/* The shuffle filter: the first bytes of all elements, then their second bytes, and so on. */
#ifndef TENLODE_STORES_HDF5_FILTERS_SHUFFLE_H
#define TENLODE_STORES_HDF5_FILTERS_SHUFFLE_H

#include <stddef.h>
#include <stdint.h>

/* `width` is the size of an element, at least 1. Bytes after the last whole one are copied. */
void hdf5_shuffle(uint8_t *restrict dst, const uint8_t *restrict src, size_t size, size_t width);
void hdf5_unshuffle(uint8_t *restrict dst, const uint8_t *restrict src, size_t size, size_t width);

#endif
