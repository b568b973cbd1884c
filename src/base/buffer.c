#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/host.h"

bool buffer_grow(buffer *b, uint64_t more)
{
    if (more >= PTRDIFF_MAX / 2 - b->size)
        return false;
    const size_t needed = b->size + (size_t)more + 1;
    const size_t capacity = (size_t)max_u64(needed, max_u64(b->capacity + b->capacity / 2, 128));
    uint8_t *bytes = realloc(b->bytes, capacity);
    if (!bytes)
        return false;
    b->bytes = bytes;
    b->capacity = capacity;
    return true;
}

bool buffer_printf(buffer *b, const char *format, ...)
{
    WITH_PLAIN_LOCALE;
    for (uint64_t room = 64; buffer_reserve(b, room);) {
        va_list arguments;
        va_start(arguments, format);
        const int size =
            vsnprintf((char *)b->bytes + b->size, b->capacity - b->size, format, arguments);
        va_end(arguments);
        if (size >= 0 && (size_t)size < b->capacity - b->size) {
            b->size += (size_t)size;
            return true;
        }
        b->bytes[b->size] = 0;
        if (size < 0)
            break;
        room = (uint64_t)size;
    }
    return false;
}

void buffer_free(buffer *b)
{
    free(b->bytes);
    *b = (buffer){0};
}
