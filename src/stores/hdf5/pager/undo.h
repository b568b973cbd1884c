/* The undo log of an interrupted commit. It needs no libhdf5. */
#ifndef TENLODE_STORES_HDF5_PAGER_UNDO_H
#define TENLODE_STORES_HDF5_PAGER_UNDO_H

#include <stdbool.h>

#include "tenlode/tenlode.h"

/*
 * Leaves the HDF5 file behind `fd`, which the caller has locked for writing, as it was at its last
 * commit. A file that is not HDF5 is TENLODE_ERR_FORMAT, and is not touched.
 */
TENLODE_NODISCARD tenlode_status undo_recover(int fd, bool *rolled_back, tenlode_error *err);

#endif
