/* The stores that are always linked in. The others are modules: see module.h. */
#ifndef TENLODE_STORES_OPENERS_H
#define TENLODE_STORES_OPENERS_H

#include "stores/store.h"

/* TENLODE_ERR_UNSUPPORTED, from this or a change, means that libhdf5 should take the file over. */
store_opener hdf5_open;

/* .npy and .npz, read or new. */
store_opener numpy_open;

#endif
