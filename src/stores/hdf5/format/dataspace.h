/* Dataspace messages (IV.A.2.b). */
#ifndef TENLODE_STORES_HDF5_FORMAT_DATASPACE_H
#define TENLODE_STORES_HDF5_FORMAT_DATASPACE_H

#include "stores/hdf5/format/source.h"
#include "stores/store.h"

/*
 * Sets the rank, shape and count of a value whose `type` is set. `maximum` receives how far each
 * axis may grow, with HDF5_UNDEFINED for no limit.
 */
TENLODE_NODISCARD tenlode_status dataspace_decode(cursor c, const hdf5_extent *file,
                                                  store_value *value, uint64_t *maximum,
                                                  tenlode_error *err);

#endif
