/*
 * The variable-length strings that wait for a writer's commit: in a scratch file, or in memory if
 * they are few or that has no room. A handle takes the place of a tenlode_text.
 */
#ifndef TENLODE_STORES_NUMPY_TEXT_HEAP_H
#define TENLODE_STORES_NUMPY_TEXT_HEAP_H

#include "base/buffer.h"
#include "base/scratch_file.h"
#include "tenlode/tenlode.h"

/* All zeros is an empty one. */
typedef struct text_heap {
    scratch_file file;
    bool lacks_room;
    buffer newest; /* what follows the file's bytes */
    buffer window; /* some of those, from `window_start` */
    uint64_t window_start;
    tenlode_error failure;
} text_heap;

/* Replaces the tenlode_text at `item` with a handle to a copy. False when memory runs out. */
bool text_heap_keep(text_heap *h, void *item);

/* Lends a string until the next call. After a failure, which text_heap_check() tells, it is "". */
tenlode_text text_heap_get(text_heap *h, const void *handle);

TENLODE_NODISCARD tenlode_status text_heap_check(const text_heap *h, tenlode_error *err);

void text_heap_free(text_heap *h);

#endif
