/* Brings the file up to date with what a writer has in memory. A failure spoils the store. */
#ifndef TENLODE_STORES_HDF5_FLUSH_H
#define TENLODE_STORES_HDF5_FLUSH_H

#include "stores/hdf5/objects.h"

/* Stores an object's header, with its elements or its links. */
TENLODE_NODISCARD tenlode_status flush_object(hdf5_store *h, uint32_t index, tenlode_error *err);

/* Stores all, and ends the transaction. It costs what has changed since the last time. */
TENLODE_NODISCARD tenlode_status flush_all(hdf5_store *h, tenlode_error *err);

#endif
