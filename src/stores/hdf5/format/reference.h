/* Stored references: the two old forms, and that of HDF5 1.12 (appendix D). */
#ifndef TENLODE_STORES_HDF5_FORMAT_REFERENCE_H
#define TENLODE_STORES_HDF5_FORMAT_REFERENCE_H

#include "stores/hdf5/format/global_heap_edit.h"
#include "stores/store.h"

/* What `out` points to is lent until the next call that takes `heaps`. Its id is an address. */
TENLODE_NODISCARD tenlode_status reference_decode(source *s, global_heaps *heaps,
                                                  const uint8_t *handle, const tenlode_type *type,
                                                  store_reference *out, tenlode_error *err);

/* Stores a reference to the address in its `id`, by global_heap_add(), in a handle of zeros. */
TENLODE_NODISCARD tenlode_status reference_encode(source *s, heap_writer *w, global_heaps *heaps,
                                                  const store_reference *reference,
                                                  const tenlode_type *type, uint8_t *handle,
                                                  tenlode_error *err);

/*
 * The handle of the bytes that belong to this reference alone, inside its own; or NULL. Programs
 * copy the old forms as they are, so several of those may share one region.
 */
const uint8_t *reference_own_handle(const uint8_t *handle, const tenlode_type *type);

/* Puts a heap_id at `dst`, which holds zeros. */
static inline void store_heap_id(uint8_t *dst, heap_id id, const hdf5_extent *file)
{
    store_le(dst, id.address, (unsigned)min_u64(file->offset_size, 8));
    store_le(dst + file->offset_size, id.index, 4);
}

#endif
