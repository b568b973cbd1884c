/* Whole pages of changes that memory has no room for, at their own offsets in a nameless file. */
#ifndef TENLODE_STORES_HDF5_PAGER_SPILL_H
#define TENLODE_STORES_HDF5_PAGER_SPILL_H

#include "stores/hdf5/pager/patches.h"

/* All zeros is one that is not open, and has nothing. */
typedef struct spill {
    uint64_t *pages; /* a bit for each */
    uint64_t size;   /* of the file that they belong to */
    int fd;
} spill;

static inline bool spill_is_open(const spill *s)
{
    return s->pages != NULL;
}

/* Without a folder it uses the one for temporary files. */
TENLODE_NODISCARD tenlode_status spill_open(spill *s, const char *folder, uint64_t size,
                                            tenlode_error *err);

/* From the start of a page, to the end of one or of the file. */
TENLODE_NODISCARD tenlode_status spill_put(spill *s, uint64_t offset, const uint8_t *src,
                                           size_t size, tenlode_error *err);

/* These three are like those of patches.h. */
bool spill_covers(const spill *s, uint64_t offset, size_t size);
TENLODE_NODISCARD tenlode_status spill_apply(const spill *s, uint64_t offset, uint8_t *dst,
                                             size_t size, tenlode_error *err);
TENLODE_NODISCARD tenlode_status spill_visit(const spill *s, size_t most, run_visitor *visit,
                                             void *context, tenlode_error *err);

void spill_close(spill *s);

#endif
