/* Datatype messages (IV.A.2.d). */
#ifndef TENLODE_STORES_HDF5_FORMAT_DATATYPE_H
#define TENLODE_STORES_HDF5_FORMAT_DATATYPE_H

#include "stores/hdf5/format/packer.h"
#include "stores/hdf5/format/source.h"
#include "stores/type.h"

/*
 * *out lives in `memory`, and does not point into the message. With no `file`, handles have the
 * sizes that the message gives them.
 */
TENLODE_NODISCARD tenlode_status datatype_decode(cursor message, const hdf5_extent *file,
                                                 arena *memory, const tenlode_type **out,
                                                 tenlode_error *err);

/*
 * Appends the message, in the oldest version that holds the type, and with its handles as large as
 * it has them. No part of it may be unknown.
 */
void pack_datatype(packer *p, const tenlode_type *type);

/* The type as that file lays it out: see type_resize_handles(). */
const tenlode_type *datatype_for_file(const tenlode_type *type, const hdf5_extent *file,
                                      arena *memory);

#endif
