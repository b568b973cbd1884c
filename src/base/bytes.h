/* Little-endian integers at any alignment. */
#ifndef TENLODE_BASE_BYTES_H
#define TENLODE_BASE_BYTES_H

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

#endif
