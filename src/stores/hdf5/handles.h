/* What the handles in stored elements lead to. */
#ifndef TENLODE_STORES_HDF5_HANDLES_H
#define TENLODE_STORES_HDF5_HANDLES_H

#include "stores/hdf5/state.h"

/* The operations of store.h. */
tenlode_status hdf5_text(store *s, const void *handle, tenlode_text *text, tenlode_error *err);

#endif
