/* Finds and describes the objects of the file as it stands, and keeps the current one. */
#ifndef TENLODE_STORES_HDF5_DESCRIBE_H
#define TENLODE_STORES_HDF5_DESCRIBE_H

#include "stores/hdf5/state.h"

/* The operations of store.h. */
tenlode_status hdf5_lookup(store *s, store_ref group, const char *name, size_t name_size,
                           store_link *link, bool *found, tenlode_error *err);
tenlode_status hdf5_list(store *s, store_ref group, store_listing *listing, tenlode_error *err);
tenlode_status hdf5_list_attrs(store *s, store_ref object, store_listing *listing,
                               tenlode_error *err);
tenlode_status hdf5_select(store *s, store_ref object, const store_object **out,
                           tenlode_error *err);
tenlode_status hdf5_select_attr(store *s, store_ref object, const char *name,
                                const store_object **out, tenlode_error *err);
size_t hdf5_read_twins(store *s, store_ids ids, void *dst);
tenlode_status hdf5_details(store *s, tenlode_object *object, tenlode_error *err);

static inline tenlode_kind header_kind(const object_header *header)
{
    if (header_is_group(header))
        return TENLODE_KIND_GROUP;
    const bool is_type = header_has(header, HDF5_MESSAGE_DATATYPE) &&
                         !header_has(header, HDF5_MESSAGE_DATASPACE) &&
                         !header_has(header, HDF5_MESSAGE_LAYOUT);
    return is_type ? TENLODE_KIND_TYPE : TENLODE_KIND_TENSOR;
}

/* False means that it surely has none. */
static inline bool header_has_attrs(const object_header *header)
{
    return header_has(header, HDF5_MESSAGE_ATTRIBUTE) || header_has(header, HDF5_MESSAGE_ATTR_INFO);
}

static inline void hdf5_set_open(hdf5_store *h, struct open_tensor *tensor)
{
    if (h->open != tensor)
        h->described = 0;
    h->open = tensor;
}

/* For a header that has been stored again or given up, and for a committed type that has gone. */
void hdf5_forget_header(hdf5_store *h, uint64_t address);
void hdf5_forget_types(hdf5_store *h);

#endif
