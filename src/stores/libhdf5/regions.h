/* Between the selections of libhdf5's dataspaces and our regions. */
#ifndef TENLODE_STORES_LIBHDF5_REGIONS_H
#define TENLODE_STORES_LIBHDF5_REGIONS_H

#include "stores/libhdf5/session.h"

/* The lists of *region live in `memory`. */
TENLODE_NODISCARD tenlode_status h5_region_of(h5_store *s, hid_t space, arena *memory,
                                              tenlode_region *region, tenlode_error *err);

/* `region` is checked. */
TENLODE_NODISCARD tenlode_status h5_select_region(h5_store *s, hid_t space,
                                                  const tenlode_region *region, tenlode_error *err);

#endif
