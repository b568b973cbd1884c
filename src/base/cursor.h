/*
 * Bounds-checked reading of bytes from a file. Failure sticks: decode a record, then check
 * `overrun` once, before any field sizes a loop or an allocation.
 */
#ifndef TENLODE_BASE_CURSOR_H
#define TENLODE_BASE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>

#include "base/bytes.h"

typedef struct cursor {
    const uint8_t *next;
    size_t left;
    bool overrun;
} cursor;

static inline cursor cursor_over(const void *bytes, size_t size)
{
    return (cursor){.next = bytes, .left = size};
}

/* The next `size` bytes, or NULL from the first overrun onwards. */
static inline const uint8_t *cursor_take(cursor *c, uint64_t size)
{
    if (__builtin_expect(c->overrun || size > c->left, 0)) {
        c->overrun = true;
        c->left = 0;
        return NULL;
    }
    const uint8_t *start = c->next;
    c->next += size;
    c->left -= (size_t)size;
    return start;
}

static inline void cursor_skip(cursor *c, uint64_t size)
{
    (void)cursor_take(c, size);
}

/* A cursor over the next `size` bytes; both have overrun if they are not there. */
static inline cursor cursor_part(cursor *c, uint64_t size)
{
    const uint8_t *start = cursor_take(c, size);
    return (cursor){.next = start, .left = c->overrun ? 0 : (size_t)size, .overrun = c->overrun};
}

/* A little-endian integer of `width` <= 8 bytes; 0 after an overrun. */
static inline uint64_t cursor_uint(cursor *c, unsigned width)
{
    const uint8_t *bytes = cursor_take(c, width);
    return bytes ? load_le(bytes, width) : 0;
}

static inline uint8_t cursor_u8(cursor *c)
{
    return (uint8_t)cursor_uint(c, 1);
}

static inline uint16_t cursor_u16(cursor *c)
{
    return (uint16_t)cursor_uint(c, 2);
}

static inline uint32_t cursor_u32(cursor *c)
{
    return (uint32_t)cursor_uint(c, 4);
}

static inline uint64_t cursor_u64(cursor *c)
{
    return cursor_uint(c, 8);
}

/* The NUL-terminated string that comes next, or "" after an overrun. */
static inline const char *cursor_string(cursor *c, size_t *size)
{
    const uint8_t *end = c->left ? memchr(c->next, 0, c->left) : NULL;
    *size = end ? (size_t)(end - c->next) : 0;
    const uint8_t *start = cursor_take(c, end ? *size + 1 : UINT64_MAX);
    return start ? (const char *)start : "";
}

#endif
