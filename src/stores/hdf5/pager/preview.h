/*
 * Looks ahead of a long run of overwrites, so that those which change nothing need not be held.
 * Where most do change something, it seldom looks.
 */
#ifndef TENLODE_STORES_HDF5_PAGER_PREVIEW_H
#define TENLODE_STORES_HDF5_PAGER_PREVIEW_H

#include <stdbool.h>

#include "base/buffer.h"
#include "base/io.h"

/* All zeros is a fresh one. */
typedef struct preview {
    buffer bytes; /* as the transaction has them */
    uint64_t start;
    uint64_t matched;   /* of them */
    uint64_t run_end;   /* of the last overwrite */
    uint64_t next_look; /* where the run must get to first */
} preview;

/* It must be shown each overwrite, none of which passes `end`, before `file` shows that. */
TENLODE_NODISCARD tenlode_status preview_check(preview *v, io_reader file, uint64_t end,
                                               uint64_t offset, const uint8_t *src, size_t size,
                                               bool *is_same, tenlode_error *err);

static inline void preview_forget(preview *v)
{
    v->bytes.size = 0;
    v->run_end = 0;
}

#endif
