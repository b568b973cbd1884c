/* Integers of either byte order, short copies and comparisons, at any alignment. */
#ifndef TENLODE_BASE_BYTES_H
#define TENLODE_BASE_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* `width` is at most 8. With a constant width each of these is one instruction. */
static inline uint64_t load_le(const void *bytes, unsigned width)
{
    uint64_t number = 0;
    if (width == 8)
        memcpy(&number, bytes, 8);
    else
        memcpy(&number, bytes, width);
    return HOST_IS_BIG_ENDIAN ? __builtin_bswap64(number) : number;
}

static inline void store_le(void *bytes, uint64_t number, unsigned width)
{
    const uint64_t ordered = HOST_IS_BIG_ENDIAN ? __builtin_bswap64(number) : number;
    memcpy(bytes, &ordered, width);
}

/* Here `width` is from 1 to 8. */
static inline uint64_t load_be(const void *bytes, unsigned width)
{
    return __builtin_bswap64(load_le(bytes, width)) >> (64 - 8 * width);
}

static inline void store_be(void *bytes, uint64_t number, unsigned width)
{
    store_le(bytes, __builtin_bswap64(number << (64 - 8 * width)), width);
}

/* Either may be NULL. */
static inline bool same_text(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

/* memcpy(), without the call for the 4 to 16 bytes that most names and tiny tensors have. */
static inline void copy_short(void *dst, const void *src, size_t size)
{
    if (size >= 8 && size <= 16) {
        memcpy(dst, src, 8);
        memcpy((char *)dst + size - 8, (const char *)src + size - 8, 8);
    } else if (size >= 4 && size < 8) {
        memcpy(dst, src, 4);
        memcpy((char *)dst + size - 4, (const char *)src + size - 4, 4);
    } else if (size) {
        memcpy(dst, src, size);
    }
}

#endif
