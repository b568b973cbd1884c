/* What the handles in stored elements lead to, and how they come and go. */
#ifndef TENLODE_STORES_HDF5_HANDLES_H
#define TENLODE_STORES_HDF5_HANDLES_H

#include "stores/hdf5/state.h"

/* The operations of store.h. */
tenlode_status hdf5_text(store *s, const void *handle, tenlode_text *text, tenlode_error *err);
tenlode_status hdf5_sequence(store *s, const void *handle, uint32_t item_size,
                             tenlode_sequence *items, tenlode_error *err);
tenlode_status hdf5_reference(store *s, const void *handle, const tenlode_type *type,
                              store_reference *reference, tenlode_error *err);

/* The elements of these three must not be a view of the source. */

/*
 * Turns `count` elements of `given`, in the form for writing, into elements of `stored`, which is
 * the same type as the file lays it out. `out` does not overlap them.
 */
TENLODE_NODISCARD tenlode_status handles_store(hdf5_store *h, const tenlode_type *given,
                                               const void *elements, const tenlode_type *stored,
                                               void *out, uint64_t count, tenlode_error *err);

/* Gives up what stored elements lead to. What a damaged handle leads to is left alone. */
TENLODE_NODISCARD tenlode_status handles_release(hdf5_store *h, const tenlode_type *stored,
                                                 const void *elements, uint64_t count,
                                                 tenlode_error *err);

/* Makes stored elements lead to copies of their own, since libhdf5 frees what it overwrites. */
TENLODE_NODISCARD tenlode_status handles_duplicate(hdf5_store *h, const tenlode_type *stored,
                                                   void *elements, uint64_t count,
                                                   tenlode_error *err);

#endif
