/* The external data files message (IV.A.2.h). */
#ifndef TENLODE_STORES_HDF5_FORMAT_EXTERNAL_FILES_H
#define TENLODE_STORES_HDF5_FORMAT_EXTERNAL_FILES_H

#include "stores/hdf5/format/source.h"
#include "tenlode/storage.h"

/* The list lives in `memory`. `message` is read before `s` is used, so it may be a view of that. */
TENLODE_NODISCARD tenlode_status external_files_decode(source *s, cursor message, arena *memory,
                                                       const tenlode_external **externals,
                                                       uint64_t *count, tenlode_error *err);

#endif
