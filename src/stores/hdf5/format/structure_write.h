/* The last step of encoding a structure that ends with its checksum. */
#ifndef TENLODE_STORES_HDF5_FORMAT_STRUCTURE_WRITE_H
#define TENLODE_STORES_HDF5_FORMAT_STRUCTURE_WRITE_H

#include "stores/hdf5/format/packer.h"
#include "stores/hdf5/format/source.h"

static inline void structure_begin(packer *p, const char *magic)
{
    pack_reset(p);
    pack_bytes(p, magic, HDF5_MAGIC_SIZE + 1); /* its terminator is the version */
}

/* If *address is HDF5_UNDEFINED, it becomes that of new space of at least `room` bytes. */
TENLODE_NODISCARD static inline tenlode_status
structure_write(source *s, uint64_t *address, uint64_t room, packer *p, tenlode_error *err)
{
    const size_t size = p->data.size, end = size + HDF5_CHECKSUM_SIZE;

    pack_uint(p, 0, HDF5_CHECKSUM_SIZE);
    TRY(pack_status(p, err));
    if (*address != HDF5_UNDEFINED)
        return source_write_checksummed(s, *address, p->data.bytes, size, err);
    TRY(source_allocate(s, max_u64(room, end), address, err));
    TRY(source_write_checksummed(s, *address, p->data.bytes, size, err));
    return room > end ? source_zero(s, *address + end, room - end, err) : TENLODE_OK;
}

#endif
