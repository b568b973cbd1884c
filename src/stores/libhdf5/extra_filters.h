/* Our codecs, for a libhdf5 that has no plugin for them. */
#ifndef TENLODE_STORES_LIBHDF5_EXTRA_FILTERS_H
#define TENLODE_STORES_LIBHDF5_EXTRA_FILTERS_H

#include <hdf5.h>
#include <stdbool.h>

/* Registers our own filter if we have one for `id`, and libhdf5 finds no other. */
void h5_supply_filter(H5Z_filter_t id);

/* Whether it did. Ours take their parameters settled, where a plugin would add to them. */
bool h5_filter_is_supplied(H5Z_filter_t id);

#endif
