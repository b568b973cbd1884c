/* The two halves of the NumPy store. */
#ifndef TENLODE_STORES_NUMPY_NUMPY_H
#define TENLODE_STORES_NUMPY_NUMPY_H

#include "stores/store.h"
#include "stores/zip/archive.h"

#define NPY_SUFFIX ".npy"

/* `zip` is NULL for a plain .npy file. */
tenlode_status numpy_reader_open(const store_request *request, const archive_services *zip,
                                 store **out, tenlode_error *err);
tenlode_status numpy_writer_open(const store_request *request, const archive_services *zip,
                                 store **out, tenlode_error *err);

#endif
