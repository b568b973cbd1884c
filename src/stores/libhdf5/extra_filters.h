/* LZF and Zstandard for a libhdf5 that has no plugin for them, as the direct reader has both. */
#ifndef TENLODE_STORES_LIBHDF5_EXTRA_FILTERS_H
#define TENLODE_STORES_LIBHDF5_EXTRA_FILTERS_H

#include <hdf5.h>

/* Registers our own filter if `id` is one of those two, and libhdf5 finds no other. */
void h5_supply_filter(H5Z_filter_t id);

#endif
