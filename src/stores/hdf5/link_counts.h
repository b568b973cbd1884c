/*
 * An object's count of hard links, which for a committed type includes the values that share it.
 * The last link takes the object with it, and so all that only the object leads to.
 */
#ifndef TENLODE_STORES_HDF5_LINK_COUNTS_H
#define TENLODE_STORES_HDF5_LINK_COUNTS_H

#include "stores/hdf5/objects.h"

/* These fail, having changed nothing, if the count could not be raised or lowered. */
TENLODE_NODISCARD tenlode_status link_count_prepare_raise(hdf5_store *h, uint32_t object,
                                                          uint64_t *address, tenlode_error *err);
TENLODE_NODISCARD tenlode_status link_count_prepare_type(hdf5_store *h, const char *path,
                                                         uint64_t *address, tenlode_error *err);
TENLODE_NODISCARD tenlode_status link_count_prepare_lower(hdf5_store *h, uint32_t object,
                                                          uint64_t *address, tenlode_error *err);

/* A failure of these spoils the store. Space that we cannot give back stays unused. */
TENLODE_NODISCARD tenlode_status link_count_raise(hdf5_store *h, uint64_t address,
                                                  tenlode_error *err);
TENLODE_NODISCARD tenlode_status link_count_lower(hdf5_store *h, uint64_t address,
                                                  tenlode_error *err);

/* Whether the object is a tensor that is ready to lose its one link, with no need to be held. */
bool link_count_is_plain(hdf5_store *h, uint64_t address);

#endif
