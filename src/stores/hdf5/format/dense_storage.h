/* Links or attributes in a fractal heap, with a B-tree of the hashes of their names. */
#ifndef TENLODE_STORES_HDF5_FORMAT_DENSE_STORAGE_H
#define TENLODE_STORES_HDF5_FORMAT_DENSE_STORAGE_H

#include "stores/hdf5/format/object_header.h"

typedef struct dense_storage {
    uint64_t heap; /* HDF5_UNDEFINED: they are messages in the header instead */
    uint64_t names;
} dense_storage;

/* `type` is that of the link info message (IV.A.2.c) or the attribute info message (IV.A.2.v). */
TENLODE_NODISCARD static inline tenlode_status
dense_storage_of(const object_header *header, unsigned type, const hdf5_extent *file,
                 dense_storage *dense, tenlode_error *err)
{
    enum { ORDER_IS_TRACKED = 1 << 0 };
    const bool is_of_links = type == HDF5_MESSAGE_LINK_INFO;

    *dense = (dense_storage){HDF5_UNDEFINED, HDF5_UNDEFINED};
    if (!header_has(header, type))
        return TENLODE_OK;
    cursor c = header_body(header, type);
    const unsigned version = cursor_u8(&c);
    if (cursor_u8(&c) & ORDER_IS_TRACKED)
        cursor_skip(&c, is_of_links ? 8 : 2);
    dense->heap = cursor_address(&c, file);
    dense->names = cursor_address(&c, file);
    if (c.overrun || version != 0)
        return error_damaged(err, "damaged %s info message", is_of_links ? "link" : "attribute");
    return TENLODE_OK;
}

#endif
