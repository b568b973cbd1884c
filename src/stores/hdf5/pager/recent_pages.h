/* Committed pages that commits have changed lately. The next one often changes them again. */
#ifndef TENLODE_STORES_HDF5_PAGER_RECENT_PAGES_H
#define TENLODE_STORES_HDF5_PAGER_RECENT_PAGES_H

#include "stores/hdf5/pager/medium.h"

/* All zeros is an empty one. */
typedef struct recent_pages {
    struct recent_page *slots;
} recent_pages;

/* As medium_read(), for a medium that has `committed` bytes. */
TENLODE_NODISCARD tenlode_status recent_pages_read(recent_pages *r, const medium *m,
                                                   uint64_t committed, uint64_t offset,
                                                   uint8_t *dst, size_t size, tenlode_error *err);

/* Those bytes are about to be written. */
void recent_pages_update(recent_pages *r, uint64_t offset, const uint8_t *src, size_t size);

/* Empties it, for when the medium has changed in any other way. */
void recent_pages_free(recent_pages *r);

#endif
