/* Datatype messages (IV.A.2.d). */
#ifndef TENLODE_STORES_HDF5_FORMAT_DATATYPE_H
#define TENLODE_STORES_HDF5_FORMAT_DATATYPE_H

#include "stores/hdf5/format/source.h"
#include "stores/type.h"

/* *out lives in `memory`, and does not point into the message. */
TENLODE_NODISCARD tenlode_status datatype_decode(cursor message, const hdf5_extent *file,
                                                 arena *memory, const tenlode_type **out,
                                                 tenlode_error *err);

#endif
