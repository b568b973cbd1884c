/* Builds the links of a group at once, in the form that suits them. */
#ifndef TENLODE_STORES_HDF5_FORMAT_GROUP_BUILD_H
#define TENLODE_STORES_HDF5_FORMAT_GROUP_BUILD_H

#include "stores/hdf5/format/group_state.h"

/* Adds the two messages that make a group of any form but a symbol table, or updates them. */
TENLODE_NODISCARD tenlode_status group_save_info(object_header *header, const hdf5_extent *file,
                                                 const dense_storage *info, tenlode_error *err);

/* Builds the group again with the links of `changes`; or without them, if it `removes`. */
TENLODE_NODISCARD tenlode_status group_build(group_state *g, const link_batch *changes,
                                             bool removes, tenlode_error *err);

#endif
