/* Where an HDF5 file starts, and the fence that keeps other programs out during a commit. */
#ifndef TENLODE_STORES_HDF5_PAGER_SIGNATURE_H
#define TENLODE_STORES_HDF5_PAGER_SIGNATURE_H

#include "stores/hdf5/pager/medium.h"

#define HDF5_SIGNATURE "\x89HDF\r\n\x1a\n"
#define HDF5_SIGNATURE_SIZE 8

/* The top bits of the superblock's version, which is the byte after the signature. */
typedef enum fence_state {
    FENCE_DOWN = 0,
    FENCE_UP = 0x80,   /* the file is a mixture, and its log is sure to be there */
    FENCE_READY = 0xc0 /* the file is whole, unless a sound log says otherwise */
} fence_state;

typedef struct fence {
    uint64_t offset;
    uint8_t version;   /* without the fence */
    fence_state state; /* as it was found */
} fence;

/*
 * Looks for the superblock in `size` bytes: at 0, or after a user block at 512, 1024, 2048, ...
 * TENLODE_ERR_FORMAT if there is none.
 */
TENLODE_NODISCARD tenlode_status fence_find(const medium *m, uint64_t size, fence *out,
                                            tenlode_error *err);

static inline uint8_t fence_byte(const fence *f, fence_state state)
{
    return (uint8_t)(f->version | state);
}

TENLODE_NODISCARD tenlode_status fence_set(const medium *m, const fence *f, fence_state state,
                                           tenlode_error *err);

/* Sets the fence in a copy of some of the file's bytes, if it is among them. */
static inline void fence_set_in(const fence *f, fence_state state, uint64_t offset, uint8_t *bytes,
                                size_t size)
{
    if (f->offset >= offset && f->offset - offset < size)
        bytes[f->offset - offset] = fence_byte(f, state);
}

#endif
