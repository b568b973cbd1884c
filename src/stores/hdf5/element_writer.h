/*
 * Puts elements in place, in memory or in the file. A handle that is overwritten is released, and
 * libhdf5 does the same, so no two stored elements may share the handle of the fill value.
 */
#ifndef TENLODE_STORES_HDF5_ELEMENT_WRITER_H
#define TENLODE_STORES_HDF5_ELEMENT_WRITER_H

#include "stores/hdf5/open_tensor.h"

/* Whether elements_own_fill() has anything to do. */
static inline bool fill_has_handles(const open_tensor *t)
{
    return t->has_handles && t->fill.size;
}

/* Makes `out` the stored form of elements that have handles: see handles_store(). */
TENLODE_NODISCARD tenlode_status elements_store(hdf5_store *h, const tenlode_type *given,
                                                const tenlode_type *stored, const void *elements,
                                                uint64_t count, buffer *out, tenlode_error *err);

/* Gives each element that is a plain copy of `fill` handles of its own. */
TENLODE_NODISCARD tenlode_status elements_own_fill(hdf5_store *h, const tenlode_type *type,
                                                   const buffer *fill, uint8_t *elements,
                                                   uint64_t count, tenlode_error *err);

/* Releases what the handles lead to, but for plain copies of the fill value. */
TENLODE_NODISCARD tenlode_status elements_release(hdf5_store *h, const open_tensor *t,
                                                  const uint8_t *elements, uint64_t count,
                                                  tenlode_error *err);
TENLODE_NODISCARD tenlode_status elements_release_at(hdf5_store *h, const open_tensor *t,
                                                     uint64_t address, uint64_t count,
                                                     tenlode_error *err);

/* Writes the fill value over `size` bytes that hold nothing yet. */
TENLODE_NODISCARD tenlode_status elements_write_fill(hdf5_store *h, const open_tensor *t,
                                                     uint64_t address, uint64_t size,
                                                     tenlode_error *err);

/* These two replace a part of a chunk, or of a tensor without chunks. */
TENLODE_NODISCARD tenlode_status elements_put(hdf5_store *h, const open_tensor *t,
                                              const chunk_overlap *overlap, uint8_t *chunk,
                                              element_source from, tenlode_error *err);
typedef tenlode_status element_writer(hdf5_store *h, const open_tensor *t,
                                      const chunk_overlap *overlap, uint64_t address,
                                      element_source from, tenlode_error *err);
TENLODE_NODISCARD element_writer elements_write;

/* Likewise, by way of one copy of all that lies between the runs. It is not for handles. */
TENLODE_NODISCARD element_writer elements_merge;

/* Fills new contiguous storage up to element `end`, from as far as it is filled. */
TENLODE_NODISCARD tenlode_status contiguous_fill(hdf5_store *h, open_tensor *t, uint64_t end,
                                                 tenlode_error *err);

#endif
