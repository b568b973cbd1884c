/*
 * Frees a stored tensor without taking it up, if it owns nothing but its header and one run of
 * elements. Such tensors are removed by the thousand, and most are twins of the last.
 */
#ifndef TENLODE_STORES_HDF5_PLAIN_REMOVAL_H
#define TENLODE_STORES_HDF5_PLAIN_REMOVAL_H

#include "stores/hdf5/state.h"

/* All zeros is an empty one. */
typedef struct plain_removal {
    object_header header;
    bool is_plain;
    cursor own_part;  /* of `header`: where a twin differs */
    uint64_t address; /* of the elements, or HDF5_UNDEFINED */
    uint64_t size;
} plain_removal;

/* Whether the object is such a tensor, with one link. A damaged one is not. It must not be held. */
bool plain_removal_prepare(plain_removal *r, hdf5_store *h, uint64_t address);

/* Frees the one that was prepared. */
TENLODE_NODISCARD tenlode_status plain_removal_finish(plain_removal *r, hdf5_store *h,
                                                      tenlode_error *err);

/* For when the one that was prepared may change. */
static inline void plain_removal_cancel(plain_removal *r)
{
    r->header.address = 0;
}

#endif
