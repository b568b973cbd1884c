/* Data layout messages (IV.A.2.i). */
#ifndef TENLODE_STORES_HDF5_FORMAT_LAYOUT_H
#define TENLODE_STORES_HDF5_FORMAT_LAYOUT_H

#include "stores/hdf5/format/packer.h"
#include "stores/hdf5/format/source.h"
#include "stores/store.h"

/* Where the elements of a tensor or an attribute are. */
typedef struct data_layout {
    const uint8_t *compact; /* in the message */
    cursor own_part;        /* where the message of a like tensor would differ; may be empty */
    uint64_t address;       /* of the elements or of the chunk index; HDF5_UNDEFINED: unwritten */
    uint64_t chunk_size;    /* in bytes */
    uint32_t index_type;    /* HDF5_INDEX_... */
    uint32_t chunk_flags;   /* HDF5_CHUNKS_... */
    uint64_t single_size;   /* a single chunk, as stored */
    uint32_t single_skip_mask;
    uint32_t heap_index; /* of a virtual tensor's mappings, in the collection at `address` */
    uint8_t version;
    uint8_t parameters[6]; /* those of an index that is still to be made */
    uint16_t address_at;   /* where `address` is in the message */
} data_layout;

/* Sets the `layout` and `chunk` of a value whose type and shape are set, and checks its size. */
TENLODE_NODISCARD tenlode_status layout_decode(cursor c, const hdf5_extent *file,
                                               store_value *value, data_layout *layout,
                                               tenlode_error *err);

/*
 * Packs the body of a message in version 3, or 4 for a virtual tensor. The
 * elements of a compact one follow, and so does the heap index of a virtual one.
 */
void layout_encode(packer *p, const hdf5_extent *file, const store_value *value,
                   tenlode_layout kind, uint64_t address);

/* Puts the address, and what else an edit can change, into the message that `layout` is from. */
void layout_update(uint8_t *body, const hdf5_extent *file, const data_layout *layout);

#endif
