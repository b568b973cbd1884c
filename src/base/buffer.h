/* A growing run of bytes, or array of structs. All zeros is an empty one. */
#ifndef TENLODE_BASE_BUFFER_H
#define TENLODE_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct buffer {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
} buffer;

/* Those that grow it may move the bytes, and fail only when memory runs out. */
bool buffer_grow(buffer *b, uint64_t more);

/* Makes room for `more` bytes after the first `size`. Afterwards `bytes` is not NULL. */
static inline bool buffer_reserve(buffer *b, uint64_t more)
{
    return more < b->capacity - b->size || buffer_grow(b, more);
}

/* Adds `more` bytes that are not initialised, and returns them; or NULL. */
static inline void *buffer_extend(buffer *b, uint64_t more)
{
    if (!buffer_reserve(b, more))
        return NULL;
    b->size += (size_t)more;
    return b->bytes + b->size - more;
}

static inline bool buffer_append(buffer *b, const void *bytes, size_t size)
{
    void *end = buffer_extend(b, size);
    if (end && size)
        memcpy(end, bytes, size);
    return end != NULL;
}

/* Makes it `size` bytes of no particular content, and returns them; or NULL. */
static inline void *buffer_reuse(buffer *b, uint64_t size)
{
    b->size = 0;
    return buffer_extend(b, size);
}

/* These two keep a NUL after the last byte, which `size` does not count. */
static inline bool buffer_append_text(buffer *b, const char *text, size_t size)
{
    if (!buffer_append(b, text, size))
        return false;
    b->bytes[b->size] = 0;
    return true;
}

__attribute__((format(printf, 2, 3))) bool buffer_printf(buffer *b, const char *format, ...);

void buffer_free(buffer *b);

#endif
