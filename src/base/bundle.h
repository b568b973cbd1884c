/* A result and all that it points to, in one allocation: it is laid out twice, first to measure. */
#ifndef TENLODE_BASE_BUNDLE_H
#define TENLODE_BASE_BUNDLE_H

#include <stddef.h>
#include <stdint.h>

typedef struct bundle {
    uint8_t *bytes; /* NULL while measuring */
    size_t size;
} bundle;

/*
 * Adds a copy, aligned for any type, and returns it. That is NULL while measuring, and for a NULL
 * `src`.
 */
void *bundle_add(bundle *b, const void *src, size_t size);
char *bundle_text(bundle *b, const char *text);

/* Runs `lay_out` twice, and returns the allocation; NULL when memory runs out. */
void *bundle_make(void (*lay_out)(bundle *b, const void *context), const void *context);

#endif
