/* The six ways to index chunks (III.A.1, VII). */
#ifndef TENLODE_STORES_HDF5_FORMAT_CHUNK_INDEX_H
#define TENLODE_STORES_HDF5_FORMAT_CHUNK_INDEX_H

#include "stores/hdf5/format/chunk_scan.h"

/* Runs a scan from start to end. Its visitor may use the source. */
TENLODE_NODISCARD tenlode_status chunk_index_scan(source *s, chunk_scan *scan, tenlode_error *err);

/* Visits all stored chunks within the tensor's shape. */
TENLODE_NODISCARD tenlode_status chunk_index_visit(source *s, const stored_tensor *tensor,
                                                   chunk_visitor *visit, void *context,
                                                   tenlode_error *err);

#endif
