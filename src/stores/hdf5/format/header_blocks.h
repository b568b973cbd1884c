/* Lays the messages of an object header out in the file (IV.A.1). */
#ifndef TENLODE_STORES_HDF5_FORMAT_HEADER_BLOCKS_H
#define TENLODE_STORES_HDF5_FORMAT_HEADER_BLOCKS_H

#include "stores/hdf5/format/object_header.h"

/* TENLODE_ERR_UNSUPPORTED unless a header that was loaded can be stored after any edit. */
TENLODE_NODISCARD tenlode_status header_check(const object_header *header, const hdf5_extent *file,
                                              tenlode_error *err);

/*
 * Writes a header with its `hard_links`; this counts as an edit. A new one gets an address, and
 * `spare` bytes to grow in. Any other keeps its address: what does not fit there is continued.
 */
TENLODE_NODISCARD tenlode_status header_store(source *s, object_header *header, size_t spare,
                                              packer *scratch, tenlode_error *err);

/* What stands before `size` bytes of messages in a new header. */
void header_pack_prefix(packer *p, unsigned flags, size_t size);

/* Gives its blocks back. */
TENLODE_NODISCARD tenlode_status header_release(source *s, const object_header *header,
                                                tenlode_error *err);

#endif
