/* Many small allocations that never move, and end together. All zeros is an empty one. */
#ifndef TENLODE_BASE_ARENA_H
#define TENLODE_BASE_ARENA_H

#include <stddef.h>
#include <stdint.h>

typedef struct arena {
    struct arena_block *newest;
    size_t used;
} arena;

/* Zeroed and aligned for any type. All three return NULL when memory runs out. */
void *arena_alloc(arena *a, uint64_t size);
void *arena_copy(arena *a, const void *bytes, size_t size);

/* A copy with a NUL after it, and no alignment. */
char *arena_text(arena *a, const char *text, size_t size);

/* Ends all allocations, and keeps some memory for the next ones. */
void arena_reset(arena *a);

void arena_free(arena *a);

#endif
