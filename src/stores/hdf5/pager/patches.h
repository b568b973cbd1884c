/* Scattered bytes in memory, to be laid over those of a file. */
#ifndef TENLODE_STORES_HDF5_PAGER_PATCHES_H
#define TENLODE_STORES_HDF5_PAGER_PATCHES_H

#include "base/buffer.h"
#include "base/map.h"
#include "tenlode/tenlode.h"

#define PATCH_PAGE_SIZE ((size_t)4096)
#define PATCH_FIRST_PAGES 8

/* All zeros is an empty one. */
typedef struct patches {
    struct patch_page *first[PATCH_FIRST_PAGES]; /* a small commit needs no map */
    map by_number;                               /* of the others */
    buffer pages; /* pointers: `count` that are in use, and then spare ones */
    size_t count;
    buffer slabs; /* pointers to the memory of the pages past the first few MiB */
    size_t slab_room;
    struct patch_page *latest;
    uint64_t start, end; /* all lie between these */
} patches;

uint64_t patches_memory(const patches *p);

static inline bool patches_may_touch(const patches *p, uint64_t offset, uint64_t size)
{
    return offset < p->end && offset + size > p->start;
}

TENLODE_NODISCARD tenlode_status patches_put(patches *p, uint64_t offset, const uint8_t *src,
                                             size_t size, tenlode_error *err);

/* Likewise, but bytes that it has already stay as they are. */
TENLODE_NODISCARD tenlode_status patches_put_missing(patches *p, uint64_t offset,
                                                     const uint8_t *src, size_t size,
                                                     tenlode_error *err);

/* Whether it has all of these bytes. */
bool patches_cover(const patches *p, uint64_t offset, size_t size);

/* Whether those that it has are as in `bytes`. */
bool patches_match(const patches *p, uint64_t offset, const uint8_t *bytes, size_t size);

/* Copies those that it has. */
void patches_apply(const patches *p, uint64_t offset, uint8_t *dst, size_t size);

typedef tenlode_status run_visitor(void *context, uint64_t offset, size_t size, tenlode_error *err);

/* Visits all in the order of the file, in runs of at most `most` bytes that bridge short gaps. */
TENLODE_NODISCARD tenlode_status patches_visit(patches *p, size_t most, run_visitor *visit,
                                               void *context, tenlode_error *err);

/* Empties it, and keeps some memory for the next use. */
void patches_clear(patches *p);

void patches_free(patches *p);

#endif
