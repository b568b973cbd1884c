/* Reading through a writer: an object is brought up to date in the file, and then read as ever. */
#ifndef TENLODE_STORES_HDF5_WRITER_READS_H
#define TENLODE_STORES_HDF5_WRITER_READS_H

#include "stores/store.h"

/* The operations of store.h. */
tenlode_status writer_lookup(store *s, store_ref group, const char *name, size_t name_size,
                             store_link *link, bool *found, tenlode_error *err);
tenlode_status writer_list(store *s, store_ref group, store_listing *listing, tenlode_error *err);
tenlode_status writer_list_attrs(store *s, store_ref object, store_listing *listing,
                                 tenlode_error *err);
tenlode_status writer_select(store *s, store_ref object, const store_object **out,
                             tenlode_error *err);
tenlode_status writer_select_attr(store *s, store_ref object, const char *name,
                                  const store_object **out, tenlode_error *err);
tenlode_status writer_details(store *s, tenlode_object *object, tenlode_error *err);

#endif
