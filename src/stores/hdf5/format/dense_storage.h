/* Links or attributes in a fractal heap, with B-trees of their names and their creation order. */
#ifndef TENLODE_STORES_HDF5_FORMAT_DENSE_STORAGE_H
#define TENLODE_STORES_HDF5_FORMAT_DENSE_STORAGE_H

#include "stores/hdf5/format/object_header.h"

enum { DENSE_ORDER_TRACKED = 1 << 0, DENSE_ORDER_INDEXED = 1 << 1 };

/* A link info message (IV.A.2.c) or an attribute info message (IV.A.2.v). */
typedef struct dense_storage {
    uint64_t heap; /* HDF5_UNDEFINED: they are messages in the header instead */
    uint64_t names;
    uint64_t orders;
    uint64_t next_order;
    unsigned flags; /* DENSE_ORDER_... */
} dense_storage;

#define NO_DENSE_STORAGE ((dense_storage){HDF5_UNDEFINED, HDF5_UNDEFINED, HDF5_UNDEFINED, 0, 0})

/* `type` is that of one of the two messages. */
TENLODE_NODISCARD static inline tenlode_status
dense_storage_of(const object_header *header, unsigned type, const hdf5_extent *file,
                 dense_storage *dense, tenlode_error *err)
{
    const bool is_of_links = type == HDF5_MESSAGE_LINK_INFO;

    *dense = NO_DENSE_STORAGE;
    if (!header_has(header, type))
        return TENLODE_OK;
    cursor c = header_body(header, type);
    const unsigned version = cursor_u8(&c);
    dense->flags = cursor_u8(&c);
    if (dense->flags & DENSE_ORDER_TRACKED)
        dense->next_order = is_of_links ? cursor_u64(&c) : cursor_u16(&c);
    dense->heap = cursor_address(&c, file);
    dense->names = cursor_address(&c, file);
    if (dense->flags & DENSE_ORDER_INDEXED)
        dense->orders = cursor_address(&c, file);
    if (c.overrun || version != 0)
        return error_damaged(err, "damaged %s info message", is_of_links ? "link" : "attribute");
    return TENLODE_OK;
}

#endif
