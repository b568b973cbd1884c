/* Dataspace messages (IV.A.2.b). */
#ifndef TENLODE_STORES_HDF5_FORMAT_DATASPACE_H
#define TENLODE_STORES_HDF5_FORMAT_DATASPACE_H

#include "stores/hdf5/format/packer.h"
#include "stores/hdf5/format/source.h"
#include "stores/store.h"

/*
 * Sets the rank, shape and count of a value whose `type` is set. `maximum` receives how far each
 * axis may grow, with HDF5_UNDEFINED for no limit.
 */
TENLODE_NODISCARD tenlode_status dataspace_decode(cursor c, const hdf5_extent *file,
                                                  store_value *value, uint64_t *maximum,
                                                  tenlode_error *err);

/* TENLODE_ERR_LIMIT if an extent is too long for the file's lengths. */
TENLODE_NODISCARD tenlode_status dataspace_check(const hdf5_extent *file, const store_value *value,
                                                 tenlode_error *err);
TENLODE_NODISCARD tenlode_status dataspace_check_extent(const hdf5_extent *file, uint64_t extent,
                                                        tenlode_error *err);

/* Changes the shape in a message that was decoded. False if that would change its maximum too. */
bool dataspace_update(uint8_t *body, const hdf5_extent *file, const store_value *value);

/* Packs the body of a version 2 message, for a value that has passed the check. */
void dataspace_encode(packer *p, const hdf5_extent *file, const store_value *value);

#endif
