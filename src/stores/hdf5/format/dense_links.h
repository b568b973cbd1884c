/* The links of a group that keeps them in dense storage. */
#ifndef TENLODE_STORES_HDF5_FORMAT_DENSE_LINKS_H
#define TENLODE_STORES_HDF5_FORMAT_DENSE_LINKS_H

#include "stores/hdf5/format/dense_storage.h"
#include "stores/hdf5/format/fractal_heap.h"
#include "stores/listing.h"

/* `heap` is scratch memory. The link's strings are a view. */
TENLODE_NODISCARD tenlode_status dense_links_find(source *s, const dense_storage *dense,
                                                  fractal_heap *heap, tenlode_text name,
                                                  store_link *link, bool *found,
                                                  tenlode_error *err);

/* Adds the next batch. */
TENLODE_NODISCARD tenlode_status dense_links_list(source *s, const dense_storage *dense,
                                                  fractal_heap *heap, store_listing *listing,
                                                  tenlode_error *err);

#endif
